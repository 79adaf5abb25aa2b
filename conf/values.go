package conf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type text struct{ target *string }

func (v text) String() string { return *v.target }

func (v text) Set(s string) error {
	*v.target = s
	return nil
}

type yesNo struct{ target *bool }

func (v yesNo) String() string {
	if *v.target {
		return "yes"
	}
	return "no"
}

func (v yesNo) Set(s string) error {
	if s = strings.ToLower(s); s != "yes" && s != "no" {
		return errors.New("argument must be 'yes' or 'no'")
	}
	*v.target = s == "yes"
	return nil
}

// oneOf is one of a few words, in any letter case.
type oneOf struct {
	target *string
	words  string
}

func (v oneOf) String() string { return *v.target }

func (v oneOf) Set(s string) error {
	words := strings.Fields(v.words)
	if s = strings.ToLower(s); !slices.Contains(words, s) {
		return errors.New("argument(s) must be one of the following: " + strings.Join(words, ", "))
	}
	*v.target = s
	return nil
}

type integer struct {
	target    *int
	low, high int
}

func (v integer) String() string { return strconv.Itoa(*v.target) }

func (v integer) Set(s string) error {
	n, err := strconv.Atoi(s)
	if err != nil {
		return errors.New("argument couldn't be parsed into an integer")
	}
	return v.store(n)
}

func (v integer) store(n int) error {
	if n < v.low || n > v.high {
		return fmt.Errorf("argument must be between %d and %d inclusive", v.low, v.high)
	}
	*v.target = n
	return nil
}

type size integer

func (v size) String() string { return integer(v).String() }

func (v size) Set(s string) error {
	n, err := ParseSize(s)
	if err != nil {
		return err
	}
	return integer(v).store(n)
}

var unitBytes = map[string]int{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

// ParseSize reads a number of bytes in Redis's units: 1k is 1000, and 1kb is 1024.
func ParseSize(s string) (int, error) {
	unit := strings.TrimLeft(s, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(s, unit))
	scale, known := unitBytes[strings.ToLower(unit)]
	if err != nil || !known || n > math.MaxInt/scale {
		return 0, errors.New("argument must be a memory value")
	}
	return n * scale, nil
}

// eventClasses keeps the letters of notify-keyspace-events in Redis's order.
type eventClasses text

const commonEventClasses = "g$lshzxetda"

func (v eventClasses) String() string {
	return strings.Replace(*v.target, commonEventClasses, "A", 1)
}

func (v eventClasses) Set(s string) error {
	const order = commonEventClasses + "nocKEmSTIV"
	s = strings.ReplaceAll(s, "A", commonEventClasses)
	if strings.Trim(s, order) != "" {
		return errors.New("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.") //nolint:staticcheck // Redis's words
	}
	*v.target = strings.Map(func(letter rune) rune {
		if strings.ContainsRune(s, letter) {
			return letter
		}
		return -1
	}, order)
	return nil
}
