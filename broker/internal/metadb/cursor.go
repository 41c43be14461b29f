package metadb

import (
	"context"
	"crypto/rand"
)

// CursorKey returns the 32 secret bytes with which all nodes seal cursors. The first call makes them.
func (c Conn) CursorKey(ctx context.Context) (key []byte, _ error) {
	const selectKey = "SELECT cursor_key FROM mq_cluster WHERE id = 1"
	if err := c.Row(ctx, []any{&key}, selectKey); err != nil || len(key) > 0 {
		return key, err
	}
	key = make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	if _, err := c.Exec(ctx, "UPDATE mq_cluster SET cursor_key = ? WHERE id = 1 AND cursor_key = ''", key); err != nil {
		return nil, err
	}
	err := c.Row(ctx, []any{&key}, selectKey)
	return key, err
}
