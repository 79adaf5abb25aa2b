package pubsub

import "bytes"

// The channels of the grid's events. A keyset's or a timer's name follows a prefix.
const (
	MapPrefix     = "__map__:"
	TimerPrefix   = "__timer__:"
	MemberChannel = "__member__"
)

// IsEventChannel reports whether only the server may publish on a channel.
func IsEventChannel(channel []byte) bool {
	return bytes.HasPrefix(channel, []byte(MapPrefix)) || bytes.HasPrefix(channel, []byte(TimerPrefix)) ||
		string(channel) == MemberChannel
}
