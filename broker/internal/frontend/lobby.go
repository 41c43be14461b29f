package frontend

import (
	"container/list"
	"context"
	"net"
	"sync"
	"time"
)

// loiterAfter is how long a connection that has not sent its login is safe from being turned out.
const loiterAfter = time.Second

// lobby bounds the connections that have not logged in. When it is full, those that sit silent give way,
// so that they cannot keep real clients out, and a burst of real clients just waits.
type lobby struct {
	seats chan struct{}

	mu sync.Mutex
	// silent holds each *Seat whose login has not come, oldest first.
	silent list.List
}

// Seat is a connection's place among those that have not logged in.
type Seat struct {
	lobby  *lobby
	socket net.Conn
	since  time.Time
	place  *list.Element
}

func (l *lobby) enter(ctx context.Context, socket net.Conn) (*Seat, bool) {
	for {
		if len(l.seats) == cap(l.seats) {
			l.turnOut()
		}
		select {
		case l.seats <- struct{}{}:
			l.mu.Lock()
			s := &Seat{lobby: l, socket: socket, since: time.Now()}
			s.place = l.silent.PushBack(s)
			l.mu.Unlock()
			return s, true
		case <-time.After(loiterAfter / 10):
		case <-ctx.Done():
			return nil, false
		}
	}
}

func (l *lobby) turnOut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if oldest := l.silent.Front(); oldest != nil {
		if s, _ := oldest.Value.(*Seat); time.Since(s.since) > loiterAfter {
			l.silent.Remove(oldest)
			_ = s.socket.Close()
		}
	}
}

// Spoke notes that the login has come, and that the rest of the wait is the server's.
func (s *Seat) Spoke() {
	s.lobby.mu.Lock()
	defer s.lobby.mu.Unlock()
	s.lobby.silent.Remove(s.place)
}

// Leave gives the place up. It must be called once.
func (s *Seat) Leave() {
	s.Spoke()
	<-s.lobby.seats
}
