package frontend

import (
	"context"
	"errors"
	"net"
	"net/http"
)

// HTTPServer is the life cycle of a front end that speaks HTTP. It starts once.
type HTTPServer struct {
	server *http.Server
	addr   net.Addr
	done   chan struct{}
}

// NewHTTPServer makes one that does not listen yet. It speaks HTTPS if server has a TLSConfig.
func NewHTTPServer(server *http.Server) *HTTPServer {
	return &HTTPServer{server: server, done: make(chan struct{})}
}

// Start listens, and serves in the background. If that ends by itself, failed is told before Done is closed.
func (s *HTTPServer) Start(ctx context.Context, addr string, failed func(error)) (url string, err error) {
	if s.addr != nil {
		return "", errors.New("the server has already been started")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return "", err
	}
	s.addr = listener.Addr()
	scheme, serve := "http", s.server.Serve
	if s.server.TLSConfig != nil {
		scheme, serve = "https", func(l net.Listener) error { return s.server.ServeTLS(l, "", "") }
	}
	go func() {
		defer close(s.done)
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
	return scheme + "://" + s.addr.String(), nil
}

// Addr is nil until it has started.
func (s *HTTPServer) Addr() net.Addr { return s.addr }

// Done is closed when a started server takes no more connections.
func (s *HTTPServer) Done() <-chan struct{} { return s.done }

// Stop lets a started server's requests finish until ctx ends, and then closes their connections.
func (s *HTTPServer) Stop(ctx context.Context) (inTime bool) {
	if inTime = s.server.Shutdown(ctx) == nil; !inTime {
		_ = s.server.Close() // It can only report the listener, which is closed already.
	}
	<-s.done
	return inTime
}
