package geo

import (
	"cmp"
	"slices"

	"gridis/command"
	"gridis/internal/globe"
	"gridis/store"
	"gridis/store/zset"
)

type match struct {
	zset.Element
	metres float64 // from the centre
	order  int     // of being found, which settles ties
}

func search(f form) func(*command.Call) error {
	return func(c *command.Call) error {
		c.Tx.CountLookups()
		q := query{form: f}
		if err := q.read(c); err != nil {
			return err
		}
		matches := q.arrange(c, q.find())
		if q.storing {
			q.store(c, matches)
		} else {
			q.reply(c, matches)
		}
		return nil
	}
}

func (q *query) find() (matches []match) {
	z := &q.source
	for _, scores := range q.area.Cover() {
		ranks := zset.Span{Start: z.CountScoresBelow(scores.Low, false), End: z.CountScoresBelow(scores.High, false)}
		for e := range z.Range(ranks, zset.Ascending) {
			if metres, inside := q.area.Holds(globe.At(e.Score)); inside {
				matches = store.Append(z.Tx(), matches, match{e, metres, len(matches)})
			}
			if q.anyWillDo && int64(len(matches)) == q.count {
				return matches
			}
		}
	}
	return matches
}

// arrange applies the direction and the count, which without ANY means the nearest.
func (q *query) arrange(c *command.Call, matches []match) []match {
	direction := q.direction
	if direction == 0 && q.count > 0 && !q.anyWillDo {
		direction = 1
	}
	if direction != 0 {
		slices.SortFunc(matches, func(a, b match) int {
			c.Tx.Work(1)
			return cmp.Or(direction*cmp.Compare(a.metres, b.metres), a.order-b.order)
		})
	}
	if q.count > 0 {
		return matches[:min(q.count, int64(len(matches)))]
	}
	return matches
}

func (q *query) store(c *command.Call, matches []match) {
	elements := store.Grow(c.Tx, []zset.Element(nil), len(matches))[:len(matches)]
	for i, m := range matches {
		elements[i] = m.Element
		if q.storeDistance {
			elements[i].Score = m.metres / float64(q.unit)
		}
	}
	zset.Replace(c.Tx, q.destination, elements)
	c.Reply.Int(len(elements))
}

func (q *query) reply(c *command.Call, matches []match) {
	c.Reply.Array(len(matches))
	details := q.details()
	for _, m := range matches {
		if details > 0 {
			c.Reply.Array(1 + details)
		}
		c.Reply.Bulk(m.Member)
		if q.withDistance {
			replyDistance(c, m.metres, q.unit)
		}
		if q.withScore {
			c.Reply.Int64(int64(m.Score))
		}
		if q.withPoint {
			replyPoint(c, globe.At(m.Score))
		}
		c.Tx.Work(1)
	}
}

// details counts what is listed beside each member.
func (q *query) details() (n int) {
	for _, wanted := range [...]bool{q.withDistance, q.withScore, q.withPoint} {
		if wanted {
			n++
		}
	}
	return n
}
