package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/auth"
	"github.com/millrace-mq/millrace/broker/console"
	"github.com/millrace-mq/millrace/broker/queue"
)

var csrfField = regexp.MustCompile(`name="csrf" value="([^"]+)"`)

// logInOutsider opens a console as a user who may see nothing that is there, and so finds no end to a page.
func logInOutsider(ctx context.Context, b *broker.Broker) (_ *tab, err error) {
	const user = "outsider"
	authority, password := auth.New(b, auth.Config{}), rand.Text()
	admin, err := authority.Session(ctx, authority.Trusted("bench", ""), "")
	if err != nil {
		return nil, err
	}
	if _, err := admin.PutUser(ctx, user, auth.UserChange{Password: password, Role: auth.Operator}); err != nil {
		return nil, err
	}
	if err := admin.Grant(ctx, user, queue.DefaultTenant, auth.Permissions{Read: []string{"elsewhere.*"}}); err != nil {
		return nil, err
	}
	t, err := openTab(ctx, b, console.Config{Accounts: true})
	if err != nil {
		return nil, err
	}
	t.client.Jar, _ = cookiejar.New(nil) // never fails
	if err := t.logIn(ctx, user, password); err != nil {
		return nil, errors.Join(fmt.Errorf("log in: %w", err), t.close())
	}
	return t, nil
}

func (t *tab) logIn(ctx context.Context, user, password string) error {
	page, err := t.load(ctx, "/login")
	if err != nil {
		return err
	}
	csrf := csrfField.FindStringSubmatch(page)
	if csrf == nil {
		return errors.New("the page has no form")
	}
	form := url.Values{"csrf": {csrf[1]}, "user": {user}, "password": {password}}
	_, err = t.send(ctx, http.MethodPost, "/login", strings.NewReader(form.Encode()))
	return err
}
