package dump

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/persist/rdb"
	"gridis/resp"
	"gridis/session"
	"gridis/store"
)

var exportKeys = command.NewPart("sync.keys", wire.Int, sectionFormat, func(c *command.Call, databases int, shards store.Shards) (s rdb.Section, err error) {
	err = c.Locked(shards, func() error {
		s = rdb.ExportKeys(c.Tx, databases)
		return nil
	})
	return s, err
})

func sectionFormat(c *wire.Coder, s *rdb.Section) {
	wire.Bytes(c, &s.Bytes)
	wire.Bool(c, &s.TimedHashes)
}

func export(c *command.Call) (err error) {
	filter := session.Of(c).Export
	if !filter.NoKeys && !c.MayAccessEveryKey(command.Reads) {
		return resp.Error("NOPERM an export has every key, and this user may not read them all")
	}
	var libraries []string
	if !filter.NoFunctions {
		if err := c.Locked(1, func() error { libraries = librarySources(c); return nil }); err != nil {
			return err
		}
	}
	var sections []rdb.Section
	if !filter.NoKeys {
		if sections, err = exportKeys.Gather(c, c.Instance.Settings().Databases, store.AllShards); err != nil {
			return err
		}
	}
	writeFile(c, rdb.Export(libraries, sections))
	c.Caller.Closing = true // a replica would otherwise wait for a stream of changes that never comes
	return nil
}

// writeFile sends a file after its length, or between two random marks. Only with
// the marks does redis-cli cut off what remains of a longer file that it overwrites.
func writeFile(c *command.Call, pieces [][]byte) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	head, end := fmt.Appendf(nil, "$%d\r\n", size), []byte("\r\n")
	if session.Of(c).Export.EndMark {
		var mark [20]byte
		rand.Read(mark[:])
		end = hex.AppendEncode(nil, mark[:])
		head = fmt.Appendf(nil, "$EOF:%s\r\n", end)
	}
	c.Reply.Raw(head)
	for _, piece := range pieces {
		c.Reply.Raw(piece)
	}
	c.Reply.Raw(end)
}

// refuseReplica uses a code after which Redis does not fall back on SYNC, which would replace its data again and again.
func refuseReplica(*command.Call) error {
	return resp.Error("NOMASTERLINK Gridis feeds no Redis replicas; redis-cli --rdb makes a copy")
}

func configureExport(c *command.Call) error {
	if len(c.Args)%2 != 0 {
		return command.ErrSyntax
	}
	for pair := range slices.Chunk(c.Args, 2) {
		switch option, value := pair[0], pair[1]; {
		case command.Is(option, "RDB-FILTER-ONLY"):
			if err := filterExport(c, value); err != nil {
				return err
			}
		case command.Is(option, "CAPA"):
			session.Of(c).Export.EndMark = session.Of(c).Export.EndMark || command.Is(value, "EOF")
		case !command.Is(option, "RDB-ONLY"):
			return fmt.Errorf("Unrecognized REPLCONF option: %.128s", option) //nolint:staticcheck // Redis's words
		}
	}
	c.Reply.OK()
	return nil
}

// filterExport reads RDB-FILTER-ONLY, which lists what the file is to contain. Only FUNCTIONS can be listed.
func filterExport(c *command.Call, list []byte) error {
	parts := bytes.Fields(list)
	for _, part := range parts {
		if !command.Is(part, "FUNCTIONS") {
			return fmt.Errorf("Unsupported rdb-filter-only option: %.128s", part) //nolint:staticcheck // Redis's words
		}
	}
	filter := &session.Of(c).Export
	filter.NoKeys, filter.NoFunctions = true, len(parts) == 0
	return nil
}
