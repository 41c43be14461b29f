package join

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/pipelines/internal/sqltext"
)

const (
	// These keep a statement within a packet of 1 MiB, even if every byte has to be escaped.
	pieceBytes     = 64 << 10
	statementBytes = 256 << 10
	// A page is at most 64 MiB.
	pagePieces = 1000
	// smallJoinSlots is the most slots in a join that is given to readSmallJoins.
	smallJoinSlots = 100
)

const (
	fromSlots = ` FROM mq_join_slot FORCE INDEX (PRIMARY)` + ofQueue
	inOrder   = ` ORDER BY queue_id, token, slot, piece`

	insertSlots = `INSERT INTO mq_join_slot (queue_id, token, slot, piece, failed, data) VALUES %s
		ON DUPLICATE KEY UPDATE failed = VALUES(failed), data = VALUES(data)`
	selectFilled  = `SELECT token, slot, failed` + fromSlots + `piece = 0 AND (%s)`
	selectTexts   = `SELECT token, slot, data` + fromSlots + `piece = 0 AND (%s)`
	selectSmall   = `SELECT token, data` + fromSlots + `token IN (%s) AND NOT failed` + inOrder
	selectFailure = `SELECT data` + fromSlots + `token = ? AND failed` + inOrder + ` LIMIT 1`
	pageSlots     = `SELECT slot, piece, failed, data` + fromSlots + `token = ?
		AND ((slot = ? AND piece >= ?) OR (slot > ? AND slot < ?))` + inOrder + ` LIMIT ?`
	deleteFromSlots    = keyedDelete + `/*+ INDEX(mq_join_slot PRIMARY) */ FROM mq_join_slot` + ofQueue
	deleteSlotsByToken = deleteFromSlots + `token IN (%s)`
	deleteKeys         = deleteFromSlots + `(%s)`
)

// SlotKey names one branch of one join.
type SlotKey struct {
	Token string
	Index int
}

// Slot is a branch's result or, if it Failed, the text that says why.
type Slot struct {
	SlotKey
	Failed bool
	Data   []byte
}

// filledSlots returns those of the slots that are stored, each with whether it failed.
func filledSlots(ctx context.Context, tx *broker.Tx, queueID uint64, keys []SlotKey) (map[SlotKey]bool, error) {
	failed := map[SlotKey]bool{}
	return failed, queryKeys(ctx, tx, selectFilled, queueID, keys, func(rows *sql.Rows) error {
		var slot Slot
		err := rows.Scan(&slot.Token, &slot.Index, &slot.Failed)
		failed[slot.SlotKey] = slot.Failed
		return err
	})
}

// slotTexts returns those of the slots that are stored, each with its first piece.
func slotTexts(ctx context.Context, tx *broker.Tx, queueID uint64, keys []SlotKey) (map[SlotKey]string, error) {
	texts := map[SlotKey]string{}
	return texts, queryKeys(ctx, tx, selectTexts, queueID, keys, func(rows *sql.Rows) error {
		var slot Slot
		err := rows.Scan(&slot.Token, &slot.Index, &slot.Data)
		texts[slot.SlotKey] = string(slot.Data)
		return err
	})
}

func queryKeys(ctx context.Context, tx *broker.Tx, statement string, queueID uint64, keys []SlotKey, scan func(*sql.Rows) error) error {
	for chunk := range slices.Chunk(keys, joinRows) {
		text, args := withKeys(statement, queueID, chunk)
		if err := tx.Query(ctx, scan, text, args...); err != nil {
			return err
		}
	}
	return nil
}

func withKeys(statement string, queueID uint64, keys []SlotKey) (text string, args []any) {
	args = queueArgs(queueID)
	for _, key := range keys {
		args = append(args, []byte(key.Token), key.Index)
	}
	return fmt.Sprintf(statement, sqltext.ListOf("(token = ? AND slot = ?)", " OR ", len(keys))), args
}

