package pattern

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"sync"
)

// uidAlphabet is Crockford's base 32, which is in byte order.
const uidAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

var uidEncoding = base32.NewEncoding(uidAlphabet).WithPadding(base32.NoPadding)

// UIDs generates texts of 26 characters: 48 bits of time and 80 of chance, so
// that nodes need not agree on anything. Each is greater than the one before.
// It is safe for concurrent use.
type UIDs struct {
	mu   sync.Mutex
	time int64
	last [16]byte
}

// Next generates one at a time in Unix milliseconds.
func (u *UIDs) Next(now int64) []byte {
	u.mu.Lock()
	defer u.mu.Unlock()
	if now > u.time {
		u.time = now
		binary.BigEndian.PutUint64(u.last[:], uint64(now)<<16)
		rand.Read(u.last[6:])
	}
	for i := len(u.last) - 1; i >= 0; i-- {
		u.last[i]++
		if u.last[i] != 0 {
			break
		}
	}
	return uidEncoding.AppendEncode(nil, u.last[:])
}
