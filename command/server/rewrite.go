package server

import (
	"errors"
	"fmt"
	"sync"

	"gridis/command"
	"gridis/conf"
)

// rewriting keeps older settings from being written over newer ones.
var rewriting sync.Mutex

func rewriteSettings(c *command.Call) (err error) {
	c.Aside(func() {
		rewriting.Lock()
		defer rewriting.Unlock()
		settings := c.Instance.SettingsOf(c.Tenant)
		err = settings.Rewrite(usersToWrite(c, settings))
	})
	if errors.Is(err, conf.ErrNoFile) {
		return err
	} else if err != nil {
		return fmt.Errorf("Rewriting config file: %w", err) //nolint:staticcheck // Redis's words
	}
	c.Reply.OK()
	return nil
}

// usersToWrite has only hashes of passwords. It leaves out a user that is stored with
// the data alone, or every start would undo the later changes to that user.
func usersToWrite(c *command.Call, s *conf.Settings) (lines []string) {
	for _, user := range c.Tenant.Users.All() {
		if s.ACLFile == "" && (s.MemoryOnly() || s.NamesUser(user.Name)) {
			lines = append(lines, user.String())
		}
	}
	return lines
}
