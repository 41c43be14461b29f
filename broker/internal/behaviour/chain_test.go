package behaviour_test

import (
	"github.com/millrace-mq/millrace/broker/internal/auth"
	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	firstTrace  = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	secondTrace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
)

// heritage is what an output may take from its parent.
type heritage struct {
	root, parent            queue.ID
	correlation, key, trace string
	priority                uint8
}

func heritageOf(m queue.Stored) heritage {
	return heritage{m.RootID, m.ParentID, m.CorrelationID, m.OrderKey, m.Headers.Get("traceparent"), m.Priority}
}

func labelled(name, label, trace string, priority uint8) queue.Message {
	return queue.Message{
		Queue: name, Body: []byte(label), CorrelationID: label, OrderKey: label, Priority: priority,
		Headers: queue.Headers{"traceparent": queue.String(trace), "note": queue.String(label)},
	}
}

func outputsKeepTheChain(u *user) {
	u.declare("middle", queue.Settings{})
	u.declare("out", queue.Settings{})
	u.publish(labelled(jobs, "order", firstTrace, 5))
	first := u.take(jobs, "order")[0]

	tx := queue.Transaction{Messages: to("middle", "a"), Acks: []queue.Receipt{first.Receipt}, IdempotencyKey: "step"}
	ids, err := u.Commit(u.ctx, tx)
	u.must(err)
	repeat, err := u.Commit(u.ctx, tx)
	u.must(err)
	u.Equal(ids, repeat, "a repeat is known for one, though its parent is gone")
	u.Equal(to("middle", "a"), tx.Messages)
	second := u.take("middle", "a")[0]
	u.Equal(heritage{first.ID, first.ID, "order", "order", firstTrace, 5}, heritageOf(second))
	u.NotContains(second.Headers, "note")

	outputs := append(to("out", "plain", "unkeyed"), labelled("out", "own", secondTrace, 2))
	outputs[1].Unkeyed = true
	u.must(errOf(u.Commit(u.ctx, queue.Transaction{Messages: outputs, Acks: []queue.Receipt{second.Receipt}})))
	third := u.take("out", "plain", "unkeyed", "own")
	u.Equal(heritage{first.ID, second.ID, "order", "order", firstTrace, 5}, heritageOf(third[0]))
	u.Equal(heritage{first.ID, second.ID, "order", "", firstTrace, 5}, heritageOf(third[1]))
	u.Equal(heritage{first.ID, second.ID, "own", "own", secondTrace, 2}, heritageOf(third[2]))

	u.declare("keyed", queue.Settings{Ordered: true, Topics: []string{"paid"}, KeyedTopics: []string{"paid"}})
	_, err = u.Commit(u.ctx, queue.Transaction{Messages: []queue.Message{{Topic: "paid"}}, Acks: []queue.Receipt{third[0].Receipt}})
	u.fails(queue.ErrInvalid, err) // its parent's key need not be the one that the topic goes by
}

func outputsOfSeveralAcks(u *user) {
	u.declare("out", queue.Settings{})
	u.publish(labelled(jobs, "a", firstTrace, 0), labelled(jobs, "b", secondTrace, 0))
	in := u.take(jobs, "a", "b")
	outputs := to("out", "of b", "of a", "sum")
	outputs[0].ParentID, outputs[1].ParentID = in[1].ID, in[0].ID
	u.must(errOf(u.Commit(u.ctx, queue.Transaction{Messages: outputs, Acks: []queue.Receipt{in[0].Receipt, in[1].Receipt}})))

	out := u.take("out", "of b", "of a", "sum")
	u.Equal(heritage{in[1].ID, in[1].ID, "b", "b", secondTrace, 0}, heritageOf(out[0]))
	u.Equal(heritage{in[0].ID, in[0].ID, "a", "a", firstTrace, 0}, heritageOf(out[1]))
	u.Zero(heritageOf(out[2]))
}

func outputsKeepTheUndoMark(u *user) {
	u.declare("out", queue.Settings{})
	mark := queue.Headers{queue.UndoHeader: queue.String("order")}
	u.publish(queue.Message{Queue: jobs, Body: []byte("refund"), RootID: "order", Headers: mark})
	outputs := to("out", "plain", "same chain", "other chain", "copied mark")
	outputs[1].RootID, outputs[2].RootID, outputs[3].RootID, outputs[3].Headers = "order", "other", "other", mark
	u.must(errOf(u.Commit(u.ctx, queue.Transaction{Messages: outputs, Acks: []queue.Receipt{u.take(jobs, "refund")[0].Receipt}})))
	var undoes []bool
	for _, m := range u.take("out", "plain", "same chain", "other chain", "copied mark") {
		undoes = append(undoes, m.Undoes())
	}
	u.Equal([]bool{true, true, false, false}, undoes)
}

func chainRights(u *user) {
	u.declare("out", queue.Settings{})
	u.publish(labelled(jobs, "order", firstTrace, 0))
	in := u.take(jobs, "order")[0]
	tx := queue.Transaction{Messages: to("out", "x"), Acks: []queue.Receipt{in.Receipt}}

	u.fails(queue.ErrForbidden, errOf(u.as("writer", auth.Permissions{Write: []string{"out"}}).Commit(u.ctx, tx)))
	u.fails(queue.ErrForbidden, errOf(u.as("reader", auth.Permissions{Read: []string{jobs}}).Commit(u.ctx, tx)))
	u.must(errOf(u.broker.PutTenant(u.ctx, "neighbour", queue.Quotas{})))
	neighbour := u.connect(u.t, "neighbour", owner)
	u.must(errOf(neighbour.DeclareQueue(u.ctx, "out", queue.Settings{})))
	u.fails(queue.ErrLeaseLost, errOf(neighbour.Commit(u.ctx, tx)))
	u.holds(jobs, queue.Counts{InFlight: 1})

	u.must(errOf(u.Commit(u.ctx, tx)))
	u.Equal(in.ID, u.take("out", "x")[0].ParentID)
}
