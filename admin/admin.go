// Package admin is the HTTP port: health checks, Prometheus metrics and the console.
package admin

import (
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"gridis/session"
)

//go:embed console
var embedded embed.FS

// patience is how long a peer may take to send a request, or to read a piece of a response.
const patience = 10 * time.Second

// Server serves an engine over HTTP.
type Server struct {
	sessions *session.Registry
	http     http.Server
	cancel   context.CancelFunc
	// serving counts the listeners and the connections, each until its handler has returned.
	serving sync.WaitGroup
}

// Serve answers on the listeners until Close. Hosts are the names, beside localhost, by which the port may be reached.
func Serve(sessions *session.Registry, listeners []net.Listener, hosts []string) *Server {
	s := &Server{sessions: sessions}
	s.start(listeners, guard(hosts, s.routes()), sessions.Engine.Logger)
	return s
}

// Decline stands in for a server that cannot start yet. /healthz passes, and all else is answered with the reason.
func Decline(listeners []net.Listener, hosts []string, logger *slog.Logger, reason func() string) *Server {
	s, mux := new(Server), http.NewServeMux()
	mux.HandleFunc("/", probe(reason))
	mux.HandleFunc("GET /healthz", probe(func() string { return "" }))
	s.start(listeners, guard(hosts, mux), logger)
	return s
}

func (s *Server) start(listeners []net.Listener, handler http.Handler, logger *slog.Logger) {
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.http = http.Server{
		Handler:        handler,
		ReadTimeout:    patience,
		WriteTimeout:   3 * patience,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 16 << 10,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ConnState:      s.countConnection,
		ErrorLog:       slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	for _, listener := range listeners {
		s.serving.Go(func() {
			if err := s.http.Serve(listener); err != http.ErrServerClosed {
				logger.Error("the admin port has stopped", "error", err)
			}
		})
	}
}

func (s *Server) routes() http.Handler {
	console, _ := fs.Sub(embedded, "console") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(console))
	mux.HandleFunc("GET /healthz", probe(s.whyDead))
	mux.HandleFunc("GET /readyz", probe(s.whyUnready))
	mux.Handle("GET /metrics", s.metrics())
	mux.HandleFunc("POST /api/tenant", s.loggedIn(nameTenant))
	mux.HandleFunc("POST /api/ask", s.loggedIn(answer))
	mux.HandleFunc("POST /api/listen", s.loggedIn(listen))
	return mux
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.serving.Add(1)
	case http.StateClosed:
		s.serving.Done()
	}
}

// Close ends every request, and returns once none uses the engine.
func (s *Server) Close() {
	s.cancel()
	_ = s.http.Close()
	s.serving.Wait()
}
