package list

import (
	"bytes"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store/list"
)

func length(c *command.Call) error {
	l, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(l.Len())
	return nil
}

func at(c *command.Call) error {
	l, err := open(c)
	if err != nil || !l.Exists() {
		c.Reply.Null()
		return err
	}
	index, err := parseIndex(c.Args[1], l.Len())
	if err != nil || index < 0 {
		c.Reply.Null()
		return err
	}
	c.Reply.Bulk(l.At(index))
	return nil
}

func between(c *command.Call) error {
	l, start, end, err := openRange(c)
	if err != nil {
		return err
	}
	replyRange(c, &l, start, end, list.Head)
	return nil
}

func replyRange(c *command.Call, l *list.List, start, end int, from list.End) {
	c.Reply.Array(end - start)
	for _, element := range l.Range(start, end, from) {
		c.Reply.Bulk(element)
	}
}

// search is the options of LPOS.
type search struct {
	from            list.End
	rank            int
	count, examined int // 0 is no limit
	many            bool
}

func parseSearch(args [][]byte) (search, error) {
	const errZeroRank resp.Error = "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
		"or use negative to start from the end of the list"
	s, o := search{rank: 1, count: 1}, command.ReadOptions(args)
	for o.More() {
		switch {
		case o.Accept("RANK"):
			if s.rank, s.from = fromEnd(o.IntIn(-math.MaxInt64, math.MaxInt64, nil)); s.rank == 0 {
				o.Fail(errZeroRank)
			}
		case o.Accept("COUNT"):
			s.count, s.many = int(o.IntIn(0, math.MaxInt64, resp.Error("ERR COUNT can't be negative"))), true
		case o.Accept("MAXLEN"):
			s.examined = int(o.IntIn(0, math.MaxInt64, resp.Error("ERR MAXLEN can't be negative")))
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	return s, o.Err()
}

func find(c *command.Call) error {
	s, err := parseSearch(c.Args[2:])
	if err != nil {
		return err
	}
	l, err := open(c)
	if err != nil {
		return err
	}
	start, end := s.from.Span(atMost(s.examined, l.Len()), l.Len())
	offset, found := c.Reply.Mark(), 0
	for index, element := range l.Range(start, end, s.from) {
		if !bytes.Equal(element, c.Args[1]) {
			continue
		}
		if s.rank--; s.rank <= 0 {
			c.Reply.Int(index)
			if found++; found == s.count {
				break
			}
		}
	}
	if s.many {
		c.Reply.Insert(offset, (*resp.Writer).Array, found)
	} else if found == 0 {
		c.Reply.Null()
	}
	return nil
}

// atMost applies a limit for which 0 means none.
func atMost(limit, length int) int {
	if limit == 0 {
		return length
	}
	return min(limit, length)
}
