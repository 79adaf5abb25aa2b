package command

import "strings"

// applyPolicies gives the keys that a command wrote or read the TTLs that their keysets ask for.
func (c *Call) applyPolicies(succeeded bool) {
	keysets := &c.Tenant.Keysets
	// A command that has blocked holds no locks by now, and came here when it was served.
	if c.Tx.Locked() == 0 || c.Tx.Store() != c.Tenant.Store {
		return
	}
	// Whether a script reads its keys is up to the commands that it runs.
	if succeeded && keysets.RenewsOnRead() && !c.Spec.Is(NoTouch) && !c.Spec.runsScript() {
		for key, declared := range c.Spec.KeysIn(c.Args) {
			if strings.Contains(string(declared.AccessIn(c.Args)), "access") {
				keysets.NoteRead(c.Tx, key)
			}
		}
	}
	keysets.ApplyPolicies(c.Tx)
}
