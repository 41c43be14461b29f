package main

import (
	"context"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/millrace-mq/millrace/scripts/rabbitmq"
)

// rabbitTuning is for throughput on few connections: large socket buffers, and no flow control
// by a quorum queue within the client's window of confirms.
var rabbitTuning = []string{
	"tcp_listen_options.nodelay = true", "tcp_listen_options.sndbuf = 196608", "tcp_listen_options.recbuf = 196608",
	"quorum_queue.commands_soft_limit = 1000",
}

func startRabbit(ctx context.Context) (*rabbitmq.Server, error) {
	return rabbitmq.Start(ctx, rabbitTuning...)
}

// rabbitQueue opens one durable queue of a type, on a single node.
func rabbitQueue(queueType string) func(context.Context, string, workload) (session, error) {
	return func(_ context.Context, url string, w workload) (session, error) {
		return openAMQP(url, amqp091.Table{amqp091.QueueTypeArg: queueType}, w)
	}
}
