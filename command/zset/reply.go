package zset

import (
	"gridis/resp"
	"gridis/store/zset"
)

// listing is a reply that lists members, alone or paired with their scores.
type listing struct {
	reply      *resp.Writer
	withScores bool
}

func (l listing) begin(n int) {
	if l.withScores {
		l.reply.Pairs(n)
	} else {
		l.reply.Array(n)
	}
}

func (l listing) write(e zset.Element) {
	if l.withScores {
		l.reply.Pair()
		writeElement(l.reply, e)
	} else {
		l.reply.Bulk(e.Member)
	}
}

func (l listing) writeRanks(z *zset.SortedSet, ranks zset.Span, order zset.Order) {
	l.begin(ranks.Len())
	for e := range z.Range(ranks, order) {
		l.write(e)
	}
}

// writeElement writes two replies.
func writeElement(w *resp.Writer, e zset.Element) {
	w.Bulk(e.Member)
	w.Double(e.Score)
}
