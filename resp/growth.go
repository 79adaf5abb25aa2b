package resp

// This file is how a Writer's buffer grows.

// Owner accounts for a Writer's memory. It is asked only about buffers larger than SmallBytes.
type Owner interface {
	// Spill may send on the bytes of a full buffer and empty it, and reports whether it has.
	Spill(w *Writer) bool
	// Grow comes before the buffer is replaced by one of so many bytes. It may panic, or call Lose.
	Grow(w *Writer, capacity int)
}

const (
	// SmallBytes is the largest buffer that a Writer takes without asking.
	SmallBytes = 16 << 10
	// A buffer is not spilled until it is this large.
	spillBytes = 256 << 10
	// framingBytes is enough for any number, or for what surrounds a string.
	framingBytes = 32
)

// withRoom returns the buffer, with room for a reply of so many bytes of text.
func (w *Writer) withRoom(bytes int) []byte {
	if cap(w.buffer)-len(w.buffer) < bytes+framingBytes {
		w.makeRoom(bytes)
	}
	return w.buffer
}

func (w *Writer) makeRoom(bytes int) {
	if !w.spill() || cap(w.buffer)-len(w.buffer) < bytes+framingBytes {
		w.grow(bytes)
	}
}

// writeLong writes text that does not fit. If the buffer can be spilled, it never holds all of it.
func writeLong[Text string | []byte](w *Writer, text Text) {
	for len(text)+framingBytes > cap(w.buffer)-len(w.buffer) {
		switch {
		case w.spill():
			n := min(len(text), max(cap(w.buffer)-len(w.buffer)-framingBytes, 0))
			w.buffer, text = append(w.buffer, text[:n]...), text[n:]
		case cap(w.buffer) < spillBytes:
			w.grow(min(len(text), spillBytes))
		default:
			w.grow(len(text))
		}
	}
	w.buffer = append(w.buffer, text...)
}

func (w *Writer) spill() bool {
	if w.lost && cap(w.buffer) >= SmallBytes {
		w.buffer = w.buffer[:0]
		return true
	}
	return cap(w.buffer) >= spillBytes && w.Owner != nil && w.Owner.Spill(w)
}

func (w *Writer) grow(bytes int) {
	capacity := 2 * cap(w.buffer)
	if cap(w.buffer) >= spillBytes {
		capacity = cap(w.buffer) + cap(w.buffer)/2
	}
	capacity = max(capacity, len(w.buffer)+bytes+framingBytes)
	if w.Owner != nil && capacity > SmallBytes && !w.lost {
		w.Owner.Grow(w, capacity)
		if w.lost && cap(w.buffer) >= SmallBytes {
			return
		}
	}
	w.buffer = append(make([]byte, 0, capacity), w.buffer...)
}

// MarkedFrom reports whether there has been a Mark at or after an offset.
func (w *Writer) MarkedFrom(offset int) bool { return w.marked > offset }

// Lose drops what is written from now on, so that it takes no more memory. Bytes is nonsense until Shrink.
func (w *Writer) Lose() { w.buffer, w.lost = w.buffer[:0], true }

// Lost reports whether Lose has been called.
func (w *Writer) Lost() bool { return w.lost }

// Shrink empties the Writer, and lets go of a buffer that is larger than maxKeptBytes.
func (w *Writer) Shrink(maxKeptBytes int) {
	w.buffer, w.marked, w.lost = w.buffer[:0], 0, false
	if cap(w.buffer) > maxKeptBytes {
		w.buffer = nil
	}
}
