package store

// Repack is the reverse of SetObject: the entry's object gives way to a payload
// of this length. fill writes that payload, and may still read the object.
func (e *Entry) Repack(length int, fill func(payload []byte)) {
	h := e.current().header()
	h.object = false
	ref, payload := e.newRecord(h, length)
	fill(payload)
	e.install(ref, false)
}
