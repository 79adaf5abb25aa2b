package server

import (
	"errors"
	"strings"
	"time"

	"gridis/command"
	"gridis/instance"
)

func clock(c *command.Call) error {
	micros := time.Now().UnixMicro()
	c.Reply.Array(2)
	c.Reply.Decimal(micros / 1e6)
	c.Reply.Decimal(micros % 1e6)
	return nil
}

func signature(c *command.Call) error {
	rule, row := strings.Repeat("+---", 8)+"+\n", strings.Repeat("|   ", 8)+"|\n"
	c.Reply.Verbatim("txt", strings.Repeat(rule+row, 4)+rule+"Gridis "+c.Instance.Version+", as Redis ver. "+instance.RedisVersion+"\n")
	return nil
}

func listModules(c *command.Call) error {
	c.Table.WriteModules(c.Reply)
	return nil
}

func refuseDebug(*command.Call) error {
	return errors.New("DEBUG command not allowed: Gridis has none of Redis's internals")
}
