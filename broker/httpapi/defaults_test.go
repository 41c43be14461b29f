package httpapi

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

func TestANackWaitsTheUsualBackOff(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.do(publishRoute, "x").is(201).text("id")
	// nack returns how long after the request the message is due.
	nack := func(options string) time.Duration {
		receipt, before := s.receive("q").text("receipt"), s.broker.Now()
		s.do("POST /v1/queues/q/nack", "{"+options+receipts(receipt)+"}").is(200)
		return decode[time.Time](s.do("GET /v1/messages/"+id, "").is(200).field("messages", "0", "due_at")).Sub(before)
	}
	assert.Negative(t, nack(`"release":true,`))
	assert.GreaterOrEqual(t, nack(""), 900*time.Millisecond)
	assert.Less(t, nack(`"delay":"0s",`), 900*time.Millisecond)
	assert.GreaterOrEqual(t, nack(`"delay":null,`), 3900*time.Millisecond)
}

func TestUnsetDefaultsStayUnset(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.do("PATCH /v1/queues/q", `{"max_length":5}`).is(200).has(`{"max_attempts":20}`)
	for _, route := range []string{"GET /v1/queues/q", exportRoute} {
		assert.NotContains(t, s.do(route, "").is(200).body, "dead_retention")
	}
	s.do("PATCH /v1/queues/q", `{"dead_retention":"336h"}`).is(200).has(`{"dead_retention":"336h"}`)
	assert.NotContains(t, s.do("PATCH /v1/queues/q", `{"dead_retention":null}`).is(200).body, "dead_retention")
}

func TestAnExportWithTheEarlierDefaultsStillImports(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const exported = `{"version":1,"queues":[{"name":%q,"topics":[],"max_priority":9,"max_attempts":10,"overflow":"drop-head",
		"ordered":false,"dead_retention":"336h","durable":true,"trace":"failures"}]}`
	s.do(importRoute, fmt.Sprintf(exported, "q")).is(200).equals(`{"created":[],"unchanged":1}`)
	assert.NotContains(t, s.do("GET /v1/queues/q", "").is(200).body, "dead_retention")

	s.do(importRoute, fmt.Sprintf(exported, "new")).is(200)
	s.do(importRoute, `{"version":1,"queues":[{"name":"new"}]}`).is(200).equals(`{"created":[],"unchanged":1}`)
	s.do(importRoute, `{"version":1,"queues":[{"name":"new","max_attempts":11}]}`).fails(409, "conflict", "max_attempts")
}

func TestADrainingNodeHandsOutNothing(t *testing.T) {
	t.Parallel()
	s := newPlatform(t, Config{})
	s.do("PUT /v1/queues/q", "").is(201)
	s.do(batchRoute, "[1,2]").is(201)
	held := s.receive("q")
	s.do("POST /v1/nodes/"+s.broker.NodeID()+"/drain", "").is(204)
	for _, options := range []string{"", "?wait=100ms"} {
		s.do("POST /v1/queues/q/receive"+options, "").is(200).equals(`{"messages":[]}`)
	}
	s.do("POST /v1/queues/q/ack", "{"+receipts(held.text("receipt"))+"}").is(200).equals(`{"stale":[]}`)
	s.do("POST /v1/nodes/"+s.broker.NodeID()+"/resume", "").is(204)
	s.receive("q").has(`{"body":"2","attempt":1}`)
}

