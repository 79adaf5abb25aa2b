package dump

import (
	"fmt"
	"slices"

	"gridis/command"
	"gridis/persist/rdb"
	"gridis/resp"
)

func export(c *command.Call) error {
	if !c.MayAccessEveryKey(command.Reads) {
		return resp.Error("NOPERM an export has every key, and this user may not read them all")
	}
	start := c.Reply.Len()
	rdb.Export(c.Tx, c.Engine.Settings().Databases, librarySources(c), c.Reply.Raw)
	c.Reply.Insert(start, func(w *resp.Writer, size int) { w.Raw(fmt.Appendf(nil, "$%d\r\n", size)) }, c.Reply.Len()-start)
	c.Reply.Raw([]byte("\r\n"))
	c.Client.Quit() // no changes will follow, and nobody must wait for them
	return nil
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
		case command.Is(option, "RDB-FILTER-ONLY") && len(value) > 0:
			return fmt.Errorf("Unsupported rdb-filter-only option: %.128s", value) //nolint:staticcheck // Redis's words
		case !command.Is(option, "CAPA") && !command.Is(option, "RDB-ONLY") && !command.Is(option, "RDB-FILTER-ONLY"):
			return fmt.Errorf("Unrecognized REPLCONF option: %.128s", option) //nolint:staticcheck // Redis's words
		}
	}
	c.Reply.OK()
	return nil
}
