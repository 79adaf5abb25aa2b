package workload

// plain writes and reads strings.
var plain = Workload{Name: "plain", Start: func(r *Run, _ *Client) func(*Client) {
	rs := newRegisters(r, "plain", 6)
	r.Repeat(rs.swap(setAndGet))
	r.Repeat(rs.read)
	return rs.check
}}

func setAndGet(key, value string) []string { return []string{"SET", key, value, "GET"} }
