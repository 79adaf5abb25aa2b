package rdb

import (
	"gridis/store"
	"gridis/store/json"
	"gridis/store/vectorset"
)

// A module's value starts with an ID: the name of its type, and below that the version of its encoding.
const moduleVersionMask = 1<<10 - 1

// Each part of a module's data comes after its form.
const (
	formEnd = iota
	formSigned
	formUnsigned
	formFloat
	formDouble
	formString
)

func (in *input) module(e *store.Entry) {
	switch id := in.length(); id &^ moduleVersionMask {
	case documentModule:
		in.documentEntry(e, id&moduleVersionMask)
	case vectorSetModule:
		in.vectorSet(&vectorset.Set{Entry: *e}, id&moduleVersionMask)
	default:
		in.lack(moduleName(id) + ", of a module")
	}
}

func moduleName(id uint64) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	name := make([]byte, 9)
	for i := range name {
		name[i] = alphabet[id>>(58-6*i)&63]
	}
	return string(name)
}

const wrongForm = "a part of a module's value has the wrong form"

func (in *input) form(form uint64) { in.require(in.length() == form, wrongForm) }

func (in *input) moduleString() []byte {
	const escapeBytes = 6 // the most text that one byte of a document can take
	in.form(formString)
	return in.stringUpTo(max(escapeBytes*json.MaxBytes, maxStringBytes))
}

// moduleInteger takes either sign, since Redis writes both as unsigned.
func (in *input) moduleInteger() uint64 {
	form := in.length()
	in.require(form == formSigned || form == formUnsigned, wrongForm)
	return in.length()
}

func (out *output) moduleInteger(n uint64) {
	out.length(formUnsigned)
	out.length(n)
}

func (out *output) moduleCount(n int) { out.moduleInteger(uint64(n)) }

func (out *output) moduleString(s []byte) {
	out.length(formString)
	out.string(s)
}

// skipModuleData passes over the rest of a module's data, and reports whether there has been no fault.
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
