package admin

import (
	"fmt"
	"net/http"
)

// probe needs no login, so the reasons that it gives are fixed texts.
func probe(why func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if reason := why(); reason != "" {
			http.Error(w, reason, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// whyDead is "" unless only a restart can help.
func (s *Server) whyDead() string {
	select {
	case <-s.sessions.Engine.Broken():
		return "storage has failed"
	default:
	}
	if s.sessions.Engine.Cluster.Status().Hung {
		return "a partition that this member leads is stuck"
	}
	return ""
}

// whyUnready is "" if the server can serve reads and writes.
func (s *Server) whyUnready() string {
	switch trouble := s.sessions.Engine.Trouble(); {
	case trouble == nil:
	case trouble.Unavailable != nil:
		return trouble.Unavailable.Error()
	case trouble.Refusal != nil:
		return "the disk refuses writes"
	case trouble.Loading || trouble.Repaired != nil:
		return "loading"
	}
	if !s.sessions.Engine.Cluster.Status().Healthy {
		return "some partition cannot be written"
	}
	return s.whyDead()
}
