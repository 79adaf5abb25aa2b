package sandbox_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/stdlib"
)

// checker returns a function that runs a script on some strings. The script must not fail, though it may meet a limit.
func checker(f *testing.F, source string) func(t *testing.T, inputs ...string) lua.LValue {
	program, err := sandbox.Compile("check", source, builtins, small, func(int) {})
	if err != nil {
		f.Fatal(err)
	}
	env := sandbox.NewEnv(stdlib.Globals())
	return func(t *testing.T, inputs ...string) lua.LValue {
		args := make([]lua.LValue, len(inputs))
		for i, input := range inputs {
			args[i] = lua.LString(input)
		}
		s, polls, errTired := newState(small), 0, errors.New("tired")
		result, err := s.Call(env, hookFunc(func() error {
			polls++
			if polls > 100 {
				return errTired
			}
			return nil
		}), s.Load(program), args...)
		if _, limit := errors.AsType[*sandbox.LimitError](err); err != nil && !limit && !errors.Is(err, errTired) {
			t.Fatal(err)
		}
		return result
	}
}

// FuzzJSON checks that what is decoded survives a round trip, and that a JSON string means what it means to Go.
func FuzzJSON(f *testing.F) {
	for _, text := range []string{`{"a":[1,2.5e3,null,true],"b":{}}`, `"\u00e9\ud83d\ude00\n\/"`, `[0x1p4,-inf]`, `[[`} {
		f.Add(text)
	}
	check := checker(f, `
		local ok, value = pcall(cjson.decode, ...)
		if not ok then return end
		cjson.encode_invalid_numbers('null')
		local text = cjson.encode(value)
		assert(cjson.encode(cjson.decode(text)) == text)
		return text`)
	f.Fuzz(func(t *testing.T, text string) {
		encoded, decoded := check(t, text).(lua.LString)
		var want, got string
		if decoded && utf8.ValidString(text) && strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &want) == nil {
			if err := json.Unmarshal([]byte(encoded), &got); err != nil || got != want {
				t.Errorf("%s came back as %s: %v", text, encoded, err)
			}
		}
	})
}

func FuzzMessagePack(f *testing.F) {
	for _, data := range []string{"\x93\x01\xa1a\x81\xa1k\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a", "\xd3\x80\x00\x00\x00\x00\x00\x00\x00", "\xdd\xff\xff\xff\xff"} {
		f.Add(data)
	}
	check := checker(f, `
		local ok, _, value = pcall(cmsgpack.unpack_one, ...)
		if not ok then return end
		local function again(v) return cmsgpack.unpack(cmsgpack.pack(v)) end
		local settled, once = pcall(again, value) -- a key that is nested too deep becomes nil
		if settled then assert(cmsgpack.pack(again(once)) == cmsgpack.pack(once)) end
		assert(again((...)) == ...)`)
	f.Fuzz(func(t *testing.T, data string) { check(t, data) })
}

func FuzzStruct(f *testing.F) {
	f.Add(">!4bi3Hc2s", "\x01\x00\x02\x03\x04\x05\x06\x07abc\x00")
	f.Add("Bc0xd", "\x02ab.12345678")
	check := checker(f, `
		local format, data = ...
		local values = {pcall(struct.unpack, format, data)}
		if not values[1] or format:find('c0') then return end
		local packed = struct.pack(format, unpack(values, 2, #values - 1))
		assert(#packed == values[#values] - 1)`)
	f.Fuzz(func(t *testing.T, format, data string) { check(t, format, data) })
}

func FuzzBit(f *testing.F) {
	f.Add("-12345678.5", "37")
	check := checker(f, `
		local a, n = tonumber((...)), tonumber((select(2, ...)))
		if not a or not n then return end
		assert(bit.ror(bit.rol(a, n), n) == bit.tobit(a) and bit.bxor(a, n, n) == bit.tobit(a))
		assert(bit.tobit(tonumber(bit.tohex(a), 16)) == bit.bswap(bit.bswap(a)) and #bit.tohex(a, n) <= 8)`)
	f.Fuzz(func(t *testing.T, a, n string) { check(t, a, n) })
}

func FuzzPatternsAndFormats(f *testing.F) {
	f.Add("f(a) = 1", "(%w+)%b()%s*[=-]%f[ ].-$")
	f.Add("12.5", "%#-8.3g%%")
	check := checker(f, `
		local subject, pattern = ...
		pcall(string.format, pattern, subject, subject)
		pcall(string.gsub, subject, '(.)', pattern)
		local ok, same = pcall(string.gsub, subject, pattern, '%0')
		assert(not ok or same == subject)`)
	f.Fuzz(func(t *testing.T, subject, pattern string) { check(t, subject, pattern) })
}

// FuzzSource checks that no source breaks the compiler or the machine.
func FuzzSource(f *testing.F) {
	f.Add(showSource + " return show({1, k = {}, [9] = ...})")
	f.Add("local a, t = 1, {} for i = 1, 3 do a, t[i] = t[i] and a or -i % 2, function(...) return a .. #arg end end return t[1]()")
	check := checker(f, `local f = loadstring(...) if f then pcall(f, 1, 'two') end`)
	f.Fuzz(func(t *testing.T, source string) { check(t, source) })
}
