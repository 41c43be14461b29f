package console

import (
	"cmp"
	"slices"

	"github.com/millrace-mq/millrace/broker/queue"
)

type cluster struct {
	Nodes       []queue.Node
	Connections listing[queue.Connection]
	Database    *database
}

type database struct {
	queue.Database
	Findings []queue.Finding
	// Unchecked says why there are no findings.
	Unchecked string
}

func clusterPage(v *visit) (err error) {
	var page cluster
	if page.Nodes, err = v.session.Nodes(v.ctx); err != nil {
		return err
	}
	connections, err := v.session.Connections(v.ctx)
	if err != nil {
		return err
	}
	page.Connections = paginate(v, filtered(v, connections, func(c queue.Connection) string {
		return c.Principal + "\n" + c.Client + "\n" + c.Remote + "\n" + c.Node + "\n" + c.Tenant
	}))
	// The checks cost the database more than all the rest, so they are not refreshed.
	if v.IsAdmin() && !v.isRefresh() {
		if page.Database, err = v.examine(); err != nil {
			return err
		}
	}
	return v.renderLive("cluster", "Cluster", page)
}

func (v *visit) examine() (_ *database, err error) {
	var d database
	if d.Database, err = v.session.Database(v.ctx); err != nil {
		return nil, err
	}
	// The hosts matter most just when the checks cannot run.
	if d.Findings, err = v.session.Diagnose(v.ctx); err != nil {
		d.Unchecked = sentence(err.Error())
	}
	order := []queue.Severity{queue.Failure, queue.Warning, queue.Fine}
	slices.SortStableFunc(d.Findings, func(a, b queue.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return &d, nil
}

func drainNode(v *visit) error {
	return v.doneUnless(v.session.SetDraining(v.ctx, v.Query("node"), true), v.URL("/cluster"), "The node is draining: it finishes what it holds, and takes no more.")
}

func resumeNode(v *visit) error {
	return v.doneUnless(v.session.SetDraining(v.ctx, v.Query("node"), false), v.URL("/cluster"), "The node takes work again.")
}

func closeConnection(v *visit) error {
	return v.doneUnless(v.session.CloseConnection(v.ctx, v.Query("id")), v.URL("/cluster"), "The connection closes within a few seconds. What it holds is requeued.")
}
