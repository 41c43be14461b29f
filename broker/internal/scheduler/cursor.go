package scheduler

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/millrace-mq/millrace/broker/internal/metadb"
	"github.com/millrace-mq/millrace/broker/queue"
)

// A cursor is the name of a schedule. If its holder may not see that one, the name is sealed. It is padded first, which
// hides its length, and makes a sealed cursor longer than any name.

const padding = "\x00"

func (s *Scheduler) sealer(ctx context.Context) (cipher.AEAD, error) {
	key, err := metadb.On(s.engine.DB.Pool()).CursorKey(ctx)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (s *Scheduler) seal(ctx context.Context, tenant, name string) (cursor string, _ error) {
	sealer, err := s.sealer(ctx)
	if err != nil {
		return "", err
	}
	padded := name + strings.Repeat(padding, queue.MaxNameBytes-len(name))
	return base64.RawURLEncoding.EncodeToString(sealer.Seal(nil, nil, []byte(padded), []byte(tenant))), nil
}

func (s *Scheduler) unseal(ctx context.Context, tenant, cursor string) (name string, _ error) {
	if len(cursor) <= queue.MaxNameBytes {
		return cursor, nil
	}
	sealer, err := s.sealer(ctx)
	if err != nil {
		return "", err
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cursor) // what is damaged does not open
	padded, err := sealer.Open(nil, nil, sealed, []byte(tenant))
	if err != nil {
		return "", fmt.Errorf("%w: %.40q is neither a schedule's name, nor the next of an earlier page", queue.ErrInvalid, cursor)
	}
	return strings.TrimRight(string(padded), padding), nil
}
