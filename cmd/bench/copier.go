package main

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"strings"
)

const (
	// A seed's bodies differ in the last three digits of their numbers. Each copy replaces the others.
	seedRows   = 1000
	copyDigits = numberDigits - 3
)

// copier stores messages several times as fast as a publisher can. It takes a seed of rows that the
// public API stored, and has the server copy them. Each copy gets what a later publish would have:
// fresh ids and times, its own numbers in the bodies, and their checksums.
//
// Its connection skips the binary log. No measurement uses that connection.
type copier struct {
	conn *sql.Conn
	// columns and values are the two lists of the INSERT ... SELECT.
	columns, values string
}

// seed is a table of seedRows messages, numbered from 0.
type seed struct {
	table                  string
	firstID, ids, storedAt int64
}

var copiedAs = map[string]string{
	"id": "id + @ids", "row_id": "row_id + @ids",
	"due_at": "due_at + @later", "stored_at": "stored_at + @later", "wanted_at": "wanted_at + @later",
	"body": fmt.Sprintf("CONCAT(CAST(@digits AS BINARY), SUBSTRING(body, %d))", copyDigits+1), "checksum": "checksum ^ @flips",
}

func newCopier(ctx context.Context, conn *sql.Conn) (*copier, error) {
	if _, err := conn.ExecContext(ctx, "SET SESSION sql_log_bin = 0"); err != nil {
		return nil, err
	}
	c := &copier{conn: conn}
	if err := conn.QueryRowContext(ctx, "SELECT GROUP_CONCAT(column_name) FROM information_schema.columns "+
		"WHERE table_schema = DATABASE() AND table_name = 'mq_message' AND extra NOT LIKE '% GENERATED'").Scan(&c.columns); err != nil {
		return nil, err
	}
	values := strings.Split(c.columns, ",")
	for i, column := range values {
		if value, changes := copiedAs[column]; changes {
			values[i] = value
		}
	}
	c.values = strings.Join(values, ",")
	return c, nil
}

// takeSeed moves every stored message into a new table.
func (c *copier) takeSeed(ctx context.Context, table string) (seed, error) {
	s := seed{table: table}
	for _, statement := range []string{"CREATE TABLE " + table + " AS SELECT * FROM mq_message", "DELETE FROM mq_message"} {
		if _, err := c.conn.ExecContext(ctx, statement); err != nil {
			return s, err
		}
	}
	err := c.conn.QueryRowContext(ctx, "SELECT MIN(LEAST(id, row_id)), MAX(GREATEST(id, row_id)) - MIN(LEAST(id, row_id)) + 1, MAX(stored_at) FROM "+table).
		Scan(&s.firstID, &s.ids, &s.storedAt)
	return s, err
}

// store adds the messages numbered from first up to end. Both are multiples of seedRows.
func (c *copier) store(ctx context.Context, s seed, first, end int) error {
	ids := int64((end-first)/seedRows) * s.ids
	if ids == 0 {
		return nil
	}
	reserved, err := c.conn.ExecContext(ctx, "UPDATE mq_sequence SET next_value = LAST_INSERT_ID(next_value + ?) WHERE name = 'message'", ids)
	if err != nil {
		return err
	}
	endID, err := reserved.LastInsertId()
	if err != nil {
		return err
	}
	for n, id := first, endID-ids; n < end; n, id = n+seedRows, id+s.ids {
		digits := numberText(n)[:copyDigits]
		if _, err := c.conn.ExecContext(ctx, "SET @ids = ?, @later = CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED) - ?, @digits = ?, @flips = ?",
			id-s.firstID, s.storedAt, digits, checksumFlips(digits)); err != nil {
			return err
		}
		if _, err := c.conn.ExecContext(ctx, "INSERT INTO mq_message ("+c.columns+") SELECT "+c.values+" FROM "+s.table); err != nil {
			return err
		}
	}
	return nil
}

// checksumFlips returns the bits of a body's CRC-32C that change when digits replace its leading
// zeros. A CRC is linear, so they are the same for all bodies of one length.
func checksumFlips(digits string) uint32 {
	table, body := crc32.MakeTable(crc32.Castagnoli), make([]byte, defaultBodyBytes)
	copy(body, numberText(0))
	before := crc32.Checksum(body, table)
	copy(body, digits)
	return before ^ crc32.Checksum(body, table)
}
