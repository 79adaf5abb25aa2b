package scripting

import (
	"gridis/store/codec"
)

// Library is a source that registers functions.
type Library struct {
	code
	Name      string
	Functions []*Function
}

// Function is what FCALL runs.
type Function struct {
	Name        string
	Description []byte // nil if it has none
	Flags       Flags
	library     *Library
}

func (lib *Library) compileBody(body string, limits compileLimits) error {
	return lib.code.compileBody("user_function", body, nil, limits, "Error compiling function")
}

func (lib *Library) bytes() int64 {
	const functionBytes = 160
	sum := lib.code.bytes()
	for _, f := range lib.Functions {
		sum += int64(functionBytes + 2*len(f.Name) + len(f.Description))
	}
	return sum
}

// encode includes the functions, so that restoring a library runs none of its code.
func (lib *Library) encode() []byte {
	r := codec.Record(nil).Text(lib.Source)
	for _, f := range lib.Functions {
		r = r.Text(f.Name).Int(int64(f.Flags)).Bool(f.Description != nil).Bytes(f.Description)
	}
	return r
}

func decodeLibrary(name string, value []byte) (*Library, error) {
	r := codec.Read(value)
	lib := &Library{Name: name, code: code{Source: r.Text()}}
	for len(r.Rest()) > 0 {
		f := &Function{Name: r.Text(), Flags: Flags(r.Int()), library: lib}
		described, description := r.Bool(), r.Bytes()
		if described {
			f.Description = append([]byte{}, description...)
		}
		lib.Functions = append(lib.Functions, f)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	_, body := splitShebang(lib.Source)
	lib.fault = lib.compileBody(body, storedLimits)
	return lib, nil
}
