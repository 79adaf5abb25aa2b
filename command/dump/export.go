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
	if err := writeFile(c, libraries, !filter.NoKeys); err != nil {
		return err
	}
	c.Caller.Closing = true // a replica would otherwise wait for a stream of changes that never comes
	return nil
}

// writeFile makes the file whole if there is room, so that the tenant's other commands do not wait for its reader.
func writeFile(c *command.Call, libraries []string, withKeys bool) (err error) {
	const copies = 3 // as it grows, and in the reply
	var sections []rdb.Section
	if withKeys {
		databases, bytes := c.Instance.Settings().Databases, c.Tenant.UsedMemory()
		if copies*bytes <= c.Tenant.ClientRoom() {
			c.Tx.Borrow(int(bytes))
		} else if !c.Tenant.Store.Shared() {
			return c.Locked(store.AllShards, func() error {
				var end []byte
				rdb.ExportInParts(c.Tx, databases, libraries, func(size int) { end = beginFile(c, size) }, c.Reply.Raw)
				c.Reply.Raw(end)
				return nil
			})
		}
		if sections, err = exportKeys.Gather(c, databases, store.AllShards); err != nil {
			return err
		}
	}
	pieces, size := rdb.Export(libraries, sections), 0
	for _, piece := range pieces {
		size += len(piece)
	}
	end := beginFile(c, size)
	for _, piece := range append(pieces, end) {
		c.Reply.Raw(piece)
	}
	return nil
}

// beginFile writes a file's length, or a random mark, and returns what must follow the file. Only with
// the marks does redis-cli cut off what remains of a longer file that it overwrites.
func beginFile(c *command.Call, size int) (end []byte) {
	if !session.Of(c).Export.EndMark {
		c.Reply.Raw(fmt.Appendf(nil, "$%d\r\n", size))
		return []byte("\r\n")
	}
	var mark [20]byte
	rand.Read(mark[:])
	end = hex.AppendEncode(nil, mark[:])
	c.Reply.Raw(fmt.Appendf(nil, "$EOF:%s\r\n", end))
	return end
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
