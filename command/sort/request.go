package sort

import (
	"gridis/command"
	"gridis/store"
)

type request struct {
	source, destination []byte
	storing             bool
	by                  pattern
	gets                []pattern
	offset, count       int64 // a negative count is no limit
	unsorted            bool
	descending, alpha   bool
}

func readRequest(args [][]byte, mayStore bool) (request, error) {
	r := request{source: args[0], by: pattern{itself: true}, count: -1}
	o := command.ReadOptions(args[1:])
	for o.More() {
		switch {
		case o.Accept("ASC"):
			r.descending = false
		case o.Accept("DESC"):
			r.descending = true
		case o.Accept("ALPHA"):
			r.alpha = true
		case o.AcceptBefore("LIMIT", 2):
			r.offset, r.count = o.Int(), o.Int()
		case o.Accept("BY"):
			r.by = parsePattern("BY", o.Next())
			r.unsorted = r.unsorted || !r.by.namesKeys
		case o.Accept("GET"):
			r.gets = append(r.gets, parsePattern("GET", o.Next()))
		case mayStore && o.Accept("STORE"):
			r.destination, r.storing = o.Next(), true
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	return r, o.Err()
}

// findDestination finds the key after the last STORE. It skips what readRequest takes as the values of options.
func findDestination(args [][]byte) (first, end int) {
	for i := 1; i < len(args)-1; i++ {
		switch {
		case command.Is(args[i], "LIMIT"):
			i += 2
		case command.Is(args[i], "BY"), command.Is(args[i], "GET"):
			i++
		case command.Is(args[i], "STORE"):
			i++
			first, end = i, i+1
		}
	}
	return first, end
}

// shards holds every key that the request may reach.
func (r *request) shards() store.Shards {
	shards := store.ShardOf(r.source) | r.by.shards()
	if r.storing {
		shards |= store.ShardOf(r.destination)
	}
	for i := range r.gets {
		shards |= r.gets[i].shards()
	}
	return shards
}

// window applies LIMIT to a length.
func (r *request) window(length int) (start, end int) {
	start = int(min(max(r.offset, 0), int64(length)))
	if r.count < 0 {
		return start, length
	}
	return start, start + int(min(r.count, int64(length-start)))
}
