package command

// Range turns two inclusive indexes, which count from the end if negative, into
// the bounds of a slice of length elements.
func Range(first, last int64, length int) (start, end int) {
	n := int64(length)
	if first < 0 {
		first = max(first+n, 0)
	}
	if last < 0 {
		last += n
	}
	if first > last || first >= n {
		return 0, 0
	}
	return int(first), int(min(last, n-1)) + 1
}

// StringRange is Range for the bytes or bits of a string, where an end before the start means the first.
func StringRange(first, last, length int64) (start, end int64) {
	if length == 0 || last < first && first < 0 {
		return 0, 0
	}
	if last < 0 {
		last = max(last+length, 0)
	}
	from, to := Range(first, last, int(length))
	return int64(from), int64(to)
}
