package server

// UseLoops starts a new deal among so many of the event loops.
func (s *Server) UseLoops(count int) { s.loops.deal.Store(&deal{loops: s.loops.all[:count]}) }
