package aggregate

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"gridis/query/value"
	"gridis/resp"
)

// The digits of a term that count, on each side of the point. They cover every float64, and bound the size of a sum whatever is stored.
const maxWholeDigits, maxPlaces = 309, 400

// sum adds decimal text exactly, so money comes out right, and the order of its terms, which depends on the plan, does not show.
type sum struct {
	terms    int
	small    int64
	rest     *big.Int // what small cannot hold, in units of its last decimal place
	places   int
	infinite float64
}

// add passes over text that is not a number.
func (s *sum) add(text []byte) {
	n, isNumber := value.ParseNumber(text)
	if !isNumber {
		return
	}
	s.terms++
	whole, fits := n.Int()
	switch nearest, _ := n.Parts(); {
	case math.IsInf(nearest, 0):
		s.infinite += nearest
	case nearest == 0:
	case fits && !bytes.ContainsAny(text, ".eE") && len(text) < 19:
		s.addInt(whole)
	default:
		if units, places := parseDecimal(text); units != nil {
			s.addDecimal(units, places)
		} else {
			s.infinite += math.Copysign(math.Inf(1), nearest)
		}
	}
}

// parseDecimal reads a JSON number as units / 10^places. One that is too large has nil units.
func parseDecimal(text []byte) (units *big.Int, places int) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(string(text[at+1:]), 10, 31) // it gives the nearest that fits
		text, places = text[:at], -int(exponent)
	}
	integer, fraction, _ := bytes.Cut(text, []byte("."))
	digits := bytes.TrimLeft(append(append(make([]byte, 0, 32), integer...), fraction...), "0")
	places += len(fraction)
	if len(digits)-places > maxWholeDigits {
		return nil, 0
	}
	if excess := places - maxPlaces; excess > 0 {
		digits, places = digits[:max(len(digits)-excess, 0)], maxPlaces
	}
	units = new(big.Int)
	if len(digits) > 0 {
		units.SetString(string(digits), 10)
	}
	if negative {
		units.Neg(units)
	}
	return units, places
}

func (s *sum) merge(other *sum) {
	s.terms += other.terms
	s.infinite += other.infinite
	s.addInt(other.small)
	if other.rest != nil {
		s.addDecimal(other.rest, other.places)
	}
}

func (s *sum) addInt(n int64) {
	if total := s.small + n; (total > s.small) == (n > 0) {
		s.small = total
	} else {
		s.addDecimal(big.NewInt(n), 0)
	}
}

func (s *sum) addDecimal(units *big.Int, places int) {
	if s.rest == nil {
		s.rest = new(big.Int)
	}
	if places > s.places {
		s.rest, s.places = shifted(s.rest, places-s.places), places
	} else if places < s.places {
		units = shifted(units, s.places-places)
	}
	s.rest.Add(s.rest, units)
}

// shifted is n times 10^digits.
func shifted(n *big.Int, digits int) *big.Int {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	return power.Mul(power, n)
}

// over writes the sum divided by n: exactly if its digits come to an end, and otherwise as the nearest float64.
func (s *sum) over(n int) []byte {
	if s.infinite != 0 {
		return resp.AppendFloat(nil, s.infinite)
	}
	if s.rest == nil && s.small%int64(n) == 0 {
		return strconv.AppendInt(nil, s.small/int64(n), 10)
	}
	units := shifted(big.NewInt(s.small), s.places)
	if s.rest != nil {
		units.Add(units, s.rest)
	}
	quotient := new(big.Rat).SetFrac(units, shifted(big.NewInt(int64(n)), s.places))
	nearest, _ := quotient.Float64()
	rounded := resp.AppendFloat(nil, nearest)
	places, ends := quotient.FloatPrec()
	if !ends {
		return rounded
	}
	// A very large or small number keeps its exponent, unless that would lose digits.
	const longestPlain = 30
	plain := quotient.FloatString(places)
	if short, ok := new(big.Rat).SetString(string(rounded)); len(plain) > longestPlain && ok && short.Cmp(quotient) == 0 {
		return rounded
	}
	return []byte(plain)
}