// deleteSlots removes single slots of locked joins.
func deleteSlots(ctx context.Context, tx *broker.Tx, queueID uint64, keys []SlotKey) error {
	for chunk := range slices.Chunk(keys, joinRows) {
		text, args := withKeys(deleteKeys, queueID, chunk)
		if _, err := tx.Exec(ctx, text, args...); err != nil {
			return err
		}
	}
	return nil
}

// fillSlots stores slots of locked joins. A result replaces a failure, which is always one piece.
func fillSlots(ctx context.Context, tx *broker.Tx, queueID uint64, slots []Slot) error {
	var (
		args       []any
		rows, size int
	)
	flush := func() error {
		if rows == 0 {
			return nil
		}
		_, err := tx.Exec(ctx, sqltext.WithRows(insertSlots, rows, len(args)), args...)
		args, rows, size = nil, 0, 0
		return err
	}
	for _, slot := range slots {
		if slot.Failed {
			slot.Data = slot.Data[:min(len(slot.Data), pieceBytes)]
		}
		for piece := 0; piece == 0 || len(slot.Data) > 0; piece++ {
			data := slot.Data[:min(len(slot.Data), pieceBytes)]
			if slot.Data = slot.Data[len(data):]; data == nil {
				data = []byte{} // nil would be NULL
			}
			args = append(args, queueID, []byte(slot.Token), slot.Index, piece, slot.Failed, data)
			if rows, size = rows+1, size+len(data); rows < joinRows && size < statementBytes {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// clearSlots empties locked joins.
func clearSlots(ctx context.Context, tx *broker.Tx, queueID uint64, tokens []string) error {
	return execForTokens(ctx, tx, deleteSlotsByToken, queueID, tokens)
}

// readSmallJoins returns the results, in order, of complete joins whose slots are one piece each.
func readSmallJoins(ctx context.Context, tx *broker.Tx, queueID uint64, tokens []string) (map[string][][]byte, error) {
	results := map[string][][]byte{}
	for chunk := range slices.Chunk(tokens, 100) {
		text, args := withTokens(selectSmall, queueID, chunk)
		err := tx.Query(ctx, func(rows *sql.Rows) error {
			var slot Slot
			err := rows.Scan(&slot.Token, &slot.Data)
			results[slot.Token] = append(results[slot.Token], slot.Data)
			return err
		}, text, args...)
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// firstFailure returns why the first of a join's failed slots did.
func firstFailure(ctx context.Context, tx *broker.Tx, j *State) (why string, err error) {
	err = tx.Query(ctx, func(rows *sql.Rows) error { return rows.Scan(&why) }, selectFailure, queueArgs(j.Queue, []byte(j.Token))...)
	return why, err
}

// readResults returns a join's first n results, with nil for those that have not arrived. Each page
// has a transaction of its own, so that no size runs into a time-out.
func readResults(ctx context.Context, b *broker.Broker, j *State, n int) ([][]byte, error) {
	type piece struct {
		Slot
		number int
	}
	results := make([][]byte, n)
	for slot, next := 0, 0; ; {
		var page []piece
		err := b.Atomically(ctx, func(tx *broker.Tx) error {
			page = page[:0]
			return tx.Query(ctx, func(rows *sql.Rows) error {
				var p piece
				err := rows.Scan(&p.Index, &p.number, &p.Failed, &p.Data)
				page = append(page, p)
				return err
			}, pageSlots, queueArgs(j.Queue, []byte(j.Token), slot, next, slot, n, pagePieces)...)
		})
		if err != nil {
			return nil, err
		}
		for _, p := range page {
			switch slot, next = p.Index, p.number+1; {
			case p.Failed:
			case p.number == 0:
				results[slot] = append([]byte{}, p.Data...)
			default:
				results[slot] = append(results[slot], p.Data...)
			}
		}
		if len(page) < pagePieces {
			return results, nil
		}
	}
}
