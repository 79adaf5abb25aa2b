package frame

import (
	"bytes"
	"testing"
)

// FuzzRead checks that whatever is read was in the file, in that order, and that cutting the file at a fault mends it.
func FuzzRead(f *testing.F) {
	two := Append(Append(nil, Record{Kind: Changes, Index: 1, Data: []byte("first")}), Record{Kind: End, Group: 3, Term: 300, Index: 2})
	for _, records := range [][]byte{nil, two, two[:len(two)-1], two[1:], append(two, make([]byte, 40)...)} {
		f.Add(records)
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		file, again := append(Head(), records...), Head()
		end, err := ReadRecords(bytes.NewReader(file), int64(HeadBytes), int64(len(file)), func(r Record) error {
			again = Append(again, r)
			return nil
		})
		if !bytes.Equal(again, file[:end]) || (err == nil) != (end == int64(len(file))) {
			t.Fatalf("read %q, up to %d: %v", again, end, err)
		}
		if _, err := ReadRecords(bytes.NewReader(file), int64(HeadBytes), end, func(Record) error { return nil }); err != nil {
			t.Fatalf("cut at %d: %v", end, err)
		}
	})
}
