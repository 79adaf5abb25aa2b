package store

// crcTables[n][b] is the CRC-16/XMODEM of byte b followed by n zero bytes.
var crcTables = func() (tables [8][256]uint16) {
	for b := range 256 {
		crc := uint16(b) << 8
		for n := range tables {
			for range 8 {
				crc = crc<<1 ^ crc>>15*0x1021
			}
			tables[n][b] = crc
		}
	}
	return tables
}()

// crc16 takes eight bytes a step, because every key of every command comes through it.
func crc16(data []byte) uint16 {
	t := &crcTables
	var crc uint16
	for ; len(data) >= 8; data = data[8:] {
		crc = t[7][data[0]^byte(crc>>8)] ^ t[6][data[1]^byte(crc)] ^ t[5][data[2]] ^ t[4][data[3]] ^
			t[3][data[4]] ^ t[2][data[5]] ^ t[1][data[6]] ^ t[0][data[7]]
	}
	for _, b := range data {
		crc = crc<<8 ^ t[0][b^byte(crc>>8)]
	}
	return crc
}
