package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/client"
	"github.com/millrace-mq/millrace/cmd/millrace/internal/certs"
	"github.com/millrace-mq/millrace/cmd/millrace/internal/exit"
)

// identity is the files of a certificate that is its own authority.
type identity struct{ ca, cert, key string }

func newIdentity(t *testing.T) identity { return identityFor(t, net.IPv4(127, 0, 0, 1)) }

func identityFor(t *testing.T, hosts ...net.IP) identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: hosts,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	file := func(kind string, der []byte) string {
		return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return identity{ca: file("CERTIFICATE", certDER), cert: file("CERTIFICATE", certDER), key: file("PRIVATE KEY", keyDER)}
}

func TestTLSOnEveryListenerFollowsRenewal(t *testing.T) {
	old, renewed := newIdentity(t), newIdentity(t)
	r := newRig(t, "--token", secret, "--tls-cert", old.cert, "--tls-key", old.key).with("--token", secret)
	serves := func(id identity) {
		t.Helper()
		r.ok("whoami --ca", id.ca)
		trust, err := certs.Client(id.ca)
		require.NoError(t, err)
		err = dial(t, client.Config{Servers: []string{r.server.tcpAddr()}, Token: secret, TLS: trust})
		require.NoError(t, err)
	}
	serves(old)
	assert.Contains(t, r.fails(exit.Unreachable, "queue create q --ca", renewed.ca), "certificate")
	assert.Contains(t, r.via("--server", strings.Replace(r.server.url(), "https", "http", 1)).fails(exit.Usage, "whoami"), "HTTPS")

	require.NoError(t, os.Rename(renewed.cert, old.cert))
	serves(old)
	assert.Equal(t, 1, strings.Count(r.server.said(), "keeping the old TLS certificate"))
	require.NoError(t, os.Rename(renewed.key, old.key))
	serves(renewed)
}
