package integration

import (
	"net"
	"os"
	"strconv"
	"sync/atomic"
)

// Ports lie below the system's own choices, so that one stays free while its server is down.
// So does the peer port that a member takes by default, 10000 higher.
const lowestPort, portCount = 12000, 10000

var portsTried atomic.Int64

func local(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func freePort() int { return freePorts(1) }

// freePorts returns the first of count ports in a row.
func freePorts(count int) int {
	for {
		first := lowestPort + (os.Getpid()*200+int(portsTried.Add(int64(count)))-count)%portCount
		free := 0
		for free < count && isFree(first+free) {
			free++
		}
		if free == count {
			return first
		}
	}
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", local(port))
	if err != nil {
		return false
	}
	_ = listener.Close()
	// A process that another test forked meanwhile keeps the listener open until it runs its program.
	inherited, err := net.Dial("tcp", local(port))
	if err == nil {
		_ = inherited.Close()
	}
	return err != nil
}
