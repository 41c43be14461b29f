package pipelines

import (
	"bytes"
	"encoding/json"
	"slices"
)

// deadCodec writes a line of JSON about the death, and then the value as its own stream would.
type deadCodec[T any] struct{ of *source[T] }

func (c deadCodec[T]) ContentType() string { return "" }

func (c deadCodec[T]) Encode(d DeadLetter[T]) ([]byte, error) {
	value, err := c.of.codec.Encode(d.Value)
	if err != nil {
		return nil, err
	}
	about, err := json.Marshal(DeadLetter[struct{}]{struct{}{}, d.ID, d.Stage, d.Reason, d.Error, d.Attempts, d.At})
	return slices.Concat(about, []byte("\n"), value), err
}

func (c deadCodec[T]) Decode(body []byte) (d DeadLetter[T], err error) {
	about, value, _ := bytes.Cut(body, []byte("\n"))
	if err = json.Unmarshal(about, &d); err == nil {
		d.Value, err = c.of.codec.Decode(value)
	}
	return d, err
}
