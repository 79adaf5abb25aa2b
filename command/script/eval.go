package script

import (
	"bytes"
	"cmp"
	"errors"

	"gridis/command"
	"gridis/resp"
	"gridis/scripting"
	"gridis/tenant"
)

const (
	digestLength            = 40
	errNoScript  resp.Error = "NOSCRIPT No matching script. Please use EVAL."
)

func eval(c *command.Call) error {
	call, err := scriptCall(c)
	if err != nil {
		return err
	}
	script, err := c.Tenant.Lua.Scripts.Cache(&call, c.Args[0])
	if err != nil {
		return err
	}
	return c.Tenant.Lua.Scripts.Run(&call, script)
}

func evalDigest(c *command.Call) error {
	scripts, digest := &c.Tenant.Lua.Scripts, c.Args[0]
	if len(digest) != digestLength {
		return errNoScript
	}
	call, err := scriptCall(c)
	if err != nil {
		return err
	}
	script := scripts.Find(digest)
	if script == nil {
		digest = bytes.ToLower(digest)
		script = scripts.Find(digest)
	}
	if script == nil {
		if script, err = scripts.Recall(&call, digest); script == nil || err != nil {
			return cmp.Or[error](err, errNoScript)
		}
	}
	return scripts.Run(&call, script)
}

func scriptCall(c *command.Call) (scripting.Call, error) {
	count, err := command.Int(c.Args[1])
	if err != nil {
		return scripting.Call{}, err
	}
	keys, args, err := command.SplitKeys(count, c.Args[2:])
	return c.Script(keys, args), err
}

func loadScript(c *command.Call) error {
	if c.Tenant.FarOverMemory() {
		return tenant.ErrOutOfMemory
	}
	call := c.Script(nil, nil)
	script, err := c.Tenant.Lua.Scripts.Load(&call, c.Args[0])
	if err != nil {
		return err
	}
	c.Reply.String(script.Digest)
	return nil
}

func scriptsExist(c *command.Call) error {
	c.Reply.Array(len(c.Args))
	for _, digest := range c.Args {
		c.Reply.Flag(len(digest) == digestLength && c.Tenant.Lua.Scripts.Knows(bytes.ToLower(digest)))
	}
	return nil
}

func flushScripts(c *command.Call) error {
	if !command.IsFlushMode(c.Args) {
		return resp.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.Tenant.Lua.Scripts.Flush(c.Tx)
	c.Reply.OK()
	return nil
}

func debug(c *command.Call) error {
	switch mode := c.Args[0]; {
	case command.Is(mode, "YES") || command.Is(mode, "SYNC"):
		return errors.New("there is no Lua debugger; redis.log writes to the server's log")
	case !command.Is(mode, "NO"):
		return resp.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	c.Reply.OK()
	return nil
}
