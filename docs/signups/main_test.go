package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"

	"github.com/millrace-mq/millrace/broker/httpapi"
	"github.com/millrace-mq/millrace/broker/mysqltest"
)

func TestTheProgramAnswersAsItsPageSays(t *testing.T) {
	t.Parallel()
	var server *httpapi.Server
	app := fxtest.New(t, wiring(mysqltest.DSN(t), "127.0.0.1:0", "secret"), fx.Populate(&server))
	defer app.RequireStart().RequireStop()

	const publish = "/v1/topics/user.signed-up/messages"
	for _, c := range []struct {
		method, path, token, body string
		status                    int
	}{
		{http.MethodPost, publish, "secret", `{"email":"ada@example.com","seats":3}`, http.StatusCreated},
		{http.MethodPost, publish, "secret", `{"email":"ada@example.com","seats":"three"}`, http.StatusUnprocessableEntity},
		{http.MethodPost, publish, "secret", `{"seats":1}`, http.StatusCreated},
		{http.MethodPost, publish, "", `{}`, http.StatusUnauthorized},
		{http.MethodGet, "/v1/queues/onboard.welcome/messages?state=dead", "secret", "", http.StatusOK},
		{http.MethodPost, "/v1/queues/onboard.welcome/redrive", "secret", "", http.StatusOK},
		{http.MethodGet, "/login", "", "", http.StatusOK},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, "http://"+server.Addr().String()+c.path, strings.NewReader(c.body))
		require.NoError(t, err)
		if c.token != "" {
			request.Header.Set("Authorization", "Bearer "+c.token)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, c.status, response.StatusCode, "%s %s", c.path, c.body)
	}
}
