package hll

import "encoding/binary"

// dense is registers of six bits each, lowest bits first, so four of them fill a group of three bytes.
type dense []byte

const (
	rankBits       = 6
	rankMask       = 1<<rankBits - 1
	groupRegisters = 4
	groupBytes     = 3
	denseBytes     = registerCount / groupRegisters * groupBytes
)

func groupOf(register int) (at, inGroup int) {
	return register / groupRegisters * groupBytes, register % groupRegisters
}

func (d dense) group(at int) uint32 {
	return uint32(d[at]) | uint32(d[at+1])<<8 | uint32(d[at+2])<<16
}

func (d dense) get(register int) uint8 {
	at, i := groupOf(register)
	return uint8(d.group(at)>>(i*rankBits)) & rankMask
}

func (d dense) set(register int, rank uint8) {
	at, i := groupOf(register)
	g := d.group(at)&^(rankMask<<(i*rankBits)) | uint32(rank)<<(i*rankBits)
	d[at], d[at+1], d[at+2] = byte(g), byte(g>>8), byte(g>>16)
}

// mergeInto takes eight registers at a time, each in one byte of a word.
func (d dense) mergeInto(all *registers) {
	const tops = 0x8080808080808080
	for r := all[:]; len(r) >= 8 && len(d) >= 6; r, d = r[8:], d[6:] {
		ours := uint64(binary.LittleEndian.Uint32(d))&0xffffff | uint64(binary.LittleEndian.Uint32(d[2:])>>8)<<32
		ours = ours&0x00000fff00000fff | ours<<4&0x0fff00000fff0000
		ours = ours&0x003f003f003f003f | ours<<2&0x3f003f003f003f00
		theirs := binary.LittleEndian.Uint64(r)
		// A byte keeps its top bit through the subtraction if ours is at least theirs.
		higher := (((ours | tops) - theirs) & tops >> 7) * 0xff
		binary.LittleEndian.PutUint64(r, ours&higher|theirs&^higher)
	}
}

func (all *registers) appendDense(b []byte) []byte {
	for r := all[:]; len(r) >= groupRegisters; r = r[groupRegisters:] {
		b = append(b, r[0]|r[1]<<6, r[1]>>2|r[2]<<4, r[2]>>4|r[3]<<2)
	}
	return b
}
