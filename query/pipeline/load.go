package pipeline

import "errors"

// Load makes properties of what the documents hold.
type Load struct {
	Everything bool
	Fields     []Alias
}

// Alias is a field to load, and the property that it becomes.
type Alias struct{ Field, As string }

func (l *Load) compile(p *Plan) (stage, error) {
	if p.grouped {
		return nil, errors.New("LOAD cannot come after GROUPBY")
	}
	if len(l.Fields) > MaxProperties {
		return nil, errTooManyProperties
	}
	for _, f := range l.Fields {
		if at := p.find(f.As); at < 0 || p.properties[at].form == Sorted {
			p.load(f.As, Input{Shown, f.Field})
		}
	}
	if l.Everything && p.everything < 0 {
		p.everything = p.newSlot()
		p.Inputs, p.inputSlots = append(p.Inputs, Input{Form: Everything}), append(p.inputSlots, p.everything)
	}
	return nil, nil
}
