// Package glob matches Redis's patterns: *, ?, [a-z], [^abc] and \ to escape.
package glob

// Match reports whether pattern matches all of text. Only the latest star is
// ever retried, so the time is at most the product of the lengths, however many
// stars there are.
func Match[P, T string | []byte](pattern P, text T) bool {
	p, t := 0, 0
	afterStar, retry := -1, 0
	for t < len(text) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			if p == len(pattern) {
				return true
			}
			afterStar, retry = p, t
			continue
		}
		if p < len(pattern) {
			if next, ok := matchOne(pattern, p, text[t]); ok {
				p, t = next, t+1
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		retry++
		p, t = afterStar, retry
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchOne tests b against the item at pattern[p], and returns where the next item starts.
func matchOne[P string | []byte](pattern P, p int, b byte) (next int, ok bool) {
	switch {
	case pattern[p] == '?':
		return p + 1, true
	case pattern[p] == '[':
		return matchClass(pattern, p+1, b)
	case pattern[p] == '\\' && p+1 < len(pattern):
		p++
	}
	return p + 1, pattern[p] == b
}

// matchClass takes a class that is never closed to run to the end of the pattern.
func matchClass[P string | []byte](pattern P, p int, b byte) (next int, ok bool) {
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	for ; p < len(pattern) && pattern[p] != ']'; p++ {
		low, high := pattern[p], pattern[p]
		if low == '\\' && p+1 < len(pattern) {
			p++
			low, high = pattern[p], pattern[p]
		} else if p+2 < len(pattern) && pattern[p+1] == '-' {
			p += 2
			low, high = min(low, pattern[p]), max(low, pattern[p])
		}
		ok = ok || low <= b && b <= high
	}
	return min(p+1, len(pattern)), ok != negated
}
