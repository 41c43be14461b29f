package frontend

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"
)

// Listener is the life cycle of a server that speaks its own protocol. It starts once.
type Listener struct {
	logger *slog.Logger
	socket net.Listener

	serving context.Context
	stop    context.CancelFunc
	conns   sync.WaitGroup
	done    chan struct{}
}

// NewListener makes one that does not listen yet.
func NewListener(logger *slog.Logger) *Listener {
	l := &Listener{logger: logger, done: make(chan struct{})}
	l.serving, l.stop = context.WithCancel(context.Background())
	return l
}

// Start listens, and passes each connection to serve, on a goroutine that Stop waits for. At most
// pending of them hold a seat at once. The context covers only the start.
func (l *Listener) Start(ctx context.Context, addr string, pending int, serve func(net.Conn, *Seat)) (err error) {
	if l.socket != nil || l.serving.Err() != nil {
		return errors.New("a server can be started only once")
	}
	if l.socket, err = new(net.ListenConfig).Listen(ctx, "tcp", addr); err == nil {
		go l.accept(&lobby{seats: make(chan struct{}, pending)}, serve)
	}
	return err
}

// accept outlasts every error, since those of an open listener pass: most are a lack of descriptors.
func (l *Listener) accept(waiting *lobby, serve func(net.Conn, *Seat)) {
	defer close(l.done)
	for ctx := l.serving; ctx.Err() == nil; {
		socket, err := l.socket.Accept()
		if err == nil {
			if seat, ok := waiting.enter(ctx, socket); ok {
				l.Go(func() { serve(socket, seat) })
			} else {
				_ = socket.Close()
			}
		} else if ctx.Err() == nil {
			l.logger.WarnContext(ctx, "cannot accept a connection", "address", l.Addr().String(), "error", err)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	}
}

// Go lets a connection go on in another goroutine, which Stop also waits for.
func (l *Listener) Go(task func()) { l.conns.Go(task) }

// Serving ends when Stop begins.
func (l *Listener) Serving() context.Context { return l.serving }

// Addr is nil until it has started.
func (l *Listener) Addr() net.Addr {
	if l.socket == nil {
		return nil
	}
	return l.socket.Addr()
}

// Done is closed when a started listener takes no more connections.
func (l *Listener) Done() <-chan struct{} { return l.done }

// Stop waits for the connections. It calls abandon, which must make them end, once ctx ends or they have.
func (l *Listener) Stop(ctx context.Context, abandon func()) {
	l.stop()
	defer abandon()
	if l.socket == nil {
		return
	}
	_ = l.socket.Close() // It fails only if it is closed already.
	defer context.AfterFunc(ctx, abandon)()
	<-l.done
	l.conns.Wait()
}
