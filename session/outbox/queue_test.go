package outbox

import "testing"

func TestBurstsOfMessagesReuseABuffer(t *testing.T) {
	var q queue
	message := make([]byte, 64)
	burst := func() {
		for range 200 {
			q.add(message, false)
		}
		q.drop(q.bytes)
	}
	// Growing a buffer anew takes over ten allocations. Under the race detector a pool loses a quarter of what it is given.
	if allocations := testing.AllocsPerRun(1000, burst); allocations > 5 {
		t.Errorf("a burst takes %v allocations", allocations)
	}
	if unused := q.unusedBytes(); unused != 0 {
		t.Errorf("an empty queue holds %d bytes", unused)
	}

	q.add(message, false)
	q.drop(q.bytes)
	q.add(message, false)
	if unused := q.unusedBytes(); unused > maxSpareBytes {
		t.Errorf("a queue that has gone quiet holds %d bytes", unused)
	}
}

func TestTheRoomInAChunkIsCounted(t *testing.T) {
	var q queue
	q.add(make([]byte, 100, maxPooledBytes), true)
	q.drop(30)
	if held := q.bytes + q.unusedBytes(); held != maxPooledBytes {
		t.Errorf("the queue holds %d bytes, of a buffer of %d", held, maxPooledBytes)
	}
}
