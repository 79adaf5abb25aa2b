package rdb

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"gridis/store"
	"gridis/store/replay"
)

func newStore(t testing.TB) *store.Store {
	s := store.New(store.Options{})
	s.SetPacking(store.Packing{HashFields: 4, HashValueBytes: 64, SetIntegers: 4, SetMembers: 4, SetValueBytes: 64,
		SortedSetMembers: 4, SortedValueBytes: 64, ListSize: 4, StreamChunkEntries: 4, StreamChunkBytes: 4096})
	t.Cleanup(s.Close)
	return s
}

func importInto(s *store.Store, file []byte) (keys int, err error) {
	im := Importer{Store: s, Databases: 16, Library: func([]byte) error { return nil }, Warn: func(string) {}}
	err = im.Read(bytes.NewReader(file), int64(len(file)))
	return im.Keys, err
}

// eachRealValue gives the type and the encoded value of each key in the files that real servers saved.
func eachRealValue(f *testing.F, visit func(valkey bool, t byte, value []byte)) {
	paths, _ := filepath.Glob("../../command/dump/testdata/*.rdb")
	if len(paths) == 0 {
		f.Fatal("the fixtures are missing")
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		in, tx := newInput(file, nil, 0, func(string) {}), newStore(f).NewTx(replay.Pacer{})
		_, _ = in.header()
		for op := in.byte(); op != opEnd && in.err == nil; op = in.byte() {
			switch {
			case op == opDeadline:
				in.take(8)
			case op == opDatabase:
				in.length()
			case op == opNote:
				_, _ = in.string(), in.string()
			case op == opLibrary:
				in.string()
			case !in.skipped(op):
				key, start := in.string(), in.at
				_ = tx.Replay(store.AllShards, func() error {
					e := tx.Find(key)
					in.value(valueType(op), &e)
					return nil
				})
				visit(in.valkey, op, file[start:in.at])
			}
		}
		if in.err != nil {
			f.Fatal(in.err)
		}
	}
}

// FuzzRestore checks that a payload is either refused with no change, or gives a value that can be dumped and restored.
func FuzzRestore(f *testing.F) {
	eachRealValue(f, func(valkey bool, t byte, value []byte) { f.Add(valkey, append([]byte{t}, value...)) })
	const node = "\x05\x02\x7f\x01\x02\x06\x02"
	f.Add(false, []byte("\x07\x81\xbd\xe7\x2d\xa2\xbb\x1e\xb4\x00\x02\x02\x02\x02\x02\x44\x01\x02\x00"+ // a vector set
		"\x05\x01a"+node+"\x01\x02\x00\x02\x01\x02\x08\x02\x02\x02\x00"+"\x05\x01b"+node+"\x02\x02\x00\x02\x01\x02\x08\x02\x01\x02\x00\x00"))
	const document = "\x07\x81\x45\xe2\x52\x38\xdf\x91\x2c"
	for _, parts := range []string{"\x00\x02\x40\x40\x02\x01\x02\x01", "\x03\x05\x07{\"a\":1}", "\x04\x05\x0c\xa1\x61a\x82\xf9\x3e\x00\xd8\x54\x42\xcd\x34"} {
		f.Add(false, []byte(document+parts+"\x00"))
	}
	f.Fuzz(func(t *testing.T, valkey bool, body []byte) {
		version := map[bool]uint64{false: versionNewest, true: versionValkey}[valkey]
		payload, tx := (&output{bytes: bytes.Clone(body)}).seal(version), newStore(t).NewTx(replay.Pacer{})
		_ = tx.Replay(store.AllShards, func() error {
			e, again := tx.Find([]byte("first")), tx.Find([]byte("second"))
			e.Put([]byte("before"), 0)
			if err := Restore(&e, payload, func(string) {}); err != nil {
				if e.Kind() != store.String || string(e.Bytes()) != "before" {
					t.Errorf("the key changed, though: %v", err)
				}
			} else if err := Restore(&again, Dump(&e), nil); err != nil || len(Dump(&again)) != len(Dump(&e)) {
				t.Errorf("its dump comes back as another value: %v", err)
			}
			return nil
		})
	})
}

// FuzzImport checks that a file is either refused, or gives keys that can be exported and imported.
func FuzzImport(f *testing.F) {
	const noted = "\xfa\x01a\x01b" + "\xf7\x01\x02\x02\x05\x01x\x00" + "\xf5\x01f" + "\xfe\x01\xfb\x01\x01" + "\xf8\x05\xfd\xff\xff\xff\x7f"
	eachRealValue(f, func(valkey bool, t byte, value []byte) {
		if head := map[bool]string{false: "REDIS0014", true: "VALKEY080"}[valkey]; len(value) < 300 {
			f.Add(bytes.Join([][]byte{[]byte(head + noted), {t, 1, 'k'}, value, {opEnd}, make([]byte, 8)}, nil))
		}
	})
	f.Fuzz(func(t *testing.T, file []byte) {
		s := newStore(t)
		keys, err := importInto(s, file)
		if err != nil {
			return
		}
		exported := exportAll(s)
		if again, err := importInto(newStore(t), exported); err != nil || again != keys {
			t.Errorf("%d keys came back as %d: %v", keys, again, err)
		}
	})
}
