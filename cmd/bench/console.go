package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/console"
)

// refreshEvery is five times as often as a browser's tab does, so that a run of seconds meets several.
const refreshEvery = time.Second

// watchedSession keeps loading the console's overview.
type watchedSession struct {
	*millraceSession
	tab   *tab
	stop  chan struct{}
	ended chan error
}

func openConsole(ctx context.Context, local *millraceSession) (session, error) {
	tab, err := openTab(ctx, local.broker, console.Config{Dev: true})
	if err != nil {
		return nil, err
	}
	s := &watchedSession{millraceSession: local, tab: tab, stop: make(chan struct{}), ended: make(chan error, 1)}
	go func() { s.ended <- s.watch(ctx) }()
	return s, nil
}

func (s *watchedSession) watch(ctx context.Context) error {
	for {
		select {
		case <-s.stop:
			return nil
		case <-time.After(refreshEvery):
		}
		if _, err := s.tab.load(ctx, "/"); err != nil {
			return err
		}
	}
}

func (s *watchedSession) close() error {
	close(s.stop)
	return errors.Join(<-s.ended, s.tab.close(), s.millraceSession.close())
}

// tab is a console, and one client of it.
type tab struct {
	server *console.Server
	client http.Client
}

func openTab(ctx context.Context, b *broker.Broker, config console.Config) (*tab, error) {
	config.Addr = anyPort
	server, err := console.NewServer(b, config)
	if err != nil {
		return nil, err
	}
	if err := server.Start(ctx); err != nil {
		return nil, err
	}
	return &tab{server: server}, nil
}

func (t *tab) close() error { return t.server.Stop(context.Background()) }

// load follows redirects.
func (t *tab) load(ctx context.Context, path string) (string, error) {
	return t.send(ctx, http.MethodGet, path, nil)
}

func (t *tab) send(ctx context.Context, method, path string, form io.Reader) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+t.server.Addr().String()+path, form)
	if err != nil {
		return "", err
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := t.client.Do(request)
	if err != nil {
		return "", err
	}
	page, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
		return "", errors.Join(err, fmt.Errorf("the console answered %s", response.Status))
	}
	return string(page), nil
}
