// Package transcript lets a test read what a program or a logger is still writing. It is here, and
// not in an internal folder, since the tests of both cmd and broker use it.
package transcript

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is enough for a program to start on a busy machine.
const patience = 3 * time.Minute

// Text is what has been written so far. It is safe for concurrent use.
type Text struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *Text) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *Text) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// Await fails the test unless the text comes to match a regular expression.
func (s *Text) Await(t *testing.T, pattern string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Regexp(c, pattern, s.String()) }, patience, 20*time.Millisecond)
}
