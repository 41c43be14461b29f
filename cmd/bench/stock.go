package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"
)

const stockTopic = "bench"

// stockSession is watermill-sql as it comes, tuned as its users would: batches of 500, a 10 ms poll,
// a binary payload, and a connection for each caller. It cannot use the driver's interpolateParams:
// MySQL refuses the binary literals that this makes of its JSON metadata.
type stockSession struct {
	db         *sql.DB
	publisher  *wsql.Publisher
	subscriber *wsql.Subscriber
	router     *message.Router
	stopped    chan error
}

func openStock(_ context.Context, dsn string, w workload) (_ session, err error) {
	s := &stockSession{router: message.NewDefaultRouter(nil)}
	if s.db, err = sql.Open("mysql", dsn); err != nil {
		return nil, err
	}
	s.db.SetMaxIdleConns(callers + 2)
	schema := wsql.DefaultMySQLSchema{SubscribeBatchSize: batchSize, GeneratePayloadType: func(string) string { return "MEDIUMBLOB" }}
	if s.publisher, err = wsql.NewPublisher(s.db, wsql.PublisherConfig{SchemaAdapter: schema}, nil); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	if s.subscriber, err = wsql.NewSubscriber(s.db, wsql.SubscriberConfig{
		SchemaAdapter: schema, OffsetsAdapter: wsql.DefaultMySQLOffsetsAdapter{}, PollInterval: 10 * time.Millisecond,
	}, nil); err == nil {
		err = s.subscriber.SubscribeInitialize(stockTopic)
	}
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	s.router.AddConsumerHandler("bench", stockTopic, s.subscriber, func(msg *message.Message) error {
		w.handle(msg.Payload)
		return nil
	})
	return s, nil
}

func (s *stockSession) publish(_ context.Context, bodies [][]byte) error {
	messages := make([]*message.Message, len(bodies))
	for i, body := range bodies {
		messages[i] = message.NewMessage(watermill.NewUUID(), body)
	}
	return s.publisher.Publish(stockTopic, messages...)
}

func (s *stockSession) consume(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- s.router.Run(context.WithoutCancel(ctx)) }()
	select {
	case <-s.router.Running():
		s.stopped = stopped
		return nil
	case err := <-stopped:
		return err
	}
}

func (s *stockSession) backlog(ctx context.Context) (left int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM watermill_bench WHERE `offset` > "+
		"(SELECT COALESCE(MAX(offset_acked), 0) FROM watermill_offsets_bench)").Scan(&left)
	return left, err
}

func (s *stockSession) close() (err error) {
	if s.stopped != nil {
		err = errors.Join(s.router.Close(), <-s.stopped)
	}
	return errors.Join(err, s.db.Close())
}
