package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace-mq/millrace/handlers"
	"github.com/millrace-mq/millrace/pipelines"
)

// Signup is what a producer sends.
type Signup struct {
	Email string `json:"email"`
	Seats int    `json:"seats"`
}

// SignedUp carries each new Signup.
var SignedUp = pipelines.NewTopic[Signup]("user.signed-up")

// Onboard checks a signup, and then both records and welcomes it.
func Onboard(mailer Mailer) *pipelines.Flow {
	flow := pipelines.NewFlow("onboard")
	valid := pipelines.Map(SignedUp.In(flow), "check", check)
	valid.HandleTx("record", record)
	valid.Handle("welcome", mailer.Welcome, pipelines.Attempts(3), pipelines.Backoff(time.Second, time.Minute))
	return flow
}

func check(_ context.Context, s Signup) (Signup, error) {
	if _, err := mail.ParseAddress(s.Email); err != nil {
		return s, handlers.Permanent(err) // No retry would help.
	}
	return s, nil
}

const schema = `CREATE TABLE IF NOT EXISTS signups (
	id    BIGINT AUTO_INCREMENT PRIMARY KEY,
	email TEXT NOT NULL,
	seats BIGINT NOT NULL
)`

// record's row commits with the ack, so there is exactly one for each message.
func record(ctx context.Context, tx *sql.Tx, s Signup) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO signups (email, seats) VALUES (?, ?)", s.Email, s.Seats)
	return err
}

// Mailer stands in for an outside service. It is down while its folder is missing.
type Mailer struct{ Outbox string }

// Welcome may run twice for one message, so it names the file by the message's id.
func (m Mailer) Welcome(ctx context.Context, s Signup) error {
	file := filepath.Join(m.Outbox, fmt.Sprint(handlers.Info(ctx).ID))
	return os.WriteFile(file, []byte("Welcome, "+s.Email+"\n"), 0o600)
}
