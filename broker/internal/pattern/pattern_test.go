package pattern_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/internal/pattern"
)

func FuzzCoversAgreesWithARegexp(f *testing.F) {
	for _, glob := range []string{"*", "a", "a.*", "a*a", "*a*b*", "a.*.b", "**", ".*", "*.*", strings.Repeat("*a", 100) + "b"} {
		for _, name := range []string{"", "a", "aa", "a.", "a.b", "ab", "a.x.b", "ba", strings.Repeat("a", 255)} {
			f.Add(glob, name)
		}
	}
	f.Fuzz(func(t *testing.T, glob, name string) {
		if pattern.Check(glob) != nil || !utf8.ValidString(name) {
			return
		}
		stem, dotted := strings.CutSuffix(glob, ".*")
		expression := strings.ReplaceAll(regexp.QuoteMeta(stem), `\*`, ".*")
		if dotted {
			expression += `(\..*)?`
		}
		require.Equal(t, regexp.MustCompile("(?s)^"+expression+"$").MatchString(name), pattern.Compile([]string{glob}).Covers(name))
	})
}

func TestCoversKey(t *testing.T) {
	for _, c := range []struct {
		glob, key string
		want      bool
	}{
		{"*", "#", true},
		{"orders.*", "orders.#", true},
		{"orders.*", "orders.*.eu.#", true},
		{"orders.*", "orders", true},
		{"orders.*", "#", false},
		{"orders.*", "*.placed", false},
		{"orders.*", "#.orders.x", false},
		{"*.placed", "*.placed", true},
		{"*.placed", "#.placed", false}, // it also matches "placed"
		{"*placed", "#.placed", true},
		{"a.*.b", "a.*.b", true},
		{"a.*.b", "a.#.b", false},
		{"a.*.b", "a.#.*.#.#.b", true},
		{"a.#", "a.#", false}, // in a pattern, # is only itself
		{"a.b*", "a.*", false},
		{"a", "a.#", false},
		{"a.*", "a" + strings.Repeat(".#.x", 50), false}, // too many cases to try
	} {
		assert.Equal(t, c.want, pattern.Compile([]string{c.glob}).CoversKey(c.key), "%s over %s", c.glob, c.key)
	}
}
