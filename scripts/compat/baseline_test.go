package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBreakIsRecordedOnlyByForce(t *testing.T) {
	dir, out := t.TempDir(), t.Output()
	grown := baseline{path: filepath.Join(dir, "grown"), current: []byte("a\nb\n"), breaks: goBreaks}
	broken := baseline{path: filepath.Join(dir, "broken"), current: []byte("b\n"), breaks: goBreaks}
	both := []baseline{grown, broken}
	holds := func(b baseline) string {
		text, err := os.ReadFile(b.path)
		require.NoError(t, err)
		return string(text)
	}
	assert.ErrorIs(t, check(out, both), os.ErrNotExist)
	assert.ErrorIs(t, record(out, both, false), os.ErrNotExist)
	for _, b := range both {
		require.NoError(t, os.WriteFile(b.path, []byte("a\n"), 0o644))
	}

	assert.NoError(t, check(out, both[:1]))
	assert.ErrorIs(t, check(out, both), errBroken)
	assert.ErrorIs(t, record(out, both, false), errBroken)
	assert.Equal(t, "a\n", holds(grown))
	assert.Equal(t, "a\n", holds(broken))

	require.NoError(t, record(out, both[:1], false))
	assert.Equal(t, "a\nb\n", holds(grown))
	require.NoError(t, record(out, both, true))
	assert.NoError(t, check(out, both))
}
