package stream

import (
	"gridis/command"
	"gridis/store/stream"
)

func nextID(o *command.Options) stream.ID {
	id, err := parseID(o.Next())
	o.Fail(err)
	return id
}

// nextNatural takes an integer, with an error of its own for a negative one.
func nextNatural(o *command.Options, negative error) int {
	n := o.Int()
	if n < 0 {
		o.Fail(negative)
	}
	return int(n)
}

// referencesOption is KEEPREF, DELREF or ACKED, of which a command takes one.
type referencesOption struct {
	stream.References
	given bool
}

func (r *referencesOption) accept(o *command.Options) bool {
	switch {
	case r.given:
		return false
	case o.Accept("KEEPREF"):
		r.References = stream.KeepReferences
	case o.Accept("DELREF"):
		r.References = stream.DropReferences
	case o.Accept("ACKED"):
		r.References = stream.OnlyIfAcked
	default:
		return false
	}
	r.given = true
	return true
}
