package join

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/sqltext"
)

// joinRows is the most joins or slots that one statement names.
const joinRows = 500

// A scan of these nearly empty tables would wait for other transactions' rows.
const (
	// ofQueue is a range because, given an equality, the server may look up that prefix alone. The
	// list is what sends it to one shard on Vitess. queueArgs fills it in.
	ofQueue = ` WHERE queue_id >= ? AND queue_id <= ? AND queue_id IN (?, ?) AND `
	// keyedDelete keeps MariaDB to a key range. MySQL needs a hint, and neither honours FORCE INDEX.
	keyedDelete = `/*M! SET STATEMENT sql_safe_updates = 1 FOR */ DELETE `
)

// The lists of placeholders go in at %s.
const (
	joinColumns = `queue_id, token, message_id, expected, arrived, failed, bytes, deadline_at,
		fork, priority, correlation_id, order_key, root_id, parent_id, undoes`
	selectJoins = `SELECT ` + joinColumns + ` FROM mq_join FORCE INDEX (PRIMARY) `

	insertEmptyJoins = `INSERT INTO mq_join (queue_id, token) VALUES %s ON DUPLICATE KEY UPDATE expected = expected`
	selectForUpdate  = selectJoins + ofQueue + `token IN (%s) FOR UPDATE`
	selectByToken    = selectJoins + ofQueue + `token IN (%s)`
	selectOwner      = `SELECT tenant, name FROM mq_queue WHERE queue_id = ?`
	pageJoins        = selectJoins + `WHERE (queue_id = ? AND token > ?) OR queue_id > ? ORDER BY queue_id, token LIMIT ?`
	upsertJoins      = `INSERT INTO mq_join (` + joinColumns + `) VALUES %s ON DUPLICATE KEY UPDATE
		message_id = VALUES(message_id), expected = VALUES(expected), arrived = VALUES(arrived), failed = VALUES(failed),
		bytes = VALUES(bytes), deadline_at = VALUES(deadline_at), fork = VALUES(fork), priority = VALUES(priority),
		correlation_id = VALUES(correlation_id), order_key = VALUES(order_key),
		root_id = VALUES(root_id), parent_id = VALUES(parent_id), undoes = VALUES(undoes)`
	deleteByToken = keyedDelete + `/*+ INDEX(mq_join PRIMARY) */ FROM mq_join` + ofQueue + `token IN (%s)`
)

func queueArgs(id uint64, rest ...any) []any { return append([]any{id, id, id, id ^ 1}, rest...) }

// State is the state of one message's join or scatter.
type State struct {
	Queue uint64
	Token string
	// MessageID is the message that stands for the join. It is empty in a row that was just reserved.
	MessageID queue.ID
	// Expected, Arrived and Failed count slots. Bytes is the size of those that have arrived.
	Expected, Arrived, Failed, Bytes int
	DeadlineAt                       int64
	Envelope
}

// Envelope is what a joined message inherits.
type Envelope struct {
	Fork                    string
	Priority                uint8
	CorrelationID, OrderKey string
	RootID, ParentID        queue.ID
	Undoes                  bool
}

// Complete reports whether every result is in.
func (j *State) Complete() bool { return j.Arrived == j.Expected }

// Quiet reports whether every branch has either arrived or failed.
func (j *State) Quiet() bool { return j.Arrived+j.Failed == j.Expected }

// reserveJoins makes an empty row for each token that has none, so that it can be locked. Sorted
// tokens keep transactions from deadlocking.
func reserveJoins(ctx context.Context, tx *broker.Tx, queueID uint64, tokens []string) error {
	for chunk := range slices.Chunk(tokens, joinRows) {
		args := make([]any, 0, 2*len(chunk))
		for _, token := range chunk {
			args = append(args, queueID, []byte(token))
		}
		if _, err := tx.Exec(ctx, sqltext.WithRows(insertEmptyJoins, len(chunk), len(args)), args...); err != nil {
			return err
		}
	}
	return nil
}

