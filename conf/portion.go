package conf

import (
	"errors"
	"strconv"
	"strings"
)

// Portion is a size, or a percentage of another.
type Portion struct{ bytes, percent int }

// Of is the size, given the one that a percentage is of.
func (p *Portion) Of(whole int) int { return p.bytes + whole/100*p.percent }

func (p *Portion) String() string {
	if p.percent != 0 {
		return strconv.Itoa(p.percent) + "%"
	}
	return strconv.Itoa(p.bytes)
}

// Set implements Value.
func (p *Portion) Set(s string) (err error) {
	var parsed Portion
	if digits, isPercentage := strings.CutSuffix(s, "%"); isPercentage {
		err = integer{&parsed.percent, 0, 100}.Set(digits)
	} else {
		parsed.bytes, err = ParseSize(s)
	}
	if err != nil {
		return errors.New("argument must be a memory value, or a percentage from 0% to 100%")
	}
	*p = parsed
	return nil
}
