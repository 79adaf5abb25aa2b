package catalog_test

import (
	"slices"
	"strconv"
	"strings"

	"gridis/command/commandtest"
	"gridis/resp"
)

// unspecified reports whether Redis's answer would depend on how it happens to have stored the data, or be wrong.
func unspecified(c *commandtest.Conn, r request) bool {
	has := func(word string) bool { return slices.Contains(r.words, word) }
	keys := r.keys()
	switch {
	case len(keys) == 0:
		return false
	case strings.HasPrefix(r.Spec.Name, "Z") && (strings.Contains(r.Spec.Name, "LEX") || has("BYLEX")):
		return hasUnequalScores(c, keys[len(keys)-1])
	case has("CLAIM") || has("IDMP") || has("IDMPAUTO") || r.Spec.Name == "XIDMPRECORD": // what follows depends on the clock
		return true
	case r.Spec.Name == "COPY": // which Redis refuses
		return string(c.Do("TYPE", keys[0]).Text) == "vectorset"
	case r.Spec.Name == "VADD" && r.spoiled: // Redis takes vectors that are not finite, and counts empty attributes
		return has("inf") || has("") && has("SETATTR")
	case r.Spec.Name == "VRANDMEMBER": // Redis crashes
		return has("-9223372036854775808")
	case r.Spec.Name == "VSIM":
		return r.spoiled && has("inf") || hasTies(c, r)
	case r.Spec.Name == "LSET": // in a packed list, Redis keeps only 32 bits of the index
		index, _ := strconv.ParseInt(r.words[2], 10, 64)
		return index != int64(int32(index))
	case r.Spec.Name == "BITFIELD": // Redis's own arithmetic overflows, and saturates at the wrong end
		return has("SAT") && has("SET") && slices.ContainsFunc(r.words, func(word string) bool {
			n, _ := strconv.ParseInt(word, 10, 64)
			return n < -1<<62
		})
	case strings.HasPrefix(r.Spec.Name, "SORT") && len(keys) == 1 && has("BY"):
		by := r.words[min(slices.Index(r.words, "BY")+1, len(r.words)-1)]
		return !strings.Contains(by, "*") && string(c.Do("TYPE", keys[0]).Text) == "set"
	}
	return false
}

// isUnsortedSearch reports whether the order of the reply is that of the cells searched.
func isUnsortedSearch(r request) bool {
	sorts := func(word string) bool { return word == "ASC" || word == "DESC" || word == "COUNT" }
	return r.Spec != nil && (r.Spec.Name == "GEOSEARCH" || strings.HasPrefix(r.Spec.Name, "GEORADIUS")) && !slices.ContainsFunc(r.words, sorts)
}

func hasUnequalScores(c *commandtest.Conn, key string) bool {
	var scores []string
	for _, rank := range []string{"0", "-1"} {
		for _, member := range c.Do("ZRANGE", key, rank, rank).Items {
			scores = append(scores, string(c.Do("ZSCORE", key, string(member.Text)).Text))
		}
	}
	return len(slices.Compact(scores)) > 1
}

// hasTies reports whether two elements are equally similar to a VSIM's vector.
func hasTies(c *commandtest.Conn, r request) bool {
	scores := numbersIn(c.Do(append(slices.Clone(r.words), "WITHSCORES", "COUNT", "1000")...))
	return len(slices.Compact(slices.Sorted(slices.Values(scores)))) < len(scores)
}

func numbersIn(v resp.Value) (numbers []float64) {
	if f, isNumber := resp.ParseFloat(v.Text); isNumber && len(v.Items) == 0 && !v.IsNull() {
		numbers = append(numbers, f)
	}
	for _, item := range v.Items {
		numbers = append(numbers, numbersIn(item)...)
	}
	return numbers
}
