package conf

// The process stays within a quarter more than its data's limit, and so many bytes.
const processBaseBytes = 50 << 20

// DataBytes is the limit on all tenants together: maxmemory, or without that what fits in ProcessBytes. 0 is none.
func (s *Settings) DataBytes() int {
	if s.MaxMemory != 0 {
		return s.MaxMemory
	}
	return max((s.ProcessBytes-processBaseBytes)/5*4, s.ProcessBytes/4)
}

// PromisedBytes is the most memory that the process should take, or 0 if there is no limit.
func (s *Settings) PromisedBytes() int {
	const mostBytes = unbounded / 2
	data := min(s.DataBytes(), mostBytes)
	if data == 0 {
		return 0
	}
	return data + data/4 + processBaseBytes
}
