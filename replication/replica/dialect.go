package replica

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"gridis/command"
	"gridis/resp"
)

// adapted turns a form of a command that Redis takes only from its master into one that any client may send.
func adapted(words [][]byte) [][]byte {
	if command.Is(words[0], "XADD") || command.Is(words[0], "XTRIM") {
		return withoutLimit(words)
	}
	if name := bytes.TrimPrefix(words[0], []byte("_")); len(name) > 3 && command.Is(name[:3], "FT.") {
		return plainSearchCommand(strings.ToUpper(string(name[3:])), words[1:])
	}
	return words
}

// plainSearchCommand takes the rest of a name such as _FT._CREATEIFNX, which is FT.CREATE for a replica that may have the index.
func plainSearchCommand(verb string, args [][]byte) [][]byte {
	verb = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(verb, "_"), "IFNX"), "IFX")
	if strings.HasPrefix(verb, "DROP") && len(args) == 2 && command.Is(args[1], "_FORCEKEEPDOCS") {
		verb, args = "DROPINDEX", args[:1]
	}
	return append([][]byte{[]byte("FT." + verb)}, args...)
}

// withoutLimit drops the LIMIT of a trim that the master has made exact.
func withoutLimit(words [][]byte) [][]byte {
	for i := 2; i+1 < len(words); i++ {
		switch w := words[i]; {
		case command.Is(w, "LIMIT"):
			return withoutLimit(slices.Delete(words, i, i+2))
		case command.Is(w, "MAXLEN") || command.Is(w, "MINID"):
			i++
			if string(words[i]) == "=" || string(words[i]) == "~" {
				i++
			}
		case command.Is(w, "IDMP"):
			i += 2
		case command.Is(w, "IDMPAUTO"):
			i++
		case len(w) == 0 || w[0] <= '9': // the new message's ID, after which come its fields
			return words
		}
	}
	return words
}

const errUnspecified resp.Error = "ERR Redis does not specify which members a range by name has, when their scores differ"

// checkSpecified refuses a command whose effect in the source depends on how that has laid out the key.
func checkSpecified(c *command.Call, r command.Request) error {
	args := r.Args()
	switch {
	case r.Spec.Name == "ZREMRANGEBYLEX":
	case r.Spec.Name == "ZRANGESTORE" && slices.ContainsFunc(args[4:], func(arg []byte) bool { return command.Is(arg, "BYLEX") }):
		args = args[1:]
	default:
		return nil
	}
	if bounds := string(args[1]) + " " + string(args[2]); bounds == "- +" || bounds == "+ -" { // it has them all
		return nil
	}
	lowest, err := scoreAt(c, args[0], "0")
	if err != nil {
		return err
	}
	highest, err := scoreAt(c, args[0], "-1")
	if err == nil && highest != lowest {
		return errUnspecified
	}
	return err
}

// scoreAt is 0 if the key is missing.
func scoreAt(c *command.Call, key []byte, rank string) (float64, error) {
	reply := resp.Writer{Protocol: resp.RESP2}
	r, err := c.Table.Resolve([][]byte{[]byte("ZRANGE"), key, []byte(rank), []byte(rank), []byte("WITHSCORES")})
	if err == nil {
		err = c.Run(r, &reply)
	}
	if err != nil {
		return 0, err
	}
	pair, _, err := resp.NextValue(reply.Bytes())
	if err != nil || len(pair.Items) < 2 {
		return 0, err
	}
	return strconv.ParseFloat(string(pair.Items[1].Text), 64)
}
