package command

// makeRoom evicts, if the tenant is over its limit, before a command takes its locks.
func (cl *Client) makeRoom(s *Spec) error {
	denied, scripted := s.Is(DenyOOM), s.runsScript()
	if s.id == "exec" && cl.Multi != nil {
		for _, r := range cl.Multi.Queue {
			denied, scripted = denied || r.Spec.Is(DenyOOM), scripted || r.Spec.runsScript()
		}
	}
	switch {
	case denied:
		cl.full = false
		return cl.tx.MakeRoom()
	case scripted:
		// Whether a script is refused depends on what it goes on to do.
		cl.full = !s.Is(ReadOnly) && cl.tx.MakeRoom() != nil
	case len(s.Keys) > 0 || s.Scope != ScopeKeys:
		cl.tx.Trim()
	}
	return nil
}

// full reports whether the tenant was over its limit, with nothing to evict, as the client's script began.
func (c *Call) full() bool { return c.Client.full && c.Tenant.MaxMemory() != 0 }
