// Signups takes signups over HTTP, and passes them through a flow.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql"
	"go.uber.org/fx"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/console"
	"github.com/millrace-mq/millrace/broker/httpapi"
	"github.com/millrace-mq/millrace/broker/localmysql"
	"github.com/millrace-mq/millrace/pipelines"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	token, dsn := os.Getenv("TOKEN"), os.Getenv("MILLRACE_DSN")
	if token == "" {
		return errors.New("set TOKEN to a long random secret")
	}
	if dsn == "" {
		mysql, startErr := localmysql.Start(ctx, localmysql.Config{Dir: ".millrace"})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, mysql.Stop()) }()
		dsn = mysql.DSN()
	}

	app := fx.New(wiring(dsn, cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"), token))
	if err := app.Start(ctx); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case end := <-app.Wait():
		if end.ExitCode != 0 {
			err = errors.New("stopped by a failure: see the log")
		}
	}
	stopCtx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return errors.Join(err, app.Stop(stopCtx))
}

func wiring(dsn, addr, token string) fx.Option {
	return fx.Options(
		fx.NopLogger,
		fx.Supply(broker.Config{DSN: dsn}), broker.Module,
		fx.Invoke(createTables),
		fx.Supply(Mailer{Outbox: "outbox"}), pipelines.Module, pipelines.Register(Onboard),
		// Last, so that it starts once the queues exist, and stops first.
		fx.Provide(func(b *broker.Broker) httpapi.Config {
			return httpapi.Config{
				Addr: addr, Token: token,
				Access: httpapi.Full, // The default only takes publishes.
				Console: func(openAPI http.Handler) (http.Handler, error) {
					return console.New(b, console.Config{Token: token, Confined: true, OpenAPI: openAPI})
				},
			}
		}), httpapi.Module,
	)
}

// createTables stands in for your own migrations. The broker makes its tables itself.
func createTables(cfg broker.Config) error {
	db, err := sql.Open("mysql", cfg.DSN)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(context.Background(), schema)
	return err
}