func TestOfflineModeIsAnOutage(t *testing.T) {
	t.Parallel()
	server := mysqltest.PrivateServer(t)
	root := mysqltest.Open(t, server.DSN())
	run := func(statement string) {
		_, err := root.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	// Neither mode holds for root.
	run("CREATE USER app@localhost")
	run("GRANT ALL ON millrace.* TO app@localhost")
	var version string
	require.NoError(t, root.QueryRowContext(t.Context(), "SELECT VERSION()").Scan(&version))
	mode := "offline_mode"
	if strings.Contains(version, "MariaDB") {
		mode = "read_only" // It has no other.
	}
	s := newSiteWith(t, broker.Config{DSN: strings.Replace(server.DSN(), "root", "app", 1), Timeout: 2 * time.Second}, Config{})
	s.do(publishRoute, "before").is(201)

	run("SET GLOBAL " + mode + " = ON")
	for _, route := range []string{"GET /readyz", publishRoute, "POST /v1/webhooks/t.a", "POST /v1/queues/q/receive", "PUT /v1/queues/other"} {
		refused := s.do(route, "")
		refused.fails(503, "unavailable")
		assert.NotEmpty(t, refused.header.Get("Retry-After"), route)
	}
	run("SET GLOBAL " + mode + " = OFF")
	require.Eventually(t, func() bool { return s.do(publishRoute, "after").status == http.StatusCreated }, patience, tick)
	assert.Equal(t, []string{"before", "after"}, s.take("q"))
}

// twoDeadCopies leaves a message dead twice in the queue "q", by way of two queues that dead-letter to it.
func (s *site) twoDeadCopies() (id string) {
	reject := func(name string) {
		s.do("POST /v1/queues/"+name+"/nack", `{"dead":true,`+receipts(s.receive(name).text("receipt"))+"}").is(200)
	}
	for _, name := range []string{"a", "b"} {
		s.do("PUT /v1/queues/"+name, `{"topics":["both"],"dead_letter_exchange":"amq.topic","dead_letter_key":"t.dead"}`).is(201)
	}
	id = s.do("POST /v1/topics/both/messages", "x").is(201).text("id")
	for _, name := range []string{"a", "b", "q", "q"} {
		reject(name)
	}
	return id
}

func TestOneOfTwoDeadCopiesIsDiscarded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.do("POST /v1/queues/q/discard", fmt.Sprintf(`{"ids":[%q]}`, s.twoDeadCopies())).fails(409, "conflict")
	copies := s.do("GET /v1/queues/q/messages?state=dead", "").is(200).field("messages")
	s.do("POST /v1/queues/q/discard", fmt.Sprintf(`{"ids":[%q]}`, copies.text("1", "copy_id"))).is(200).equals(`{"discarded":1}`)
	s.do("GET /v1/messages/"+copies.text("1", "copy_id"), "").fails(404, "not_found")
	s.do("GET /v1/messages/"+copies.text("0", "copy_id"), "").is(200).field("messages", "0").has(`{"state":"dead"}`)
}

func TestMove(t *testing.T) {
	t.Parallel()
	s := newPlatform(t, Config{})
	const route = "POST /v1/queues/q/move"
	s.do("PUT /v1/queues/q", "").is(201)
	s.do("PUT /v1/queues/to", `{"max_length":2,"overflow":"reject-publish"}`).is(201)
	s.do(batchRoute, "[1,2,3,4]").is(201)
	s.do("POST /v1/queues/q/nack", `{"dead":true,`+receipts(s.receive("q").text("receipt"))+"}").is(200)

	for body, phrase := range map[string]string{``: `"to"`, `{"to":"q"}`: "another", `{"to":"to","states":[]}`: "empty", `{"to":"to","states":["in_flight"]}`: "in_flight"} {
		s.do(route, body).fails(422, "invalid", phrase)
	}
	s.do(route, `{"to":"nowhere"}`).fails(404, "not_found", "nowhere")
	s.application("reader", `{"read":["*"],"write":["q"]}`).do(route, `{"to":"to"}`).fails(403, "forbidden", `write on queue "to"`)
	s.application("writer", `{"read":["to"],"write":["*"]}`).do(route, `{"to":"to"}`).fails(403, "forbidden", `read on queue "q"`)

	mover := s.application("mover", `{"read":["q"],"write":["to"]}`)
	mover.do(route, `{"to":"to","states":["dead"]}`).is(200).equals(`{"moved":1}`)
	s.do("GET /v1/audit", "").is(200).field("entries", "0").
		has(`{"actor":"app:mover","action":"queue.move","target":"q","detail":"1 moved to \"to\", states [\"dead\"]"}`)
	mover.do(route, `{"to":"to"}`).fails(429, "queue_full", "after moving 2")
	s.do("GET /v1/queues/to", "").is(200).field("counts").has(`{"ready":2,"dead":1}`)
	assert.Equal(t, []string{"4"}, s.take("q"))
}

func TestTheBrokersOwnQueuesAreNotExported(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, err := s.broker.Publish(t.Context(), queue.Message{Topic: "nobody.reads", KeepUnread: true})
	require.NoError(t, err)
	s.do("PUT /v1/queues/delay", `{"message_ttl":"1h","expires":"1s","dead_letter_exchange":"amq.fanout"}`).is(201)
	s.do("POST /v1/queues/delay/messages", "x").is(201)
	require.Eventually(t, func() bool { return strings.Contains(s.do("GET /v1/queues", "").body, "amq.leaving.") }, patience, 20*tick)
	s.do("GET /v1/queues/amq.unread", "").is(200)

	exported := s.do(exportRoute, "").is(200).body
	assert.NotContains(t, exported, "amq.")
	s.do(importRoute, exported).is(200).equals(`{"created":[],"unchanged":2}`)
}