// lockJoins locks and returns those of the joins that exist.
func lockJoins(ctx context.Context, tx *broker.Tx, queueID uint64, tokens []string) ([]*State, error) {
	return joinsOf(ctx, tx, selectForUpdate, queueID, tokens)
}

// readJoins is lockJoins without the locks.
func readJoins(ctx context.Context, tx *broker.Tx, queueID uint64, tokens []string) ([]*State, error) {
	return joinsOf(ctx, tx, selectByToken, queueID, tokens)
}

func joinsOf(ctx context.Context, tx *broker.Tx, statement string, queueID uint64, tokens []string) (joins []*State, err error) {
	for chunk := range slices.Chunk(tokens, joinRows) {
		text, args := withTokens(statement, queueID, chunk)
		if err := tx.Query(ctx, scanJoin(&joins), text, args...); err != nil {
			return nil, err
		}
	}
	return joins, nil
}

// readJoin returns a join, or nil, without locking it.
func readJoin(ctx context.Context, tx *broker.Tx, queueID uint64, token string) (*State, error) {
	joins, err := readJoins(ctx, tx, queueID, []string{token})
	if len(joins) == 0 {
		return nil, err
	}
	return joins[0], nil
}

// ownerOfJoins returns the tenant and the name of a queue. Both are empty if it has been deleted.
func ownerOfJoins(ctx context.Context, tx *broker.Tx, queueID uint64) (tenant, name string, err error) {
	err = tx.Query(ctx, func(rows *sql.Rows) error { return rows.Scan(&tenant, &name) }, selectOwner, queueID)
	return tenant, name, err
}

// joinsAfter returns the next joins of any queue, without locking them.
func joinsAfter(ctx context.Context, tx *broker.Tx, after *State, limit int) (joins []*State, err error) {
	err = tx.Query(ctx, scanJoin(&joins), pageJoins, after.Queue, []byte(after.Token), after.Queue, limit)
	return joins, err
}

// saveJoins writes locked joins back.
func saveJoins(ctx context.Context, tx *broker.Tx, joins []*State) error {
	for chunk := range slices.Chunk(joins, joinRows) {
		var args []any
		for _, j := range chunk {
			args = append(args, j.Queue, []byte(j.Token), []byte(j.MessageID), j.Expected, j.Arrived, j.Failed, j.Bytes, j.DeadlineAt,
				[]byte(j.Fork), int(j.Priority), []byte(j.CorrelationID), []byte(j.OrderKey), []byte(j.RootID), []byte(j.ParentID), j.Undoes)
		}
		if _, err := tx.Exec(ctx, sqltext.WithRows(upsertJoins, len(chunk), len(args)), args...); err != nil {
			return err
		}
	}
	return nil
}

// deleteJoins removes locked joins with their slots.
func deleteJoins(ctx context.Context, tx *broker.Tx, queueID uint64, tokens []string) error {
	if err := clearSlots(ctx, tx, queueID, tokens); err != nil {
		return err
	}
	return execForTokens(ctx, tx, deleteByToken, queueID, tokens)
}

func scanJoin(into *[]*State) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		j := &State{}
		*into = append(*into, j)
		return rows.Scan(&j.Queue, &j.Token, &j.MessageID, &j.Expected, &j.Arrived, &j.Failed, &j.Bytes, &j.DeadlineAt,
			&j.Fork, &j.Priority, &j.CorrelationID, &j.OrderKey, &j.RootID, &j.ParentID, &j.Undoes)
	}
}

func execForTokens(ctx context.Context, tx *broker.Tx, statement string, queueID uint64, tokens []string) error {
	for chunk := range slices.Chunk(tokens, joinRows) {
		text, args := withTokens(statement, queueID, chunk)
		if _, err := tx.Exec(ctx, text, args...); err != nil {
			return err
		}
	}
	return nil
}

func withTokens(statement string, queueID uint64, tokens []string) (text string, args []any) {
	args = queueArgs(queueID)
	for _, token := range tokens {
		args = append(args, []byte(token))
	}
	return fmt.Sprintf(statement, sqltext.ListOf("?", ", ", len(tokens))), args
}
