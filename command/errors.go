package command

import (
	"bytes"
	"errors"
	"fmt"

	"gridis/persist"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Errors that many commands share.
const (
	ErrSyntax      resp.Error = "ERR syntax error"
	ErrNotInteger  resp.Error = "ERR value is not an integer or out of range"
	ErrNotPositive resp.Error = "ERR value is out of range, must be positive"
	ErrNotFloat    resp.Error = "ERR value is not a valid float"
	ErrOverflow    resp.Error = "ERR increment or decrement would overflow"
	ErrNoKey       resp.Error = "ERR no such key"
	ErrWrongType   resp.Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrDatabase    resp.Error = "ERR DB index is out of range"
	ErrTooLong     resp.Error = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"
	ErrNoAuth      resp.Error = "NOAUTH Authentication required."
	ErrReadOnly    resp.Error = "READONLY You can't write against a read only replica."
	// ErrLoading is the reply until the stored data has been read.
	ErrLoading resp.Error = "LOADING Gridis is loading the dataset in memory"
)

// Errors that only a cluster gives.
const (
	// ErrClusterDown says that a command has certainly not run.
	ErrClusterDown resp.Error = "CLUSTERDOWN no leader was found for the data in time, and the command was not run"
	ErrUncertain   resp.Error = "UNCERTAIN the member that ran the command was lost before it answered: a write may or may not have been applied"
	ErrCrossSlot   resp.Error = "CROSSSLOT Keys in request don't hash to the same slot: give them one hash tag, or use the main port"
)

// ErrNoReply ends a command in silence, on a connection that is closing.
var ErrNoReply = errors.New("no reply")

// ReplyFor words an error as a client sees it: a resp.Error as it is, and any other after "ERR".
func ReplyFor(err error) resp.Error {
	if reply, ok := errors.AsType[resp.Error](err); ok {
		return reply
	}
	switch {
	case errors.Is(err, store.ErrWrongType):
		return ErrWrongType
	case errors.Is(err, tenant.ErrNotLeader):
		return ErrLoading
	case errors.Is(err, persist.ErrDisk):
		return resp.Error("MISCONF " + err.Error())
	}
	return resp.Error("ERR " + err.Error())
}

// ErrSubcommandSyntax is Redis's error for a subcommand with the wrong arguments.
func (c *Call) ErrSubcommandSyntax() error {
	return resp.Error(fmt.Sprintf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
		c.Words[1], bytes.ToUpper(c.Words[0])))
}

func (s *Spec) errArity() error {
	return fmt.Errorf("wrong number of arguments for '%s' command", s.id)
}

// ErrUnknown refuses a request whose first word is no command.
func ErrUnknown(words [][]byte) error {
	const shown = 128
	message := fmt.Sprintf("ERR unknown command '%s'", words[0][:min(len(words[0]), shown)])
	if len(words) == 1 {
		return resp.Error(message)
	}
	var args []byte
	for _, word := range words[1:] {
		if len(args) >= shown {
			break
		}
		args = fmt.Appendf(args, "'%s' ", word[:min(len(word), shown-len(args))])
	}
	return resp.Error(message + ", with args beginning with: " + string(args))
}
