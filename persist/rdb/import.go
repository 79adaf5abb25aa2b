package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gridis/store"
	"gridis/store/replay"
)

// Importer loads a file into a store that has none of its keys, as a replay does: nothing is logged.
type Importer struct {
	Store     *store.Store
	Databases int
	// Now is the time in Unix milliseconds. Keys that were due before it are counted in Expired, and dropped.
	Now     int64
	Library func(source []byte) error
	// Warn is told of data that Gridis skips. A key's value is never skipped.
	Warn func(string)
	// Origins is nil unless several files go into the store.
	Origins *Origins
	// Take, if not nil, is given each key, which is then deleted. So the store holds only one at a time.
	Take func(*store.Entry) error
	// Fit, if not nil, is asked now and then whether the key that is being read may take so much memory.
	Fit func(bytes int) error

	Keys, Expired, Libraries int
	Indexes                  []SearchIndex
	// StreamDB is the database that is selected where a master's stream of commands goes on from the file.
	StreamDB int

	in  *input
	tx  *store.Tx
	db  int
	key []byte // that is being read
}

// attributes come before a key.
type attributes struct {
	deadline, idleSeconds int64
	frequency             byte
}

// Read reads size bytes. After an error the store holds part of the file.
func (im *Importer) Read(file io.Reader, size int64) error {
	if err := im.read(file, size); err != nil {
		return err
	}
	im.in.require(im.in.left() == 0, errTrailing)
	return im.failure(size)
}

const errTrailing = "more follows the end, as in an append-only file"

// ReadStream is Read for a file whose length is not known. It returns what follows the file.
func (im *Importer) ReadStream(stream io.Reader) (rest io.Reader, err error) {
	if err := im.read(stream, unsized); err != nil {
		return nil, err
	}
	return io.MultiReader(bytes.NewReader(im.in.block[im.in.at:]), stream), nil
}

// ReadAll is ReadStream for a file that nothing may follow.
func (im *Importer) ReadAll(stream io.Reader) error {
	rest, err := im.ReadStream(stream)
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(rest, make([]byte, 1)); err != io.EOF {
		im.in.fail(err)
		im.in.require(false, errTrailing)
	}
	return im.failure(unsized)
}

func (im *Importer) read(file io.Reader, size int64) error {
	in := newInput(nil, file, size, func(warning string) { im.Warn(im.place() + warning) })
	im.in, im.tx, in.fit = in, im.Store.NewTx(replay.Pacer{}), im.Fit
	if im.Fit != nil {
		im.tx.Budget = keyBudget{im}
	}
	version, err := in.header()
	if err != nil {
		return err
	}
	im.readRecords()
	const firstWithChecksum = 5
	computed := in.checksum()
	if version >= firstWithChecksum {
		stored := in.little(8)
		in.require(stored == computed || stored == 0, "the checksum is wrong") // 0 is from rdbchecksum no
	}
	return im.failure(size)
}

func (im *Importer) failure(size int64) error {
	if im.in.err != nil {
		return fmt.Errorf("at offset %d: %s%w", size-im.in.left(), im.place(), im.in.err)
	}
	return nil
}

// keyBudget implements store.Budget. It stops the reading, and not the transaction.
type keyBudget struct{ *Importer }

func (b keyBudget) Check(newBytes, _ int64) { b.in.fail(b.Fit(int(b.tx.GrownBytes() + newBytes))) }

func (keyBudget) Lasts([]byte) bool { return true }

func (im *Importer) place() string {
	if im.key == nil {
		return ""
	}
	return fmt.Sprintf("key %.200q in database %d: ", im.key, im.db)
}

func (in *input) header() (version int, err error) {
	head := string(in.take(min(9, uint64(in.left()))))
	number, isRedis := strings.CutPrefix(head, "REDIS")
	number, in.valkey = strings.CutPrefix(number, "VALKEY")
	version, err = strconv.Atoi(number)
	switch {
	case in.err != nil:
		return 0, in.err
	case strings.HasPrefix(head, "\x1f\x8b"):
		return 0, errors.New("it is compressed with gzip: unpack it first")
	case err != nil || isRedis == in.valkey:
		return 0, errors.New("it is not an RDB file, which starts with REDIS or VALKEY")
	case isRedis && version > versionNewest || in.valkey && version != versionValkey:
		return 0, fmt.Errorf("its format is %s, and Gridis reads those of Redis up to 8.8 and Valkey up to 9.1", head)
	}
	return version, nil
}

