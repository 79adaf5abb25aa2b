package workload

// scripts swaps values in Lua, by way of a value that nobody else may see. Once a script is loaded, no member may answer NOSCRIPT.
var scripts = Workload{Name: "scripts", Start: func(r *Run, c *Client) func(*Client) {
	const swap = `local old = redis.call('SET', KEYS[1], 'unfinished', 'GET') redis.call('SET', KEYS[1], ARGV[1]) return old`
	rs, digest := newRegisters(r, "script", 3), string(c.Must("SCRIPT", "LOAD", swap).Text)
	r.Repeat(rs.swap(func(key, value string) []string { return []string{"EVALSHA", digest, "1", key, value} }))
	r.Repeat(rs.read)
	return rs.check
}}
