package sitetest

import (
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/pebble"
	"shorthop/internal/testkit/servers"
	"shorthop/models/domains"
)

// httpsSite has --https, and an authority and a DNS server of its own.
type httpsSite struct {
	*testkit.Site
	t         *testing.T
	host      string
	authority *pebble.Authority
}

// reach says which of a site's ports the authority gets through to.
type reach struct{ port80, port443 bool }

var bothPorts = reach{port80: true, port443: true}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := servers.FreeAddress()
	testkit.Must(t, err)
	return address
}

// startHTTPSSite serves a host. Each test has names of its own, as certmagic keeps open challenges by name for the process.
func startHTTPSSite(t *testing.T, host string, open reach, more ...string) *httpsSite {
	t.Helper()
	plain, secure, closed := freeAddress(t), freeAddress(t), freeAddress(t)
	dns := testkit.DNS(t)
	dns.Set(host, "A", "127.0.0.1")
	options := pebble.Options{Dir: t.TempDir(), DNS: dns, HTTP: closed, HTTPS: closed}
	if open.port80 {
		options.HTTP = plain
	}
	if open.port443 {
		options.HTTPS = secure
	}
	authority, err := pebble.Start(options)
	testkit.Must(t, err)
	t.Cleanup(authority.Close)

	flags := []string{"--https", host, "--listen", plain, "--https-listen", secure, "--dns-server", dns.Address}
	flags = append(flags, more...)
	s := &httpsSite{Site: testkit.New(t, append(flags, authority.Flags()...)...), t: t, host: host, authority: authority}
	s.DNS, s.URL = dns, "https://"+host
	return s
}

// signIn takes a client to the main host, over HTTPS.
func (s *httpsSite) signIn(client *testkit.Client) *testkit.Client {
	s.t.Helper()
	s.awaitCertificate(s.host)
	client.HTTP.Transport = s.authority.Transport(s.Config.Listen, s.Config.HTTPS.Listen)
	return client.SignIn()
}

func (s *httpsSite) served(host string) (*x509.Certificate, error) {
	return s.authority.Served(s.t.Context(), s.Config.HTTPS.Listen, host)
}

func (s *httpsSite) awaitCertificate(host string) (leaf *x509.Certificate) {
	s.t.Helper()
	testkit.Eventually(s.t, host+" has a certificate", func() bool {
		leaf, _ = s.served(host)
		return leaf != nil && s.Count("certificates WHERE host = ? AND sealed IS NOT NULL", host) == 1
	})
	return leaf
}

// verify adds a domain with its proof, and returns its page.
func (s *httpsSite) verify(owner *testkit.Client, host string) (domains.Domain, string) {
	s.t.Helper()
	domain, err := s.Domains.Add(s.t.Context(), owner.Actor, host)
	testkit.Must(s.t, err)
	name, value := domain.Record()
	s.DNS.Set(name, "TXT", value)
	testkit.Must(s.t, s.Domains.Verify(s.t.Context(), owner.Actor, domain.ID))
	return domain, fmt.Sprint("/app/settings/domains/", domain.ID)
}

// pass lets time go by, and has the service notice.
func (s *httpsSite) pass(d time.Duration) {
	s.Clock.Advance(d)
	testkit.Must(s.t, s.Certificates.Reload(s.t.Context()))
}

// awaitFailure waits for a host's nth failure in a row, and checks its line in the log.
func (s *httpsSite) awaitFailure(host string, n int, inLog ...string) {
	s.t.Helper()
	testkit.Eventually(s.t, fmt.Sprint("failure ", n, " of ", host), func() bool {
		return s.Count("certificates WHERE host = ? AND failures = ?", host, n) == 1
	})
	lines := strings.Split(strings.TrimSpace(s.Logged(`"cannot get a certificate" host=`+host)), "\n")
	for _, text := range inLog {
		if last := lines[len(lines)-1]; !strings.Contains(last, text) {
			s.t.Errorf("the log lacks %q: %s", text, last)
		}
	}
}
