package broker

import (
	"context"

	"github.com/millrace-mq/millrace/broker/queue"
)

// Browse lists a queue's messages without consuming or locking them.
func (b *Broker) Browse(ctx context.Context, name string, options queue.BrowseOptions) (queue.Page, error) {
	return b.view().Browse(ctx, name, options)
}

// Fetch returns every copy of a message, by queue name, or the one that a CopyID names.
// An acked message has none, ErrNotFound, since a retained copy is found only by its CopyID.
func (b *Broker) Fetch(ctx context.Context, id queue.ID) ([]queue.Stored, error) {
	return b.view().Fetch(ctx, id)
}

// Cancel removes a message from a queue, in whatever state. If it is running, its result is
// refused, and its context ends within about a second, in whichever process it runs.
func (b *Broker) Cancel(ctx context.Context, name string, id queue.ID) error {
	return b.view().Cancel(ctx, name, id)
}

// Purge deletes a queue's messages in these states: by default Ready, Delayed and Blocked; Dead is
// the other choice. It works in small transactions that do not hold consumers up, and returns how
// many it deleted, also if it is interrupted.
func (b *Broker) Purge(ctx context.Context, name string, states ...queue.State) (int64, error) {
	return b.view().Purge(ctx, name, states...)
}

// Discard deletes those of the messages that are parked dead letters of a queue, and returns how
// many, also if it is interrupted. Where several dead letters share an id, give the CopyID of the one
// to delete: an id that could mean another fails the call with ErrConflict, and nothing is deleted.
func (b *Broker) Discard(ctx context.Context, name string, ids ...queue.ID) (int, error) {
	return b.view().Discard(ctx, name, ids...)
}

// Move takes messages in these states from one queue to another: by default Ready, Delayed, Blocked
// and Dead. They keep their ids, delays and the order of their keys, and get fresh attempts. Dead
// letters arrive as dead letters. What is in flight stays, and so does whatever must follow a message
// that stays. It stops with ErrQueueFull if the other queue fills, and returns how many it moved, also
// if it is interrupted.
func (b *Broker) Move(ctx context.Context, from, to string, states ...queue.State) (moved int64, err error) {
	return b.view().Move(ctx, from, to, states...)
}

// Replay sends a span of a topic's retained messages to one queue, as [queue.Replayer] describes.
func (b *Broker) Replay(ctx context.Context, r queue.Replay) (queue.Replayed, error) {
	done, err := b.view().Replay(ctx, r, nil)
	return done.Replayed, err
}

// Redrive sends a queue's parked dead letters back to work with fresh attempts: those named, or
// all. One that cannot go is reported in the result, and does not stop the others.
func (b *Broker) Redrive(ctx context.Context, name string, ids ...queue.ID) (queue.Redriven, error) {
	return b.view().Redrive(ctx, name, ids...)
}
