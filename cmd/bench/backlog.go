package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines"
)

const (
	// firstDelayed is beyond any ledger, so that a delayed message that is delivered is a fault.
	firstDelayed       = 900_000_000_000
	otherQueueMessages = 10
)

// backlog is a queue of Millrace's that is too deep to fill by publishing. It can be drained in parts.
type backlog struct {
	dsn            string
	ready, delayed seed
	ledger         *ledger
}

func newBacklog(ctx context.Context, on *mysqlServer, database string) (_ *backlog, err error) {
	b := &backlog{ledger: newLedger(workload{})}
	if b.dsn, err = on.freshDatabase(ctx, database); err != nil {
		return nil, err
	}
	s, err := openMillrace(ctx, b.dsn, workload{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	return b, b.withCopier(ctx, func(c *copier) (err error) {
		sow := func(table string, options ...pipelines.PublishOption) (seed, error) {
			if _, err := s.topic.PublishBatch(ctx, s.broker, makeBodies(seedRows, workload{}), options...); err != nil {
				return seed{}, err
			}
			return c.takeSeed(ctx, table)
		}
		if b.ready, err = sow("seed_ready"); err == nil {
			b.delayed, err = sow("seed_delayed", pipelines.Delay(24*time.Hour))
		}
		return err
	})
}

// withConn gives work a connection that nothing else will use afterwards.
func (b *backlog) withConn(ctx context.Context, work func(*sql.Conn) error) error {
	db, err := sql.Open("mysql", b.dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return work(conn)
}

func (b *backlog) withCopier(ctx context.Context, work func(*copier) error) error {
	return b.withConn(ctx, func(conn *sql.Conn) error {
		c, err := newCopier(ctx, conn)
		if err != nil {
			return err
		}
		return work(c)
	})
}

func wholeSeeds(messages int) int { return (max(0, messages) + seedRows - 1) / seedRows * seedRows }

// topUp makes at least depth messages ready.
func (b *backlog) topUp(ctx context.Context, depth int) error {
	first, more := len(b.ledger.handledAt), wholeSeeds(depth-b.ledger.waiting())
	b.ledger.add(more)
	return b.withCopier(ctx, func(c *copier) error { return c.store(ctx, b.ready, first, first+more) })
}

// addDelayed puts messages in the same queue that are due tomorrow.
func (b *backlog) addDelayed(ctx context.Context, messages int) error {
	return b.withCopier(ctx, func(c *copier) error {
		return c.store(ctx, b.delayed, firstDelayed, firstDelayed+wholeSeeds(messages))
	})
}

// addQueues declares other queues, each with a few messages and no consumer.
func (b *backlog) addQueues(ctx context.Context, count int) (err error) {
	s, err := openMillrace(ctx, b.dsn, workload{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	for n := range count {
		if _, err := s.broker.DeclareQueue(ctx, otherQueue(n), queue.Settings{}); err != nil {
			return err
		}
	}
	for n := range count {
		var messages []queue.Message
		for _, body := range makeBodies(otherQueueMessages, workload{}) {
			messages = append(messages, queue.Message{Queue: otherQueue(n), Body: body})
		}
		if _, err := s.broker.Publish(ctx, messages...); err != nil {
			return err
		}
	}
	return nil
}

func otherQueue(n int) string { return "other." + strconv.Itoa(n) }

// audit checks the head of the queue against the ledger. Up to the last message that was handled,
// as many must be left as were not handled: more means an ack was not committed, and fewer a loss.
func (b *backlog) audit(ctx context.Context) error {
	frontier := b.ledger.frontier()
	passedOver := frontier - int(b.ledger.count.Load())
	return b.withConn(ctx, func(conn *sql.Conn) error {
		var left int
		err := conn.QueryRowContext(ctx, "SELECT COUNT(*) FROM (SELECT body FROM mq_message "+
			"WHERE queue_id = (SELECT queue_id FROM mq_queue WHERE name = ?) ORDER BY lane, due_at, row_id LIMIT ?) AS head WHERE body < ?",
			lastQueue, passedOver+1, numberText(frontier)).Scan(&left)
		if err == nil && left != passedOver {
			err = fmt.Errorf("%d of the first %d messages were not handled, but the queue holds %d of them", passedOver, frontier, left)
		}
		return err
	})
}
