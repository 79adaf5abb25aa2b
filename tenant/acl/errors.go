package acl

import (
	"fmt"
	"strings"
)

// fault is why a rule is refused, in Redis's words where it has some.
type fault string

func (f fault) Error() string { return string(f) }

const (
	errSyntax      fault = "Syntax error"
	errUnknownName fault = "Unknown command or category name in ACL"
	errFirstArg    fault = "Allowing first-arg of a subcommand is not supported"
	errNoPassword  fault = "The password you are trying to remove from the user does not exist"
	errBadHash     fault = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
	errAfterKeys   fault = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. " +
		"Try 'resetkeys' to start with an empty list of patterns"
	errAfterChannels fault = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. " +
		"Try 'resetchannels' to start with an empty list of channels"
	errDatabases fault = "Gridis cannot limit a user to some databases; give it a tenant, or key patterns"
	errTooLarge  fault = "a user's rules are limited to 4096 words and 256 KB"
	errName      fault = "Usernames can't contain spaces or null characters"
	errLongName  fault = "a user's name is limited to 1024 bytes"
)

// The limits that the errors above state.
const (
	maxWords     = 4096
	maxRuleBytes = 256 << 10
	maxNameBytes = 1024
)

func errInRule(rule string, cause error) error {
	return fault(fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", redacted(rule), cause))
}

func errUnmatched(rule string) error {
	return fault(fmt.Sprintf("Unmatched parenthesis in acl selector starting at '%s'.", redacted(rule)))
}

// redacted cuts a rule short at the first word that may be a password, or the hash of one.
func redacted(rule string) string {
	for i := range len(rule) {
		if strings.IndexByte("><#!", rule[i]) >= 0 && (i == 0 || rule[i-1] == '(' || isSpace(rune(rule[i-1]))) {
			return rule[:i+1] + "(redacted)"
		}
	}
	return rule
}

func isSpace(r rune) bool { return r == 0 || r == ' ' || '\t' <= r && r <= '\r' }

func words(text string) []string { return strings.FieldsFunc(text, isSpace) }

func hasSpace(text string) bool { return strings.ContainsFunc(text, isSpace) }

// CheckName refuses a name that no user may have.
func CheckName(name string) error {
	switch {
	case hasSpace(name) || name == "":
		return errName
	case len(name) > maxNameBytes:
		return errLongName
	}
	return nil
}
