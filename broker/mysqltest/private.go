package mysqltest

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/millrace-mq/millrace/broker/localmysql"
)

// A Server belongs to one test, which may kill, restart and reconfigure it. Its methods fail the
// test on error, so call them from the test's own goroutine; Kill and DSN are safe in any.
type Server struct {
	t     testing.TB
	dir   string
	flags []string

	mu      sync.Mutex
	current *localmysql.Server
}

var privateRoot = sync.OnceValues(func() (grant, error) { return startKeeper(keepFolder) })

// PrivateServer starts a durable server with extra flags, and removes it when the test ends. That
// takes seconds, so prefer [DSN]. The program is the one that [localmysql.FindProgram] gives.
func PrivateServer(t testing.TB, extraFlags ...string) *Server {
	t.Helper()
	root, err := privateRoot()
	if err != nil {
		t.Fatalf("mysqltest: %v", err)
	}
	dir, err := os.MkdirTemp(root.Dir, "") //nolint:usetesting // The keeper must find it after a crash.
	if err != nil {
		t.Fatalf("mysqltest: %v", err)
	}
	s := &Server{t: t, dir: dir, flags: slices.Concat(serverFlags, extraFlags)}
	t.Cleanup(func() {
		if s.latest() != nil {
			s.Kill()
		}
		if err := localmysql.Remove(context.Background(), dir); err != nil {
			t.Errorf("mysqltest: %v", err)
		}
	})
	s.Start()
	return s
}

// DSN is the address of the server's database. It stays the same across restarts.
func (s *Server) DSN() string { return s.latest().DSN() }

// Kill ends the server as a crash would, and returns when it is gone.
func (s *Server) Kill() { s.latest().Kill() }

// Stop shuts the server down cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	if err := s.latest().Stop(); err != nil {
		s.t.Fatalf("mysqltest: %v", err)
	}
}

// Start brings a stopped or killed server back on its data, and returns when it accepts connections.
// The flags apply to this run only, and override those given to [PrivateServer].
func (s *Server) Start(extraFlags ...string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), adminTimeout)
	defer cancel()
	started, err := localmysql.Start(ctx, localmysql.Config{Dir: s.dir, Args: slices.Concat(s.flags, extraFlags)})
	if err != nil {
		s.t.Fatalf("mysqltest: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = started
}

// Restart is Stop, if the server is running, and then Start.
func (s *Server) Restart(extraFlags ...string) {
	s.t.Helper()
	s.Stop()
	s.Start(extraFlags...)
}

func (s *Server) latest() *localmysql.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}
