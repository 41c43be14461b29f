package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/cmd/millrace/internal/exit"
	"github.com/millrace-mq/millrace/cmd/millrace/internal/screen"
	"github.com/millrace-mq/millrace/scripts/transcript"
)

const (
	patience = 2 * time.Minute
	anyPort  = "127.0.0.1:0"
)

// binary is the program as go install makes it.
var binary string

func TestMain(m *testing.M) { os.Exit(installAndRun(m)) }

func installAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "millrace-bin")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	install := exec.CommandContext(context.Background(), "go", "install", "-buildvcs=false", ".")
	install.Env = append(os.Environ(), "GOBIN="+dir)
	if output, err := install.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "go install: %v\n%s", err, output)
		return 1
	}
	binary = filepath.Join(dir, "millrace")
	if err := isolate(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// isolate drops the user's own settings, and keeps every server off the default ports and folder.
func isolate(dir string) (err error) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		ours := strings.HasPrefix(name, "MILLRACE_") && name != "MILLRACE_MYSQLD" && !strings.HasPrefix(name, "MILLRACE_TEST")
		if ours || strings.HasPrefix(name, "OTEL_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return errors.Join(err, os.Setenv("MILLRACE_HTTP", anyPort), os.Setenv("MILLRACE_TCP", anyPort),
		os.Setenv("MILLRACE_AMQP", anyPort), os.Setenv("XDG_DATA_HOME", dir))
}

// process is a run of the program: of the binary, or of its entry point in this process.
type process struct {
	t *testing.T
	// cmd is nil in this process, where interrupt stands in for signals.
	cmd       *exec.Cmd
	interrupt context.CancelFunc
	exited    chan struct{}
	code      exit.Code

	stdout, stderr transcript.Text
}

// start runs the binary, away from the repository and from the user's own settings.
func start(t *testing.T, env []string, args ...string) *process {
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), binary, args...), exited: make(chan struct{})}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env = slices.Concat(os.Environ(), []string{"XDG_DATA_HOME=" + p.cmd.Dir}, env)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	p.cmd.WaitDelay = patience
	require.NoError(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // The exit code is read from ProcessState.
		p.code = exit.Code(p.cmd.ProcessState.ExitCode())
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

// launch runs the entry point in this process. Streams that are left out are empty, or recorded.
func launch(t *testing.T, streams screen.Screen, args ...string) *process {
	ctx, interrupt := context.WithCancel(t.Context())
	p := &process{t: t, interrupt: interrupt, exited: make(chan struct{})}
	streams.In = cmp.Or[io.Reader](streams.In, strings.NewReader(""))
	streams.Out, streams.Err = cmp.Or[io.Writer](streams.Out, &p.stdout), cmp.Or[io.Writer](streams.Err, &p.stderr)
	go func() {
		defer close(p.exited)
		p.code = run(ctx, args, &streams)
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) said() string { return p.stdout.String() + p.stderr.String() }

// await returns the groups of a pattern, once the output has it.
func (p *process) await(pattern string) []string {
	p.t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.After(patience)
	for {
		if groups := wanted.FindStringSubmatch(p.said()); groups != nil {
			return groups
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.exited:
			require.Regexp(p.t, wanted, p.said())
		case <-deadline:
			require.Regexp(p.t, wanted, p.said())
		}
	}
}

// exits checks the exit code, and returns the output.
func (p *process) exits(code exit.Code) string {
	p.t.Helper()
	said := p.outlast()
	require.Equal(p.t, code, p.code, said)
	return said
}

// outlast returns the output, once there is no more.
func (p *process) outlast() string {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		require.Fail(p.t, "the process is still running", p.said())
	}
	return p.said()
}

func (p *process) signal(sig syscall.Signal) *process {
	if p.cmd == nil {
		p.interrupt()
	} else {
		require.NoError(p.t, p.cmd.Process.Signal(sig))
	}
	return p
}

// request checks the status, and returns the body. Each header reads "Name: value".
func (p *process) request(status int, line, body string, headers ...string) string {
	p.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url()+path, strings.NewReader(body))
	require.NoError(p.t, err)
	request.Close = true
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Equal(p.t, status, response.StatusCode, string(text))
	return string(text)
}

func (p *process) url() string {
	p.t.Helper()
	p.await(`msg\W+ready`)
	return p.await(`(https?://127\.0\.0\.1:\d+)\D`)[1]
}

func (p *process) tcpAddr() string {
	p.t.Helper()
	return p.await(`serving TCP" address=(\S+) `)[1]
}
