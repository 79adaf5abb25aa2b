package server

import "time"

// closeIdle enforces the timeout setting.
func (s *Server) closeIdle() {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.sessions.CloseIdle()
		case <-s.quit:
			return
		}
	}
}
