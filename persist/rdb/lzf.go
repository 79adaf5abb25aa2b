package rdb

// lzfGrowth is the most that LZF makes of a byte: three can stand for 264.
const lzfGrowth = 88

// decompress reports false unless the data makes exactly size bytes.
func decompress(data []byte, size int) (plain []byte, ok bool) {
	plain = make([]byte, 0, size)
	for len(data) > 0 {
		control := int(data[0])
		data = data[1:]
		n := control >> 5
		if n == 0 { // a run of literal bytes
			if n = control + 1; n > len(data) || n > size-len(plain) {
				return nil, false
			}
			plain, data = append(plain, data[:n]...), data[n:]
			continue
		}
		if n == 7 && len(data) > 0 {
			n, data = n+int(data[0]), data[1:]
		}
		n += 2
		if len(data) == 0 || n > size-len(plain) {
			return nil, false
		}
		from := len(plain) - (control&0x1f<<8 | int(data[0])) - 1
		data = data[1:]
		if from < 0 {
			return nil, false
		}
		for i := range n { // the copy may overlap itself
			plain = append(plain, plain[from+i])
		}
	}
	return plain, len(plain) == size
}
