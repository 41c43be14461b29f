package gate

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/millrace-mq/millrace/broker/httpapi/internal/problem"
	"github.com/millrace-mq/millrace/broker/internal/frontend"
)

func (g *Gate) checkLocal(r *http.Request) error {
	// The handler may be on a user's own listener, which could be on any address.
	_, overUnixSocket := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr)
	if !overUnixSocket && !frontend.IsLoopback(ClientHost(r)) {
		return problem.Forbidden("dev mode serves only this machine; use a token to serve others")
	}
	// A page can point its own domain at 127.0.0.1, and then counts as the same origin.
	if !frontend.IsLoopback(hostOf(r.Host)) {
		return problem.Forbidden("dev mode serves only localhost and loopback addresses, not the host %.80q", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if page, err := url.Parse(origin); err != nil || !strings.EqualFold(page.Host, r.Host) {
			return problem.Forbidden("dev mode refuses requests from the foreign origin %.80q", origin)
		}
	}
	return g.checkOrigin(r)
}

func (g *Gate) checkOrigin(r *http.Request) error {
	if g.origins.Check(r) != nil {
		return problem.Forbidden("the request comes from a web page of a foreign origin")
	}
	return nil
}

// ClientHost is the address that a request came from.
func ClientHost(r *http.Request) string { return hostOf(r.RemoteAddr) }

// hostOf drops the port, if there is one.
func hostOf(address string) string { return (&url.URL{Host: address}).Hostname() }
