package server

// code is the part of INFO memory that concerns Lua. An idle Lua state holds no script's data, and is not counted.
func (r *report) code() {
	lua := r.Tenant.Lua
	libraries, functions := lua.Libraries.Len()
	r.size("used_memory_scripts", lua.Bytes())
	r.number("used_memory_scripts_eval", lua.Scripts.Bytes())
	r.number("used_memory_functions", lua.Libraries.Bytes())
	r.size("used_memory_lua", lua.Scripts.Bytes())
	r.number("used_memory_vm_eval", lua.Scripts.Bytes())
	r.number("used_memory_vm_functions", lua.Libraries.Bytes())
	r.size("used_memory_vm_total", lua.Scripts.Bytes()+lua.Libraries.Bytes())
	r.number("used_memory_processors", lua.Processors.Bytes())
	r.count("number_of_cached_scripts", lua.Scripts.Len())
	r.count("number_of_functions", functions)
	r.count("number_of_libraries", libraries)
}
