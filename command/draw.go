package command

import (
	"fmt"
	"math"

	"gridis/store/sample"
)

// maxRepeats bounds a reply that the size of its collection does not.
const maxRepeats = 10_000_000

// DrawCount parses the count of SRANDMEMBER and its relatives, which is negative to allow repeats.
func DrawCount(arg []byte) (int64, error) { return IntIn(arg, -math.MaxInt64, math.MaxInt64, nil) }

// Draw is the reply to such a count.
type Draw[T any] struct {
	From  sample.Population[T]
	Name  func(T) []byte // tells elements apart
	Begin func(n int)    // starts the reply
	Write func(T)
}

// Reply writes the elements, unless there would be absurdly many repeats.
func (d Draw[T]) Reply(c *Call, count int64) error {
	if size := int64(d.From.Len()); count >= 0 || size == 0 {
		n := int(max(min(count, size), 0))
		d.Begin(n)
		if n > 0 {
			for element := range sample.Distinct(d.From, n, d.Name, c.Tx.Borrow) {
				d.Write(element)
				c.Tx.Work(1)
			}
		}
		return nil
	}
	if count < -maxRepeats {
		return fmt.Errorf("value is out of range, at most %d elements can be drawn with repeats", maxRepeats)
	}
	d.Begin(int(-count))
	for element := range sample.Repeated(d.From, int(-count)) {
		d.Write(element)
		c.Tx.Work(1)
	}
	return nil
}
