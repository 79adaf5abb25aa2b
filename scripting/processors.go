package scripting

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gridis/store"
)

var processorNames = regexp.MustCompile(`^[\w.:-]{1,128}$`)

// Processors holds the entry processors. A change needs every shard, and anything else any one.
type Processors struct {
	heads    registry[*Processor] // by name
	versions registry[*Version]   // by name@version
	index    versionIndex
	machines pool
}

func (p *Processors) attach(r *Runtime) {
	p.machines.runtime, p.machines.kind = r, processorKind
	p.heads.sort, p.heads.decode = "processor", decodeProcessor
	p.versions.sort, p.versions.decode = "processor-version", decodeVersion
	p.index = versionIndex{}
	p.versions.swapped = p.index.swapped
}

// Draft is a processor's source, compiled and ready to deploy.
type Draft struct {
	name string
	code code
}

// NewDraft needs no lock, so that a long source holds up nobody.
func NewDraft(call *Call, name string, source []byte) (Draft, error) {
	if !processorNames.MatchString(name) {
		return Draft{}, errors.New("a processor's name is 1 to 128 letters, digits, '_', '-', '.' or ':'")
	}
	limits := prepareToCompile(call, source)
	c, err := compileProcessor(name, string(source), limits)
	return Draft{name, c}, err
}

// Deploy returns the number of the draft's version, which becomes current unless it is staged or has been superseded.
// So an old instance of an application that restarts undoes no upgrade, and a new one no rollback.
func (p *Processors) Deploy(tx *store.Tx, d Draft, staged bool) int64 {
	head := Processor{Name: d.name}
	if old := p.heads.items[d.name]; old != nil {
		head = *old
	} else if left := p.Versions(d.name); len(left) > 0 {
		head.latest = left[len(left)-1] // their processor's own record has been set aside
	}
	number := p.index.withSource(d.name, d.code.Source)
	if number != 0 && (staged || number <= head.highestUsed) {
		return number
	}
	if number == 0 {
		head.latest++
		number = head.latest
		v := &Version{code: d.code, ID: versionID(d.name, number), Number: number}
		p.versions.put(tx, v.ID, v)
	}
	if !staged {
		head.use(number)
	}
	p.heads.put(tx, d.name, &head)
	return number
}

// Use makes a version current.
func (p *Processors) Use(tx *store.Tx, name string, version int64) error {
	head, err := p.withVersion(name, version)
	if err == nil && head.Current != version {
		head.use(version)
		p.heads.put(tx, name, &head)
	}
	return err
}

// Delete removes a processor with all its versions.
func (p *Processors) Delete(tx *store.Tx, name string) error {
	if _, err := p.Get(name); err != nil {
		return err
	}
	p.heads.remove(tx, name)
	for _, version := range slices.Backward(slices.Clone(p.Versions(name))) {
		p.versions.remove(tx, versionID(name, version))
	}
	return nil
}

// DeleteVersion removes a version that is not current. Its number is not used again.
func (p *Processors) DeleteVersion(tx *store.Tx, name string, version int64) error {
	head, err := p.withVersion(name, version)
	switch {
	case err != nil:
		return err
	case head.Current == version:
		return fmt.Errorf("version %d of '%s' is current: PROCESSOR.USE another, or delete the whole processor", version, name)
	}
	p.versions.remove(tx, versionID(name, version))
	return nil
}

// withVersion returns a copy of a processor that has this version.
func (p *Processors) withVersion(name string, version int64) (Processor, error) {
	if _, err := p.Find([]byte(versionID(name, version))); err != nil {
		return Processor{}, err
	}
	head, err := p.Get(name)
	if err != nil {
		return Processor{}, err
	}
	return *head, nil
}

// Get looks up a processor.
func (p *Processors) Get(name string) (*Processor, error) {
	if head := p.heads.items[name]; head != nil {
		return head, nil
	}
	return nil, fmt.Errorf("no such processor '%.128s': deploy it with PROCESSOR.DEPLOY", name)
}

// All lists the processors by name.
func (p *Processors) All() []*Processor { return p.heads.sorted() }

// Find looks up name@version, or the current version of a plain name.
// The result may still be run after it has been replaced or deleted.
func (p *Processors) Find(reference []byte) (*Version, error) {
	var v *Version
	if bytes.IndexByte(reference, '@') >= 0 {
		v = p.versions.items[string(reference)]
	} else if head := p.heads.items[string(reference)]; head != nil {
		v = p.versions.items[head.currentID]
	}
	if v != nil {
		return v, nil
	}
	name, version, pinned := strings.Cut(string(reference), "@")
	if _, err := p.Get(name); err != nil {
		return nil, err
	} else if pinned {
		return nil, fmt.Errorf("processor '%s' has no version '%.32s'", name, version)
	}
	return nil, fmt.Errorf("processor '%s' has only staged versions: choose one with PROCESSOR.USE", name)
}

// Bytes is the memory that the processors hold.
func (p *Processors) Bytes() int64 { return p.heads.bytes.Load() + p.versions.bytes.Load() }
