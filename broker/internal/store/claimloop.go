package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"
)

// Claimer directs a ClaimLoop. Its methods are never called at the same time.
type Claimer interface {
	// Next waits until there is reason to claim, and says what. Nil ends the loop.
	Next() *Claim
	// Took receives each claim's result after its transaction has ended. The rows are leased only
	// if err is nil, and may be if it is ErrOutcomeUnknown.
	Took(claim *Claim, rows []Claimed, err error)
}

// ClaimLoop claims through a watermill-sql Subscriber until the claimer says to stop. A claim that
// has begun always runs to its end, so that no lease is taken and then forgotten.
//
// The Subscriber expects to read a log while its transaction stays open. Here each batch is one of
// its rows, acked at once; its offset update stamps the leases; and its back-off, which runs after
// the commit, hands the batch over and waits for the next reason to claim.
func (s *Store) ClaimLoop(ctx context.Context, claimer Claimer) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	a := &claimAdapter{pool: s.main, store: s, claimer: claimer, stop: stop, claim: claimer.Next()}
	if a.claim == nil {
		return nil
	}
	subscriber, err := wsql.NewSubscriber(a, wsql.SubscriberConfig{
		SchemaAdapter: a, OffsetsAdapter: a, BackoffManager: a,
	}, commitLog{adapter: a})
	if err != nil {
		return fmt.Errorf("make a subscriber: %w", err)
	}
	batches, err := subscriber.Subscribe(ctx, watermillTopic)
	if err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	for batch := range batches {
		batch.Ack()
	}
	return subscriber.Close()
}

// claimAdapter is every extension point of one watermill-sql Subscriber, and runs on its goroutine.
type claimAdapter struct {
	*pool
	store   *Store
	claimer Claimer
	stop    context.CancelFunc

	claim *Claim
	round claimRound
}

// claimRound is what one transaction has done so far.
type claimRound struct {
	tx        Conn
	locking   string
	claimed   []Claimed
	last      *statement
	stamped   bool
	commitErr error
}

// errNoCandidates spares an empty claim its transaction.
var errNoCandidates = errors.New("nothing to claim")

func (a *claimAdapter) BeginTx(ctx context.Context, _ *sql.TxOptions) (*sql.Tx, error) {
	find := func(c Conn) error {
		err := c.findCandidates(ctx, a.claim)
		if err == nil && len(a.claim.candidates) == 0 {
			return errNoCandidates
		}
		return err
	}
	throttle := a.claim.Throttle
	if throttle == nil {
		if err := find(a.store.Conn); err != nil {
			return nil, err
		}
	}
	tx, err := a.pool.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	a.round.tx = Conn{db: tx, store: a.store}
	if throttle != nil {
		if err = throttle.open(ctx, a.round.tx, a.claim); err == nil {
			err = find(a.round.tx)
		}
	}
	if err == nil {
		a.round.locking, err = a.round.tx.claimSelect(ctx, a.claim, a.contested)
	}
	if err != nil {
		_ = tx.Rollback() // the first error says what happened
		return nil, err
	}
	return tx, nil
}

// contested leaves a stretch to the claim that most likely has it. A sweep from the head tries every row.
func (a *claimAdapter) contested(stretch []Lease) []Lease {
	if len(a.claim.After) == 0 {
		return stretch
	}
	return stretch[:1]
}

func (a *claimAdapter) SelectQuery(string, string, wsql.OffsetsAdapter) wsql.Query {
	return wsql.Query{Query: a.round.locking}
}

// UnmarshalMessage reads the whole result, since the Subscriber never checks how a result ended.
// It decodes nothing, so a corrupt message cannot fail its batch.
func (a *claimAdapter) UnmarshalMessage(scanner wsql.Scanner) (wsql.Row, error) {
	err := a.readBatch(scanner)
	return wsql.Row{Offset: 1, Msg: message.NewMessage("", nil)}, err
}

func (a *claimAdapter) readBatch(scanner wsql.Scanner) error {
	result, ok := scanner.(*sql.Rows)
	if !ok {
		return fmt.Errorf("watermill-sql passed a %T, not rows", scanner)
	}
	var (
		rows    []*Row
		scanned Row
		targets = rowTargets(&scanned)
	)
	for more := true; more; more = result.Next() {
		if err := result.Scan(targets...); err != nil {
			return err
		}
		rows = append(rows, new(scanned))
	}
	if err := result.Err(); err != nil {
		return err
	}
	ctx := context.Background() // the driver's time-outs bound these statements
	var throttling []*statement
	if t := a.claim.Throttle; t != nil {
		var err error
		if rows, throttling, err = t.pass(ctx, a.round.tx, a.claim, rows); err != nil {
			return err
		}
	}
	claimed, statements := a.store.stamp(a.claim, rows)
	statements = append(statements, throttling...)
	// The Subscriber runs one statement after the select, so any others go here.
	last := len(statements) - 1
	for _, s := range statements[:last] {
		if _, err := a.round.tx.run(ctx, s); err != nil {
			return err
		}
	}
	a.round.claimed, a.round.last = claimed, statements[last]
	return nil
}

func (a *claimAdapter) AckMessageQuery(string, wsql.Row, string) wsql.Query {
	a.round.stamped = true
	return wsql.Query{Query: a.round.last.String(), Args: a.round.last.args}
}

func (a *claimAdapter) HandleError(_ watermill.LoggerAdapter, _ bool, err error) time.Duration {
	round := a.round
	a.round = claimRound{}
	a.claim.conclude(round.claimed)
	switch {
	case errors.Is(err, errNoCandidates):
		a.claimer.Took(a.claim, nil, nil)
	case err != nil:
		a.claimer.Took(a.claim, nil, a.store.translate(err))
	case round.commitErr == nil && round.claimed != nil && !round.stamped:
		a.claimer.Took(a.claim, round.claimed, a.store.translateCommit(errors.New("the claim was cut short")))
	default:
		a.claimer.Took(a.claim, round.claimed, a.store.translateCommit(round.commitErr))
	}
	if a.claim = a.claimer.Next(); a.claim == nil {
		a.stop()
		return time.Hour // so that the Subscriber sees the stop before its timer
	}
	return 0
}

// The pool's connections are already READ COMMITTED; saying so again would cost a round trip.
func (*claimAdapter) SubscribeIsolationLevel() sql.IsolationLevel { return sql.LevelDefault }

func (*claimAdapter) InsertQuery(string, message.Messages) (wsql.Query, error) {
	return wsql.Query{}, errors.ErrUnsupported
}

func (*claimAdapter) ConsumedMessageQuery(string, wsql.Row, string, []byte) wsql.Query {
	return wsql.Query{}
}

func (*claimAdapter) NextOffsetQuery(string, string) wsql.Query            { return wsql.Query{} }
func (*claimAdapter) SchemaInitializingQueries(string) []wsql.Query        { return nil }
func (*claimAdapter) BeforeSubscribingQueries(string, string) []wsql.Query { return nil }

// commitLog catches a failed commit, which the Subscriber reports only to its logger.
type commitLog struct {
	watermill.NopLogger
	adapter *claimAdapter
}

func (l commitLog) Error(_ string, err error, _ watermill.LogFields) { l.adapter.round.commitErr = err }
func (l commitLog) With(watermill.LogFields) watermill.LoggerAdapter { return l }
