package console

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/internal/frontend"
)

// grace is how long a stopping Server lets requests finish.
const grace = 10 * time.Second

// Server serves the console on a listener of its own. It starts once.
type Server struct {
	handler *Handler
	http    *frontend.HTTPServer
	err     error
}

// NewServer checks the settings, and makes a server that does not listen yet.
func NewServer(b *broker.Broker, config Config) (*Server, error) {
	h, err := New(b, config)
	if err != nil {
		return nil, err
	}
	return &Server{handler: h, http: frontend.NewHTTPServer(&http.Server{
		Handler: h, TLSConfig: config.TLS.Clone(),
		ReadHeaderTimeout: clientTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(h.logger.Handler(), slog.LevelWarn),
	})}, nil
}

// Start listens, and serves in the background. The context covers only the start.
func (s *Server) Start(ctx context.Context) error {
	url, err := s.http.Start(ctx, s.handler.config.Addr, func(err error) {
		s.err = fmt.Errorf("console: %w", err)
		s.handler.logger.Error("the console has stopped listening", "error", err)
	})
	if err != nil {
		return fmt.Errorf("console: %w", err)
	}
	s.handler.logger.InfoContext(ctx, "serving the console", "url", url+s.handler.config.Prefix+"/")
	return nil
}

// Addr is the address that a started server listens on.
func (s *Server) Addr() net.Addr { return s.http.Addr() }

// Stop closes the listener, and lets requests finish for 10 s, or until ctx ends. A second Stop is harmless.
func (s *Server) Stop(ctx context.Context) error {
	if s.Addr() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	s.http.Stop(ctx)
	return s.err
}
