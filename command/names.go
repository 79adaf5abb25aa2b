package command

// shortNames finds the commands whose names fit in a word, which the common ones all do, in a third of a map's time.
type shortNames [1 << shortNameBits]struct {
	name uint64
	spec *Spec
}

const shortNameBits = 10

var lowerCase = func() (table [256]byte) {
	for b := range table {
		table[b] = toLower(byte(b))
	}
	return table
}()

// shortName packs a name in lower case, below its length. It is 0 if the name is too long.
func shortName(name []byte) uint64 {
	if len(name) > 7 {
		return 0
	}
	packed := uint64(len(name))
	for _, b := range name {
		packed = packed<<8 | uint64(lowerCase[b])
	}
	return packed
}

// position is where the name is, or would go.
func (s *shortNames) position(name uint64) uint64 {
	at := name * 0x9e3779b97f4a7c15 >> (64 - shortNameBits)
	for s[at].name != name && s[at].spec != nil {
		at = (at + 1) % uint64(len(s))
	}
	return at
}

func (s *shortNames) add(spec *Spec) {
	if name := shortName([]byte(spec.id)); name != 0 {
		slot := &s[s.position(name)]
		slot.name, slot.spec = name, spec
	}
}

// command returns nil if there is none of this name.
func (t *Table) command(name []byte) *Spec {
	if short := shortName(name); short != 0 {
		return t.short[t.short.position(short)].spec
	}
	return find(t.commands, name)
}
