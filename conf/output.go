package conf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// OutputLimit is how much unread output a client may have: HardBytes at any
// moment, or SoftBytes for SoftSeconds. Zero bytes is no limit.
type OutputLimit struct{ HardBytes, SoftBytes, SoftSeconds int }

// OutputLimits is client-output-buffer-limit.
type OutputLimits struct{ Normal, Replica, PubSub OutputLimit }

func (l *OutputLimits) String() string {
	return fmt.Sprintf("normal %v slave %v pubsub %v", l.Normal, l.Replica, l.PubSub)
}

func (l OutputLimit) String() string {
	return fmt.Sprintf("%d %d %d", l.HardBytes, l.SoftBytes, l.SoftSeconds)
}

// Set changes the classes that it names, and keeps the others.
func (l *OutputLimits) Set(s string) error {
	words := strings.Fields(strings.ToLower(s))
	if len(words)%4 != 0 {
		return errors.New("wrong number of arguments in buffer limit configuration")
	}
	classes := map[string]*OutputLimit{"normal": &l.Normal, "replica": &l.Replica, "slave": &l.Replica, "pubsub": &l.PubSub}
	for clause := range slices.Chunk(words, 4) {
		limit, known := classes[clause[0]]
		if !known {
			return errors.New("invalid client class specified in buffer limit configuration")
		}
		hard, hardErr := ParseSize(clause[1])
		soft, softErr := ParseSize(clause[2])
		seconds, secondsErr := strconv.ParseUint(clause[3], 10, 31)
		if errors.Join(hardErr, softErr, secondsErr) != nil {
			return errors.New("error in hard, soft or soft_seconds setting in buffer limit configuration")
		}
		*limit = OutputLimit{hard, soft, int(seconds)}
	}
	return nil
}
