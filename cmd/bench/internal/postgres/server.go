// Package postgres runs a private PostgreSQL, for River.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	superuser      = "bench"
	startTimeLimit = time.Minute

	// guardAndExec leaves a shell that shuts the server down when standard input closes, which
	// happens even if the parent is killed. SIGKILL would leave shared memory behind.
	guardAndExec = `exec 3<&0; (read -r _ <&3; kill -QUIT 0) & exec "$@" 3<&-`
)

// ErrNotInstalled says that the user's cache has no PostgreSQL.
var ErrNotInstalled = errors.New("PostgreSQL is not installed: run scripts/ensure-peer.sh postgresql")

// Server opens no TCP port, and ends with this process, however it ends. It asks for no password,
// as its socket is in a private folder.
type Server struct {
	folder   *folder
	lifeline io.Closer
	exited   chan struct{}
}

// Start returns once the server takes connections. Each setting is a name=value.
func Start(ctx context.Context, settings ...string) (*Server, error) {
	f, err := newFolder()
	if err != nil {
		return nil, err
	}
	initdb := exec.CommandContext(ctx, f.program("initdb"), "--username="+superuser, "--auth=trust", "--encoding=UTF8", "--no-sync")
	if output, err := f.adopt(initdb).CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("initdb: %w: %s", err, output), f.remove())
	}
	s := &Server{folder: f, exited: make(chan struct{})}
	if err := s.launch(settings); err != nil {
		return nil, errors.Join(err, f.remove())
	}
	if err := s.awaitReady(ctx); err != nil {
		log, _ := os.ReadFile(s.logPath()) // It only adds to the error.
		return nil, errors.Join(fmt.Errorf("starting PostgreSQL: %w\n%s", err, log), s.Stop())
	}
	return s, nil
}

func (s *Server) logPath() string { return filepath.Join(s.folder.dir, "server.log") }

func (s *Server) launch(settings []string) error {
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"-c", guardAndExec, "sh", s.folder.program("postgres"), "-k", s.folder.dir, "-c", "listen_addresses="}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	cmd := s.folder.adopt(exec.Command("/bin/sh", args...)) //nolint:noctx // It outlives Start's context.
	cmd.Stdout, cmd.Stderr = log, log
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Wait() // An early exit is explained by the log, and a late one is our own doing.
		close(s.exited)
	}()
	return nil
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeLimit)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, s.URL("postgres"))
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-s.exited:
			return errors.New("it ended before it listened")
		case <-ctx.Done():
			return err
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// URL is the superuser's address of a database.
func (s *Server) URL(database string) string {
	query := url.Values{"host": {s.folder.dir}, "port": {"5432"}, "user": {superuser}, "sslmode": {"disable"}}
	return "postgres:///" + database + "?" + query.Encode()
}

// Stop ends the server at once, and removes its data.
func (s *Server) Stop() error {
	_ = s.lifeline.Close() // Wait has closed it if the server is gone.
	<-s.exited
	return s.folder.remove()
}
