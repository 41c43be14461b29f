package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/millrace-mq/millrace/broker/httpapi"
)

// httpSession publishes one message a request, on a connection for each caller. It writes the requests
// itself, as a load generator does, because net/http's client would take much of the server's two cores.
type httpSession struct {
	*millraceSession
	server *httpapi.Server
	head   string
	idle   chan *httpConn
}

type httpConn struct {
	net.Conn
	answers *bufio.Reader
	request []byte
}

func openHTTP(ctx context.Context, local *millraceSession, token string) (session, error) {
	server, err := httpapi.NewServer(local.broker, httpapi.Config{Addr: anyPort, Accounts: true})
	if err != nil {
		return nil, err
	}
	if err := server.Start(ctx); err != nil {
		return nil, err
	}
	s := &httpSession{millraceSession: local, server: server, idle: make(chan *httpConn, callers)}
	s.head = fmt.Sprintf("POST /v1/topics/%s/messages HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
		local.topic.Name(), server.Addr(), token, defaultBodyBytes)
	for range callers {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", server.Addr().String())
		if err != nil {
			return nil, err
		}
		s.idle <- &httpConn{Conn: conn, answers: bufio.NewReader(conn)}
	}
	return s, nil
}

func (s *httpSession) publish(_ context.Context, bodies [][]byte) error {
	conn := <-s.idle
	defer func() { s.idle <- conn }()
	for _, body := range bodies {
		conn.request = append(append(conn.request[:0], s.head...), body...)
		if _, err := conn.Write(conn.request); err != nil {
			return err
		}
		response, err := http.ReadResponse(conn.answers, nil)
		if err != nil {
			return err
		}
		answer, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusCreated {
			return errors.Join(err, fmt.Errorf("%s: %s", response.Status, answer))
		}
	}
	return nil
}

func (s *httpSession) close() (err error) {
	for range callers {
		err = errors.Join(err, (<-s.idle).Close())
	}
	return errors.Join(err, s.server.Stop(context.Background()), s.millraceSession.close())
}