func (im *Importer) readRecords() {
	var next attributes
	for in := im.in; in.err == nil; {
		switch op := in.byte(); op {
		case opEnd:
			return
		case opDeadline:
			next.deadline = max(in.signed(8), 1)
		case opOldDeadline:
			next.deadline = max(1000*in.signed(4), 1)
		case opIdle:
			next.idleSeconds = int64(in.length())
		case opFrequency:
			next.frequency = in.byte()
		case opDatabase:
			im.selectDatabase(in.length())
		case opNote:
			im.note(string(in.string()), string(in.string()))
		case opLibrary:
			source := in.string()
			if in.err == nil {
				in.fail(im.Library(source))
				im.Libraries++
			}
		case opModuleData:
			im.readModuleData()
		default:
			if !in.skipped(op) {
				im.readKey(valueType(op), next)
				next = attributes{}
			}
		}
	}
}

// skipped passes over a record that holds none of the user's keys. It reports false if op is a key's type.
func (in *input) skipped(op byte) bool {
	switch op {
	case opSizes:
		_, _ = in.length(), in.length()
	case opSlotSizes:
		_, _, _ = in.length(), in.length(), in.length()
	case opForeign:
		if in.valkey {
			in.fail(errors.New("it was saved while slots were being moved in, and has only part of them"))
		}
		in.fail(errors.New("a module has attached data to the next key, which Gridis cannot keep"))
	default:
		return false
	}
	return true
}

// readModuleData reads the data that a module has saved outside any key.
func (im *Importer) readModuleData() {
	id := im.in.length()
	name, version := moduleName(id), id&moduleVersionMask
	if name == searchModule && searchOldest <= version && version <= searchNewest {
		im.in.moduleInteger() // whether it comes before the keys or after
		im.Indexes = (&searchReader{input: im.in, version: version}).indexes()
	} else if im.in.skipModuleData() {
		im.in.warn(fmt.Sprintf("the data of module %s that is in no key is left behind", name))
	}
}

func (im *Importer) note(name, value string) {
	switch {
	case name == "repl-stream-db":
		im.StreamDB, _ = strconv.Atoi(value) // with none, the stream starts by selecting one
	case name == "aof-base" && value == "1":
		im.in.warn("this file is the base of an append-only log, and lacks the writes that the log went on to hold")
	}
}

func (im *Importer) selectDatabase(db uint64) {
	im.db = int(db)
	if db >= uint64(im.Databases) {
		im.in.fail(fmt.Errorf("database %d is in use: start with --databases %d or more", db, db+1))
	}
}

func (im *Importer) readKey(t valueType, a attributes) {
	in := im.in
	im.key = in.string()
	if in.err != nil {
		return
	}
	_ = im.tx.Replay(store.ShardOf(im.key), func() error {
		e := im.tx.Peek(im.db, im.key)
		due := a.deadline != 0 && a.deadline < im.Now
		if e.Exists() {
			im.readRepeated(t, &e, due)
			return nil
		}
		in.value(t, &e)
		switch {
		case in.err != nil || !e.Exists(): // an old Redis may have left an empty collection
		case due:
			e.Delete()
			im.Expired++
		default:
			a.giveTo(&e)
			im.Origins.add(im.db, im.key)
			im.Keys++
			if im.Take != nil {
				in.fail(im.Take(&e))
				e.Delete()
			}
		}
		return nil
	})
	if in.err == nil {
		im.key = nil
	}
}

// readRepeated refuses a key that the store has, unless this copy has expired, and so is no key at all.
func (im *Importer) readRepeated(t valueType, e *store.Entry, due bool) {
	switch file, found := im.Origins.earlier(im.db, im.key); {
	case due:
		before := im.tx.Savepoint()
		e.Clear()
		im.in.value(t, e)
		im.tx.Rollback(before)
		im.Expired++
	case found:
		im.in.fail(fmt.Errorf("it is also in %s, and a key may be in only one of the files", file))
	default:
		im.in.require(false, "the key is repeated")
	}
}

func (a attributes) giveTo(e *store.Entry) {
	if a.deadline != 0 {
		e.SetDeadline(a.deadline)
	}
	if a.idleSeconds > 0 {
		e.SetIdleSeconds(a.idleSeconds)
	}
	if a.frequency > 0 {
		e.SetFrequency(a.frequency)
	}
}
