package docs_test

import (
	"context"
	"database/sql"
	"os"
	"time"

	"go.uber.org/fx"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines"
)

// The README's code, with what it takes for granted. It is only compiled.

type (
	Order   struct{}
	Valid   struct{}
	Payment struct{}
	Shop    struct{}
)

func NewShop() *Shop                                         { return &Shop{} }
func (*Shop) Validate(context.Context, Order) (Valid, error) { return Valid{}, nil }
func (*Shop) Charge(context.Context, Valid) (Payment, error) { return Payment{}, nil }
func (*Shop) Email(context.Context, Payment) error           { return nil }
func (*Shop) Book(context.Context, *sql.Tx, Payment) error   { return nil }

var _ = main

var Placed = pipelines.NewTopic[Order]("order.placed")

// A stage that does not fit the one before it does not compile.
func Fulfil(shop *Shop) *pipelines.Flow {
	flow := pipelines.NewFlow("fulfil")
	valid := pipelines.Map(Placed.In(flow), "validate", shop.Validate) // func(context.Context, Order) (Valid, error)
	paid := pipelines.Map(valid, "charge", shop.Charge, pipelines.Attempts(5))
	paid.Handle("email", shop.Email)   // func(context.Context, Payment) error
	paid.HandleTx("ledger", shop.Book) // its SQL commits with the ack
	return flow
}

func main() {
	fx.New(
		fx.Supply(broker.Config{DSN: os.Getenv("MILLRACE_DSN")}), broker.Module, pipelines.Module,
		fx.Provide(NewShop), pipelines.Register(Fulfil),
	).Run()
}

//nolint:ineffassign,staticcheck // The README shows two calls, and leaves out their checks.
func _(ctx context.Context, b *broker.Broker, tx *sql.Tx, order Order) (queue.ID, error) {
	id, err := Placed.Publish(ctx, b, order, pipelines.Delay(time.Minute))
	id, err = Placed.Publish(ctx, b.InTx(tx), order)
	return id, err
}
