package frontend

import (
	"crypto/tls"
	"net/netip"
	"strings"
)

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// IsPrintable reports whether a shared token can travel in every protocol.
func IsPrintable(token string) bool {
	return !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

// LacksCertificate reports whether TLS is asked for, but could serve no client.
func LacksCertificate(c *tls.Config) bool {
	return c != nil && len(c.Certificates) == 0 && c.GetCertificate == nil && c.GetConfigForClient == nil
}
