package aggregate

import (
	"math"
	"math/big"
	"strconv"

	"gridis/query/value"
	"gridis/resp"
)

// exactBits is enough to add any float64s without rounding.
const exactBits = 2200

// sum rounds only at the end, so the order of its terms, which depends on the plan, does not show.
type sum struct {
	terms    int
	small    int64
	rest     *big.Float // what small cannot hold
	infinite float64
}

func (s *sum) add(n value.Number) {
	s.terms++
	if whole, ok := n.Int(); ok {
		s.addInt(whole)
	} else if nearest, rest := n.Parts(); math.IsInf(nearest, 0) {
		s.infinite += nearest
	} else {
		s.addBig(big.NewFloat(nearest))
		s.addInt(rest)
	}
}

func (s *sum) merge(other *sum) {
	s.terms += other.terms
	s.infinite += other.infinite
	if s.addInt(other.small); other.rest != nil {
		s.addBig(other.rest)
	}
}

func (s *sum) addInt(n int64) {
	if total := s.small + n; (total > s.small) == (n > 0) {
		s.small = total
	} else {
		s.addBig(new(big.Float).SetInt64(n))
	}
}

func (s *sum) addBig(n *big.Float) {
	if s.rest == nil {
		s.rest = new(big.Float).SetPrec(exactBits)
	}
	s.rest.Add(s.rest, n)
}

// over writes the sum divided by n: in full if that is a whole number of up to 96 bits.
func (s *sum) over(n int) []byte {
	if s.infinite != 0 {
		return resp.AppendFloat(nil, s.infinite)
	}
	if s.rest == nil && s.small%int64(n) == 0 {
		return strconv.AppendInt(nil, s.small/int64(n), 10)
	}
	total := new(big.Float).SetPrec(exactBits).SetInt64(s.small)
	if s.rest != nil {
		total.Add(total, s.rest)
	}
	if total.Quo(total, big.NewFloat(float64(n))); total.IsInt() && total.MantExp(nil) <= 96 {
		return total.Append(nil, 'f', 0)
	}
	rounded, _ := total.Float64()
	return resp.AppendFloat(nil, rounded)
}
