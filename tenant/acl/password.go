package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
)

// Hash is all that is kept of a password: its SHA-256, in lower-case hexadecimal.
func Hash(password []byte) string {
	sum := sha256.Sum256(password)
	return hex.EncodeToString(sum[:])
}

// Accepts reports whether a password, given as its Hash, logs the user in. The
// time taken does not depend on how much of it is right.
func (r *Rights) Accepts(hash string) bool {
	matches := 0
	for _, known := range r.hashes {
		matches |= subtle.ConstantTimeCompare([]byte(known), []byte(hash))
	}
	return r.enabled && (r.noPassword || matches == 1)
}

// Hashes lists the hashes of the user's passwords.
func (r *Rights) Hashes() []string { return r.hashes }

// NeedsNoPassword reports whether any password will do.
func (r *Rights) NeedsNoPassword() bool { return r.noPassword }

// IsOpen reports whether anyone may log in as the user.
func (r *Rights) IsOpen() bool { return r.enabled && r.noPassword }

// applyPassword takes a rule that starts with > or # to add one, or with < or ! to remove one.
func (r *Rights) applyPassword(rule string) error {
	hash := rule[1:]
	if rule[0] == '>' || rule[0] == '<' {
		hash = Hash([]byte(hash))
	} else if len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return errBadHash
	}
	switch at, adds := slices.Index(r.hashes, hash), rule[0] == '>' || rule[0] == '#'; {
	case adds && at < 0:
		r.hashes, r.noPassword = append(r.hashes, hash), false
	case !adds && at < 0:
		return errNoPassword
	case !adds:
		r.hashes = slices.Delete(r.hashes, at, at+1)
	}
	return nil
}
