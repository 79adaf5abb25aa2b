package simulation

import "fmt"

var pauseFaults = []fault{pause}

// pause is as near to SIGSTOP as one process can come. The member reads nothing, sends nothing, and stops at
// its next use of the disk, which under load soon stops Raft's ticks. Its clients' requests wait for it.
func pause(e *episode) func() {
	victims := e.victims[:pick(e.luck, 1, 1, 1, 2)]
	return e.lasting(fmt.Sprintf("%v are paused", victims), func() func() {
		return onEach(victims, func(m *machine) func() {
			network, disk := e.net.pause(m.number), m.stallDisk()
			return func() { network(); disk() }
		})
	})
}
