package stream

import (
	"bytes"
	"math"
	"strconv"

	"gridis/resp"
	"gridis/store/stream"
)

const (
	errID       resp.Error = "ERR Invalid stream ID specified as stream command argument"
	errStartID  resp.Error = "ERR invalid start ID for the interval"
	errEndID    resp.Error = "ERR invalid end ID for the interval"
	maxIDLength            = 127
)

// parseID reads a time and a sequence, or a time alone, whose sequence is 0.
func parseID(arg []byte) (stream.ID, error) { return parsePartialID(arg, 0) }

func parsePartialID(arg []byte, defaultSequence uint64) (stream.ID, error) {
	if len(arg) > maxIDLength {
		return stream.ID{}, errID
	}
	time, sequence, whole := bytes.Cut(arg, []byte("-"))
	id := stream.ID{Sequence: defaultSequence}
	var ok bool
	if id.Time, ok = parseNumber(time); ok && whole {
		id.Sequence, ok = parseNumber(sequence)
	}
	if !ok {
		return stream.ID{}, errID
	}
	return id, nil
}

// parseNumber is as lenient as Redis is in an ID: spaces, a plus and zeros may lead.
func parseNumber(text []byte) (uint64, bool) {
	text = bytes.TrimPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("+"))
	n, err := strconv.ParseUint(string(text), 10, 64)
	return n, err == nil
}

// appendIDs parses them all, so that a bad one is refused before anything changes.
func appendIDs(ids []stream.ID, args [][]byte) ([]stream.ID, error) {
	for _, arg := range args {
		id, err := parseID(arg)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// fewIDs is how many a handler makes room for on its stack.
const fewIDs = 8

// parseBound also reads - and +, the two ends of any stream.
func parseBound(arg []byte, defaultSequence uint64) (stream.ID, error) {
	switch string(arg) {
	case "-":
		return stream.ID{}, nil
	case "+":
		return stream.MaxID, nil
	}
	return parsePartialID(arg, defaultSequence)
}

// parseStart gives the first ID of an interval. A leading ( leaves out the one named.
func parseStart(arg []byte) (stream.ID, error) {
	return parseEdge(arg, 0, stream.ID.Next, errStartID)
}

// parseInterval gives the first ID and the last.
func parseInterval(start, end []byte) (low, high stream.ID, err error) {
	if low, err = parseStart(start); err == nil {
		high, err = parseEdge(end, math.MaxUint64, stream.ID.Previous, errEndID)
	}
	return low, high, err
}

func parseEdge(arg []byte, defaultSequence uint64, inward func(stream.ID) (stream.ID, bool), noRoom error) (stream.ID, error) {
	named, exclusive := bytes.CutPrefix(arg, []byte("("))
	if !exclusive {
		return parseBound(arg, defaultSequence)
	}
	id, err := parsePartialID(named, defaultSequence)
	if err != nil {
		return id, err
	}
	if id, ok := inward(id); ok {
		return id, nil
	}
	return id, noRoom
}
