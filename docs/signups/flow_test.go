package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/pipelines/pipelinetest"
)

func TestOnboard(t *testing.T) {
	t.Parallel()
	rig := pipelinetest.New(t)
	_, err := rig.DB().ExecContext(t.Context(), schema)
	require.NoError(t, err)
	outbox := filepath.Join(t.TempDir(), "outbox")
	rig.Start(Onboard(Mailer{Outbox: outbox}))

	pipelinetest.Publish(rig, SignedUp, Signup{Email: "ada@example.com", Seats: 3})
	pipelinetest.Publish(rig, SignedUp, Signup{Email: "nobody", Seats: 1})
	rig.Advance(time.Hour) // through every retry

	var seats int
	require.NoError(t, rig.DB().QueryRowContext(t.Context(), "SELECT SUM(seats) FROM signups").Scan(&seats))
	require.Equal(t, 3, seats)
	require.Len(t, pipelinetest.DeadLetters[Signup](rig, "onboard.check"), 1)
	require.Len(t, pipelinetest.DeadLetters[Signup](rig, "onboard.welcome"), 1)

	require.NoError(t, os.Mkdir(outbox, 0o700))
	_, err = rig.Broker().Redrive(t.Context(), "onboard.welcome")
	require.NoError(t, err)
	rig.Drain()
	sent, err := os.ReadDir(outbox)
	require.NoError(t, err)
	require.Len(t, sent, 1)
}
