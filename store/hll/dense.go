package hll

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

func (d dense) mergeInto(all *registers) {
	for i := range registerCount / groupRegisters {
		g, r := d.group(i*groupBytes), all[i*groupRegisters:][:groupRegisters]
		r[0] = uint8(max(uint32(r[0]), g&rankMask))
		r[1] = uint8(max(uint32(r[1]), g>>rankBits&rankMask))
		r[2] = uint8(max(uint32(r[2]), g>>(2*rankBits)&rankMask))
		r[3] = uint8(max(uint32(r[3]), g>>(3*rankBits)))
	}
}

func (all *registers) appendDense(b []byte) []byte {
	for r := all[:]; len(r) >= groupRegisters; r = r[groupRegisters:] {
		b = append(b, r[0]|r[1]<<6, r[1]>>2|r[2]<<4, r[2]>>4|r[3]<<2)
	}
	return b
}
