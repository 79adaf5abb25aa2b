package scripting

import (
	"strconv"
	"strings"

	"gridis/store/codec"
)

// Processor is a name, and which of its versions is current.
type Processor struct {
	Name    string
	Current int64 // 0 while all are staged

	currentID string
	latest    int64 // the last number given out
	// highestUsed is the highest number that has been current. Any up to it, but Current, has been superseded.
	highestUsed int64
}

// Version is one source of a processor.
type Version struct {
	code
	ID     string // name@number
	Number int64
}

func versionID(name string, version int64) string { return name + "@" + strconv.FormatInt(version, 10) }

func compileProcessor(name, source string, limits compileLimits) (code, error) {
	return compile(name, source, limits, "Error compiling processor")
}

func (p *Processor) use(version int64) {
	p.Current, p.currentID = version, versionID(p.Name, version)
	p.highestUsed = max(p.highestUsed, version)
}

func (p *Processor) bytes() int64 {
	const fixedBytes = 128
	return int64(fixedBytes + 2*len(p.Name))
}

// endOfVersions, and what follows it, are missing in format version 1, which lists the versions' numbers instead.
const endOfVersions = 0

func (p *Processor) encode() []byte {
	return codec.Record(nil).Int(p.Current).Int(p.latest).Int(endOfVersions).Int(p.highestUsed)
}

func decodeProcessor(name string, value []byte) (*Processor, error) {
	r, p := codec.Read(value), &Processor{Name: name}
	p.use(r.Int())
	p.latest = r.Int()
	for len(r.Rest()) > 0 {
		if r.Int() == endOfVersions {
			p.highestUsed = r.Int()
		}
	}
	return p, r.Err()
}

func decodeVersion(id string, value []byte) (*Version, error) {
	name, digits, _ := strings.Cut(id, "@")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, codec.ErrCorrupt
	}
	source, err := decodeSource(value)
	if err != nil {
		return nil, err
	}
	c, fault := compileProcessor(name, source, storedLimits)
	c.Source, c.fault = source, fault
	return &Version{code: c, ID: id, Number: number}, nil
}
