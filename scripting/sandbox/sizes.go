package sandbox

// What things take on the Go heap, near enough.
const (
	valueBytes     = 16
	tableBytes     = 96
	hashBytes      = 512 // the maps behind a table's first field
	fieldBytes     = 128
	closureBytes   = 128
	upvalueBytes   = 64
	prototypeBytes = 512
	registerBytes  = 64 // with its share of the frames
	threadBytes    = 24 << 10
)

// tableSize leaves out what the values point to.
func tableSize(items, fields int) int {
	return tableBytes + items*valueBytes + min(fields, 1)*hashBytes + fields*fieldBytes
}
