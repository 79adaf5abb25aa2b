package acl

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseFile reads lines of the form "user name rule...". Blank lines, and those that start with #, are skipped.
// The text is UTF-8, or UTF-16 with a byte-order mark, with any line ending.
func (d Dialect) ParseFile(source, text string) (map[string]*Rights, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	users := map[string]*Rights{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if err := d.parseLine(users, words(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", source, i+1, err)
		}
	}
	return users, nil
}

func (d Dialect) parseLine(users map[string]*Rights, line []string) (err error) {
	if len(line) == 0 || line[0][0] == '#' {
		return nil
	}
	if len(line) < 2 || line[0] != "user" {
		return errors.New("a line should start with user keyword followed by the username")
	}
	name := line[1]
	if err := CheckName(name); err != nil {
		return err
	}
	if users[name] != nil {
		return fault(fmt.Sprintf("Duplicate user '%s' found", name))
	}
	users[name], err = d.Apply(d.NewRights(), line[2:]...)
	return err
}

// File is the users as ParseFile reads them.
func (us *Users) File() string {
	var text strings.Builder
	for _, u := range us.All() {
		text.WriteString(u.String() + "\n")
	}
	return text.String()
}
