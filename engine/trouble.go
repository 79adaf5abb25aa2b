package engine

import (
	"gridis/command"
	"gridis/persist"
)

// This file decides which commands run while the disk is failing, or the data is loading.

// diskTrouble is the disk's state as a transaction first saw it.
type diskTrouble struct {
	known bool
	*persist.Trouble
}

// troubleOfTransaction is the same for all of a transaction's nested commands. If a disk's failure refused only the later
// ones, and had passed by the time of the commit, half of a script or an EXEC would be stored.
func (x *Executor) troubleOfTransaction() *persist.Trouble {
	if !x.trouble.known {
		x.trouble = diskTrouble{true, x.Engine.Trouble()}
	}
	return x.trouble.Trouble
}

// unlessQueueIsRefused has an EXEC run none of its commands if the disk would refuse some. They were
// admitted when they were queued, but that may have been before the trouble began, or on another member.
func (x *Executor) unlessQueueIsRefused(work func() error) func() error {
	return func() error {
		for _, r := range x.Multi.Queue {
			if err := x.checkTrouble(r.Spec, x.troubleOfTransaction()); err != nil {
				return discardedBecause(err)
			}
		}
		return work()
	}
}

// checkTrouble sees whether a command can run in spite of trouble. Only one that holds no lock waits for a repair.
func (x *Executor) checkTrouble(s *command.Spec, trouble *persist.Trouble) error {
	switch {
	case trouble == nil:
		return nil
	case trouble.Refusal != nil && s.Is(command.Write|command.Defines) && (s.Is(command.DenyOOM) || !trouble.MayFree):
		return trouble.Refusal
	case s.Is(command.Loading) || x.running != nil:
		return nil
	case trouble.Unavailable != nil:
		return trouble.Unavailable
	case trouble.Loading:
		return command.ErrLoading
	case trouble.Repaired != nil:
		x.Park(func() {
			select {
			case <-trouble.Repaired:
			case <-x.Engine.Broken():
			}
		})
	}
	return nil
}
