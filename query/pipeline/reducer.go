package pipeline

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// maxSample is the largest RANDOM_SAMPLE, as in Redis.
const maxSample = 1000

// Reducer is a function of a group's rows.
type Reducer struct {
	// As names its result. NewReducer sets it to the name that Redis would make up.
	As string

	properties []string // that it reads
	start      func() accumulator
}

// accumulator is a Reducer's state for one group.
type accumulator interface {
	// add is given the slots of the reducer's properties.
	add(r *run, row []Value, slots []int)
	result(r *run) Value
}

// ofOneProperty has the reducers that take nothing else.
var ofOneProperty = map[string]func() accumulator{
	"SUM":               func() accumulator { return &sum{} },
	"AVG":               func() accumulator { return &sum{averages: true} },
	"MIN":               func() accumulator { return &extreme{math.Inf(1), math.Min} },
	"MAX":               func() accumulator { return &extreme{math.Inf(-1), math.Max} },
	"STDDEV":            func() accumulator { return &deviation{} },
	"COUNT_DISTINCT":    func() accumulator { return &distinctCount{} },
	"COUNT_DISTINCTISH": func() accumulator { return &distinctCount{} },
	"TOLIST":            func() accumulator { return &distinctList{} },
}

// NewReducer reads a REDUCE: the function's name, and its arguments.
func NewReducer(name string, args []string) (Reducer, error) {
	bare := make([]string, len(args))
	for i, arg := range args {
		bare[i] = strings.TrimPrefix(arg, "@")
	}
	r := Reducer{As: strings.ToLower("__generated_alias" + name + strings.Join(bare, ",")), properties: bare[:min(1, len(bare))]}
	var err error
	switch name = strings.ToUpper(name); name {
	case "COUNT":
		r.start = func() accumulator { return new(count) }
		if len(args) != 0 {
			err = errors.New("COUNT takes no arguments")
		}
	case "QUANTILE":
		err = r.readQuantile(args)
	case "RANDOM_SAMPLE":
		err = r.readSample(args)
	case "FIRST_VALUE":
		err = r.readFirstValue(bare)
	case "COLLECT", "HLL", "HLL_SUM":
		err = fmt.Errorf("the reducer %s is not supported", name)
	default:
		r.start = ofOneProperty[name]
		if r.start == nil {
			err = fmt.Errorf("No such reducer: %.64s", name) //nolint:staticcheck // Redis's words
		} else if len(args) != 1 {
			err = fmt.Errorf("%s takes one property", name)
		}
	}
	return r, err
}

// readQuantile ignores a third argument, which is the resolution of Redis's estimate.
func (r *Reducer) readQuantile(args []string) error {
	if len(args) == 2 || len(args) == 3 {
		if fraction, err := strconv.ParseFloat(args[1], 64); err == nil && fraction >= 0 && fraction <= 1 {
			r.start = func() accumulator { return &quantile{fraction: fraction} }
			return nil
		}
	}
	return errors.New("QUANTILE takes a property and a number from 0 to 1")
}

func (r *Reducer) readSample(args []string) error {
	if len(args) == 2 {
		if size, err := strconv.Atoi(args[1]); err == nil && size >= 0 && size <= maxSample {
			r.start = func() accumulator { return &sample{size: size} }
			return nil
		}
	}
	return fmt.Errorf("RANDOM_SAMPLE takes a property and a size of up to %d", maxSample)
}

func (r *Reducer) readFirstValue(args []string) error {
	descending := len(args) == 4 && strings.EqualFold(args[3], "DESC")
	if descending || len(args) == 4 && strings.EqualFold(args[3], "ASC") {
		args = args[:3]
	}
	switch {
	case len(args) == 3 && strings.EqualFold(args[1], "BY"):
		r.properties = []string{args[0], args[2]}
	case len(args) != 1:
		return errors.New("FIRST_VALUE takes: property [BY property [ASC|DESC]]")
	}
	r.start = func() accumulator { return &first{descending: descending} }
	return nil
}
