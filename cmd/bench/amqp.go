package main

import (
	"context"
	"errors"
	"fmt"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

const (
	amqpQueue = "bench.amqp"
	// amqpWindow is the prefetch, and the most publishes that await their confirms.
	amqpWindow = 1000
	ackEvery   = amqpWindow / 4
)

// amqpSession is the one client for Millrace and RabbitMQ. It publishes on one connection and consumes on another.
type amqpSession struct {
	workload           workload
	producer, consumer *amqp091.Connection
	sending, receiving *amqp091.Channel
	// consumed is closed after the last ack, or a failure.
	consumed   chan struct{}
	consumeErr error
}

func openAMQP(url string, arguments amqp091.Table, w workload) (_ *amqpSession, err error) {
	s := &amqpSession{workload: w}
	if s.producer, err = amqp091.Dial(url); err != nil {
		return nil, err
	}
	if s.consumer, err = amqp091.Dial(url); err != nil {
		return nil, errors.Join(err, s.producer.Close())
	}
	if err := s.prepare(arguments); err != nil {
		return nil, errors.Join(err, s.producer.Close(), s.consumer.Close())
	}
	return s, nil
}

func (s *amqpSession) prepare(arguments amqp091.Table) (err error) {
	if s.sending, err = s.producer.Channel(); err != nil {
		return err
	}
	if s.receiving, err = s.consumer.Channel(); err != nil {
		return err
	}
	if _, err := s.sending.QueueDeclare(amqpQueue, true, false, false, false, arguments); err != nil {
		return err
	}
	return errors.Join(s.sending.Confirm(false), s.receiving.Qos(amqpWindow, 0, false))
}

func (s *amqpSession) publish(ctx context.Context, bodies [][]byte) error {
	pending := make([]*amqp091.DeferredConfirmation, 0, len(bodies))
	awaitAllBut := func(left int) error {
		for ; len(pending) > left; pending = pending[1:] {
			if acked, err := pending[0].WaitContext(ctx); !acked {
				return errors.Join(errors.New("a publish was not confirmed"), err)
			}
		}
		return nil
	}
	for _, body := range bodies {
		if err := awaitAllBut(amqpWindow - 1); err != nil {
			return err
		}
		message := amqp091.Publishing{DeliveryMode: amqp091.Persistent, Body: body}
		confirm, err := s.sending.PublishWithDeferredConfirm("", amqpQueue, false, false, message)
		if err != nil {
			return err
		}
		pending = append(pending, confirm)
	}
	return awaitAllBut(0)
}

func (s *amqpSession) consume(context.Context) error {
	deliveries, err := s.receiving.Consume(amqpQueue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	s.consumed = make(chan struct{})
	go func() {
		defer close(s.consumed)
		s.consumeErr = s.handleAll(deliveries)
	}()
	return nil
}

func (s *amqpSession) handleAll(deliveries <-chan amqp091.Delivery) error {
	for n := 1; n <= s.workload.messages; n++ {
		d, ok := <-deliveries
		if !ok {
			return fmt.Errorf("the consumer ended after %d messages", n-1)
		}
		s.workload.handle(d.Body)
		if s.workload.sparse || n%ackEvery == 0 || n == s.workload.messages {
			if err := d.Ack(true); err != nil {
				return err
			}
		}
	}
	return nil
}

// backlog closes the consumer's channel first. AMQP does not answer acks or count what is unacked,
// but a close is answered after the acks before it, and puts back the rest.
func (s *amqpSession) backlog(context.Context) (int, error) {
	if s.consumed != nil { // It is nil if a worker process consumed.
		<-s.consumed
	}
	if err := errors.Join(s.consumeErr, s.receiving.Close()); err != nil {
		return 0, err
	}
	state, err := s.sending.QueueDeclarePassive(amqpQueue, true, false, false, false, nil)
	if err == nil && state.Messages > 0 {
		err = fmt.Errorf("%d messages are left after the last ack", state.Messages)
	}
	return 0, err
}

func (s *amqpSession) close() error {
	err := s.consumer.Close()
	if s.consumed != nil {
		<-s.consumed
	}
	_, deleteErr := s.sending.QueueDelete(amqpQueue, false, false, false)
	return errors.Join(err, deleteErr, s.producer.Close())
}
