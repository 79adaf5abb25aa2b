package pipeline

import "gridis/query/expression"

// Apply sets a property of each row.
type Apply struct {
	Expression *expression.Expression
	As         string
}

func (a *Apply) compile(p *Plan) (stage, error) {
	f, err := p.bind(a.Expression)
	slot := p.define(a.As, Given)
	return func(r *run, in rows) rows {
		return func(yield func([]Value) bool) {
			for row := range in {
				row[slot] = r.evaluate(f, row)
				size := row[slot].Size()
				r.hold(size)
				if r.err != nil || !yield(row) {
					return
				}
				r.release(size)
			}
		}
	}, err
}

// Filter drops the rows for which an expression is false.
type Filter struct{ Expression *expression.Expression }

func (filter *Filter) compile(p *Plan) (stage, error) {
	f, err := p.bind(filter.Expression)
	p.selected = true
	return func(r *run, in rows) rows {
		return func(yield func([]Value) bool) {
			for row := range in {
				switch passes := r.evaluate(f, row).True(); {
				case r.err != nil:
					return
				case !passes:
					r.total--
				case !yield(row):
					return
				}
			}
		}
	}, err
}

// formula is an expression with the slots of its properties.
type formula struct {
	expression *expression.Expression
	slots      []int
}

func (p *Plan) bind(e *expression.Expression) (formula, error) {
	slots, err := p.resolveAll(e.Names(), false)
	return formula{e, slots}, err
}

func (p *Plan) resolveAll(names []string, loadsFields bool) ([]int, error) {
	slots := make([]int, len(names))
	for i, name := range names {
		var err error
		if slots[i], err = p.resolve(name, loadsFields); err != nil {
			return nil, err
		}
	}
	return slots, nil
}

func (r *run) evaluate(f formula, row []Value) Value {
	r.operands = r.operands[:0]
	for _, slot := range f.slots {
		r.operands = append(r.operands, row[slot])
	}
	v, err := r.evaluator.Eval(f.expression, r.operands)
	r.fail(err)
	tokens, textBytes := r.evaluator.Cost()
	r.work(1 + tokens/4 + textBytes/bytesPerStep)
	return v
}
