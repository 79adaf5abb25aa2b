package rdb

import "errors"

// skipped passes over a record that holds none of the user's keys. It reports false if op is a key's type.
func (in *input) skipped(op byte) bool {
	switch op {
	case opSizes:
		_, _ = in.length(), in.length()
	case opSlotSizes:
		_, _, _ = in.length(), in.length(), in.length()
	case opForeign:
		if in.valkey {
			in.fail(errors.New("it was saved while slots were being moved in, and has only part of them"))
		}
		in.fail(errors.New("a module has attached data to the next key, which Gridis cannot keep"))
	default:
		return false
	}
	return true
}

func (in *input) skipModuleData() bool {
	for form := in.length(); form != formEnd; form = in.length() {
		switch form {
		case formSigned, formUnsigned:
			in.length()
		case formFloat:
			in.take(4)
		case formDouble:
			in.take(8)
		default:
			in.require(form == formString, "a module's data has an unknown form")
			in.string()
		}
	}
	return in.err == nil
}
