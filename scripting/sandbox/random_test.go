package sandbox_test

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var (
	seed     = flag.Uint64("seed", 1, "of the random programs")
	programs = flag.Int("programs", 2000, "how many of each kind to compare with Redis")
)

// A grammar maps a name to its alternatives, which refer to other names as <name>. The first is the way out of a
// deep recursion.
type grammar map[string][]string

var reference = regexp.MustCompile(`<[a-z]+>`)

func (g grammar) expand(r *rand.Rand, text string, depth int) string {
	return reference.ReplaceAllStringFunc(text, func(name string) string {
		choices := g[name[1:len(name)-1]]
		if depth < 0 && reference.MatchString(strings.Join(choices[1:], "")) {
			choices = choices[:1]
		}
		return g.expand(r, choices[r.IntN(len(choices))], depth-1)
	})
}

func alternatives(text string) []string { return strings.Split(text, "¦") }

// The programs always end, and do not depend on the order of keys, on addresses, on the length of a table with holes
// or on the sign of a zero that arithmetic gave.
var luaGrammar = grammar{
	"program": {`local a,b,c,x,y,s,t,log=1,2,3,nil,false,'s',{1,2,3,k=4},{} local function id(...) return ... end
		local function note(...) log[#log+1]=show(...) return ... end local function bump() a=a+1 return a end
		local o=setmetatable({},{__index=function(_,k) return note(k) end,__newindex=function(_,k,v) note(k,v) end,
			__add=id,__concat=function(p,q) return type(p)..type(q) end,__call=function(_,...) return ... end})
		note(pcall(function(...) <block> end,7,8))
		note(pcall(function(...) <block> end))
		return a,b,c,x,y,s,t,log`},
	"block": {"<statement>", "<statement>; <block>", "<statement>;\n<block>", "<statement>; <statement>; <block>"},
	"statement": alternatives(`<n>=<number>¦<v>=<value>¦<v>=<value>¦s=(<string>):sub(1,20)¦<n>,<n>=<number>,<number>¦<place>,<place>,<place>=<list>¦` +
		`<place>=<value>¦b,t[b]=<number>,<value>¦local <n>=<number>¦local x,y=<list>¦note(<list>)¦note(<list>)¦do <block> end¦` +
		`if <value> then <block> end¦if <test> then <block> elseif <value> then <block> else <block> end¦` +
		`for <n>=<small>,<small> do <block> end¦for c='3',1,-1 do <block>; if <test> then break end end¦` +
		`for b,x in ipairs{<list>} do <block> end¦do local i=0 while i<2 and (<value>) do i=i+1 <block> end end¦` +
		`do local i=0 repeat local c=i i=i+1 <block> until i>1 or c==1 or (<value>) end¦if <test> then return <list> end¦` +
		`note(pcall(function(...) <block>; error(<value>) end,<list>))¦note(xpcall(function(...) <block> end,id))¦` +
		`do local fs={} for b=1,2 do local c=b fs[b]=function(...) c=c+b <block>; return c end end note(fs[1](),fs[2](),fs[1]()) end¦` +
		`do local co=coroutine.wrap(function(...) <block>; x,y=coroutine.yield(<list>) return <list> end) note(co(<list>)) note(co(<list>)) end`),
	"n":     {"a", "b", "c"},
	"v":     {"x", "y"},
	"small": {"0", "1", "2", "3", "-1", "'2'", "1.5"},
	"place": alternatives(`<v>¦<v>¦t[<small>]¦t[<number>]¦t.k¦o[<string>]`),
	"list":  alternatives(`<n>¦<value>¦<value>,<list>¦<value>,<list>¦...¦id(<list>)¦o(<list>)¦(id(<list>))¦select(2,1,<list>)`),
	"number": alternatives(`<n>¦<n>¦<small>+0¦7¦0.1¦1e15¦bump()¦<number>+<number>¦<number> - <number>¦(<number>*<number>+0)¦(<number>)/4+0¦` +
		`(<number>)%3¦(<small>)^2¦(0+-(<number>))¦#(<string>)¦select('#',<list>)¦math.floor(<number>)¦(<test> and <number> or <number>)¦('010'+<n>)`),
	"string": alternatives(`s¦'a'¦'10'¦<string>..<string>¦(<number>)..''¦type(<value>)¦(<string>):upper()¦(o..<string>)`),
	"test":   alternatives(`<n>==2¦<number> < <number>¦<number> >= <number>¦<string> <= <string>¦(<value>)==(<value>)¦<v>~=nil¦not (<value>)¦(<test> and <test>)¦(<test> or <test>)`),
	"value": alternatives(`<v>¦nil¦true¦false¦<number>¦<number>¦<string>¦<test>¦<value> and <value>¦<value> or <value>¦(<value>)¦(<place>)¦` +
		`{<list>}¦{k=<value>,[<small>]=<value>,<list>}¦(note(<value>))¦(...)¦(function(c,...) return <list> end)(<list>)¦(o+1==o)¦<mistake>`),
	"mistake": alternatives(`<v>¦<v>.f¦t.k.f¦t.k()¦<v>+1¦s..<v>¦(<v> < 1)¦#y¦t:m()`),

	"call": alternatives(`string.find(<text>,<pattern>,<index>)¦string.match(<text>,<pattern>)¦string.gsub(<text>,<pattern>,<replacement>)¦` +
		`string.gmatch(<text>,<pattern>)()¦string.sub(<text>,<index>,<index>)¦string.byte(<text>,<index>,<index>)¦` +
		`string.format('%<flags><size><verb>|',<scalar>)¦string.format('%<flags><size><verb>|',<scalar>)¦tonumber('<numeral>')¦tonumber('<numeral>',16)¦` +
		`tostring(<scalar>)¦table.concat({<scalar>,<scalar>},<text>,<index>)¦unpack({1,2,3},<index>,<index>)¦bit.<bitwise>(<scalar>,<scalar>)¦` +
		`math.<exact>(<scalar>,<scalar>)¦cjson.decode([=[<json>]=])¦cjson.encode(<data>)¦cmsgpack.pack(<data>)¦cmsgpack.unpack('<bytes>')¦` +
		`cmsgpack.unpack(cmsgpack.pack(<data>))¦struct.pack('<layout>',<scalar>,<scalar>,<scalar>)¦struct.unpack('<layout>',('<bytes>'):rep(4))¦` +
		`struct.size('<layout>')¦select(2,loadstring([==[<tokens>]==],'=c'))`),
	"text":        {"'<letters>'"},
	"letters":     alternatives(`a¦<letter><letters>¦<letter><letter><letters>¦<letter>`),
	"letter":      alternatives(`a¦a¦b¦B¦1¦ ¦(¦)¦-¦]¦\0¦\200`),
	"pattern":     {"'<items>'"},
	"items":       alternatives(`.¦<item>¦<item><items>¦<item><items>¦(<items>)<items>¦<item><quantifier><items>¦<item><quantifier>`),
	"item":        alternatives(`a¦b¦.¦.¦%a¦%D¦%s¦%p¦%W¦%u¦%z¦%]¦[ab]¦[^a]¦[a-z]¦[%d-]¦[]a]¦[^]¦[a-%]]¦%b()¦%f[%w]¦()¦%1¦^¦$¦(¦)¦%`),
	"quantifier":  {"*", "+", "-", "?"},
	"replacement": alternatives(`'x'¦'%0%1'¦'%2%%'¦{a=1,b=false}¦show¦'-',1`),
	"index":       alternatives(`1¦0¦2¦-1¦-3¦9¦-9¦'2'¦2.7¦nil`),
	"flags":       alternatives(`¦¦-¦0¦+¦ ¦#¦-0¦+0¦#0`),
	"size":        alternatives(`¦¦8¦.0¦.3¦12.5¦.17¦.`),
	"verb":        strings.Split("diuoxXeEfgGcsq", ""),
	"scalar":      alternatives(`0¦1¦-7¦65¦255.5¦-0.25¦1e5¦123456789¦1e-5¦0.1¦2^31¦2^53¦-2^40¦1e100¦1/0¦'12'¦'abc'¦''`),
	"numeral":     alternatives(`1¦<digit><numeral>¦<digit><numeral>¦<digit>`),
	"digit":       alternatives(`0¦1¦9¦0x¦f¦.¦e¦p¦-¦+¦ ¦inf`),
	"bitwise":     alternatives(`tobit¦bnot¦band¦bor¦bxor¦lshift¦rshift¦arshift¦rol¦ror¦bswap¦tohex`),
	"exact":       alternatives(`floor¦ceil¦abs¦sqrt¦fmod¦modf¦frexp¦max¦min¦ldexp¦deg`),
	"json":        alternatives(`1¦[<json>,<json>]¦{"k":<json>}¦{"a":<json>, "b":<json>}¦[ ]¦{}¦true¦null¦"<escape><escape>"¦<numeral>¦<json><json>¦[<json>¦,`),
	"escape":      alternatives(`a¦é¦\n¦\"¦\u0041¦\u0000¦\ud83d¦\ude00¦\ufffd¦\u+123¦\q¦\`),
	"data":        alternatives(`<scalar>¦<scalar>¦<text>¦true¦{}¦{<data>,<data>}¦{k=<data>}¦{[<index> or 30]=<data>}¦{<data>,nil,<data>}¦cjson.null`),
	"bytes":       alternatives(`\1¦<byte><bytes>¦<byte><byte><bytes>¦<byte><byte><byte><byte><bytes>`),
	"byte":        alternatives(`\0¦\0¦\1¦\2¦a¦\129¦\146¦\161¦\192¦\193¦\195¦\202¦\204¦\205¦\207¦\208¦\210¦\211¦\217¦\220¦\222¦\240`),
	"layout":      alternatives(`b¦<option>¦<option><layout>¦<option><option>`),
	"option":      alternatives(`b¦B¦h¦H¦l¦T¦i¦I3¦i7¦i12¦f¦d¦x¦s¦c¦c2¦c0¦>¦ < ¦!¦!2¦ `),
	"tokens":      alternatives("x¦<token> <tokens>¦<token> <token> <tokens>¦<token>\n<tokens>¦x=<token> <tokens>"),
	"token":       alternatives(`x¦x¦1¦1x¦'s'¦"¦[[¦(¦)¦{¦}¦[¦] ¦=¦,¦.¦:¦..¦...¦;¦-¦~¦if¦then¦end¦for¦in¦do¦function¦local¦return¦break¦repeat¦until¦--`),
}

var generated = map[string]string{"programs": "<program>", "library calls": "return <call>"}

func TestRandomProgramsAgainstRedis(t *testing.T) {
	if !*withRedis {
		t.Skip("needs -redis")
	}
	for name, start := range generated {
		t.Run(name, func(t *testing.T) {
			got, want, wrong := ours(t), theirs(t), 0
			for i := 0; i < *programs && wrong < 10; i++ {
				body := luaGrammar.expand(rand.New(rand.NewPCG(*seed, uint64(i))), start, 7)
				if got, want := got(body), want(body); got != want {
					wrong++
					t.Errorf("number %d:\n%s\n got %s\nwant %s", i, body, got, want)
				}
			}
		})
	}
}

// Without Redis, the programs still show that nothing breaks inside, and that a state is as good as new after a run.
func TestRandomProgramsLeaveNoTrace(t *testing.T) {
	reused := ours(t)
	for _, start := range generated {
		for i := range 100 {
			body := luaGrammar.expand(rand.New(rand.NewPCG(*seed, uint64(i))), start, 7)
			if got, want := reused(body), ours(t)(body); got != want {
				t.Errorf("%s\n got %s\nwant %s", body, got, want)
			}
		}
	}
}
