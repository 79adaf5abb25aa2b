// Package notify wakes a goroutine that waits on a channel, without waiting for it.
package notify

// Send leaves a notice in a channel with a buffer of one, unless one is there already.
func Send(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
