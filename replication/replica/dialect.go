package replica

import (
	"slices"

	"gridis/command"
)

// adapted turns a form of a command that Redis takes only from its master into one that any client may send.
func adapted(words [][]byte) [][]byte {
	if command.Is(words[0], "XADD") || command.Is(words[0], "XTRIM") {
		return withoutLimit(words)
	}
	return words
}

// withoutLimit drops the LIMIT of a trim that the master has made exact.
func withoutLimit(words [][]byte) [][]byte {
	for i := 2; i+1 < len(words); i++ {
		switch w := words[i]; {
		case command.Is(w, "LIMIT"):
			return withoutLimit(slices.Delete(words, i, i+2))
		case command.Is(w, "MAXLEN") || command.Is(w, "MINID"):
			if i++; string(words[i]) == "=" || string(words[i]) == "~" {
				i++
			}
		case len(w) == 0 || w[0] <= '9': // the new message's ID, after which come its fields
			return words
		}
	}
	return words
}
