// Package record turns messages and settings into what the tables hold, and back.
package record

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Tagged text is name=value pairs joined by &. It holds any bytes exactly, and stays readable at a
// SQL prompt: only %, &, control characters and bytes that are not UTF-8 are percent-escaped, and
// = and : in names. Readers skip names that they do not know.

type tags struct{ strings.Builder }

func (t *tags) escape(text string, name bool) {
	plain := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < ' ' || r == 0x7f || r == '%' || r == '&' || name && (r == '=' || r == ':') || r == utf8.RuneError && size == 1 {
			const digits = "0123456789ABCDEF"
			t.WriteString(text[plain:i])
			t.Write([]byte{'%', digits[text[i]>>4], digits[text[i]&15]})
			plain = i + size
		}
		i += size
	}
	t.WriteString(text[plain:])
}

func (t *tags) separate() {
	if t.Len() > 0 {
		t.WriteByte('&')
	}
}

func unescape(text string) (string, error) {
	if !strings.Contains(text, "%") {
		return text, nil
	}
	plain := make([]byte, 0, len(text))
	for {
		before, after, found := strings.Cut(text, "%")
		plain = append(plain, before...)
		if !found {
			return string(plain), nil
		}
		var err error
		if plain, err = hex.AppendDecode(plain, []byte(after[:min(2, len(after))])); err != nil || len(after) < 2 {
			return "", fmt.Errorf("bad escape %q", "%"+after[:min(2, len(after))])
		}
		text = after[2:]
	}
}

// eachTag passes each name as it is written, and each value unescaped.
func eachTag(text string, visit func(name, value string) error) error {
	if text == "" {
		return nil
	}
	for pair := range strings.SplitSeq(text, "&") {
		name, escaped, found := strings.Cut(pair, "=")
		if !found {
			return fmt.Errorf("%.40q has no value", pair)
		}
		value, err := unescape(escaped)
		if err == nil {
			err = visit(name, value)
		}
		if err != nil {
			return fmt.Errorf("%.40q: %w", name, err)
		}
	}
	return nil
}

// tag ties a name to one field of a T. An empty value is not written.
type tag[T any] struct {
	name string
	get  func(*T) string
	set  func(*T, string) error
}

type schema[T any] []tag[T]

func (s schema[T]) encode(t *tags, from *T) {
	for _, tag := range s {
		if value := tag.get(from); value != "" {
			t.separate()
			t.WriteString(tag.name)
			t.WriteByte('=')
			t.escape(value, false)
		}
	}
}

func (s schema[T]) decode(text string, into *T) error {
	return eachTag(text, func(name, value string) error {
		for _, tag := range s {
			if tag.name == name {
				return tag.set(into, value)
			}
		}
		return nil
	})
}

func parsedTag[T any, V comparable](name string, field func(*T) *V, format func(V) string, parse func(string) (V, error)) tag[T] {
	return tag[T]{
		name: name,
		get: func(from *T) string {
			var zero V
			if value := *field(from); value != zero {
				return format(value)
			}
			return ""
		},
		set: func(into *T, text string) (err error) {
			*field(into), err = parse(text)
			return err
		},
	}
}

func textTag[T any, V ~string](name string, field func(*T) *V) tag[T] {
	return parsedTag(name, field, func(v V) string { return string(v) }, func(s string) (V, error) { return V(s), nil })
}

func boolTag[T any](name string, field func(*T) *bool) tag[T] {
	return parsedTag(name, field, strconv.FormatBool, strconv.ParseBool)
}

func durationTag[T any](name string, field func(*T) *time.Duration) tag[T] {
	return parsedTag(name, field, time.Duration.String, time.ParseDuration)
}

func intTag[T any, V int | int64 | uint32 | uint64](name string, field func(*T) *V) tag[T] {
	return parsedTag(name, field, func(v V) string { return strconv.FormatInt(int64(v), 10) }, func(s string) (V, error) {
		n, err := strconv.ParseInt(s, 10, 64)
		return V(n), err
	})
}
