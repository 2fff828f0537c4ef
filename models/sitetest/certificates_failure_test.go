package sitetest

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/views/paths"
)

func TestAMissingRecordIsNamedAndBacksOffUntilItIsThere(t *testing.T) {
	t.Parallel()
	const lost, good = "lost.dns.example.org", "good.dns.example.org"
	s := startHTTPSSite(t, "dns.example.com", bothPorts)
	owner := s.signIn(s.Admin())
	_, page := s.verify(owner, lost)
	s.awaitFailure(lost, 1, "cause=DNS", "retry_in=2m0s")
	owner.Get(page).Shows("Failed: DNS", "A, AAAA or CNAME", "The next try is on", "The authority said", "leads nowhere")
	owner.Get("/app/admin/status").Shows("Valid until", "The last order failed for 1 branded domain", lost)
	owner.Get("/app/settings/domains").Shows("Verified", "Certificate failed")
	owner.Get("/app/admin/domains").Shows("Certificate failed")
	const warning = "Links on " + lost + " do not open yet"
	owner.Submit("/app/links", "longUrl", "https://example.com/main", "domain", s.host).Hides(warning)
	owner.Submit("/app/links", "longUrl", "https://example.com/", "domain", lost).Shows(warning)
	owner.Post("/app/bulk", "items", "https://example.com/list", "domain", lost).Shows(warning)
	var linkID int64
	testkit.Must(t, s.DB.Read(t.Context()).Table("links").Select("MAX(id)").Scan(&linkID).Error)
	owner.Get(paths.Link(linkID)).Shows(warning)

	s.pass(2 * time.Minute)
	s.awaitFailure(lost, 2, "retry_in=15m0s")
	// Neither time short of the pause, nor the owner, nor a visitor brings an order. Another domain is not held up.
	s.pass(10 * time.Minute)
	owner.Submit(page + "/verify")
	_, err := s.served(lost)
	testkit.Equal(t, "the handshake fails", err != nil, true)
	s.DNS.Set(good, "CNAME", s.host)
	s.verify(owner, good)
	s.awaitCertificate(good)
	testkit.Equal(t, "tries", strings.Count(s.Logged(`"ordering a certificate"`), lost), 2)

	s.pass(5 * time.Minute)
	s.awaitFailure(lost, 3, "retry_in=30m0s")
	s.DNS.Set(lost, "CNAME", s.host)
	s.pass(15 * time.Second)
	s.awaitCertificate(lost)
	owner.Get(page).Shows("Active", "It renews by itself").Hides("Failed", "hx-trigger=\"every")
	owner.Get("/app/settings/domains").Hides("Certificate failed")
	owner.Get(paths.Link(linkID)).Hides(warning)
}

// The main host is on loopback here, as it is for a server that has its own name in /etc/hosts.
func TestARecordThatCannotBeComparedIsSuspectedAndWatched(t *testing.T) {
	t.Parallel()
	const brand, formerAddress = "moved.example.org", "127.0.0.2"
	s := startHTTPSSite(t, "moved.example.com", bothPorts)
	for _, own := range []string{s.Config.Listen, s.Config.HTTPS.Listen} {
		_, port, _ := net.SplitHostPort(own)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(formerAddress, port))
		testkit.Must(t, err)
		former := &httptest.Server{Listener: listener, Config: &http.Server{
			Handler: http.NotFoundHandler(), ReadHeaderTimeout: time.Minute,
		}}
		former.Start()
		t.Cleanup(former.Close)
	}
	owner := s.signIn(s.Admin())
	s.DNS.Set(brand, "A", formerAddress)
	_, page := s.verify(owner, brand)
	s.awaitFailure(brand, 1, `cause="DNS or port"`)
	owner.Get(page).Shows("Failed: DNS or port", "Not confirmed")

	s.DNS.Set(brand, "A", "127.0.0.1")
	s.pass(15 * time.Second)
	s.awaitCertificate(brand)
}

func TestClosedPortsAreNamed(t *testing.T) {
	t.Parallel()
	s := startHTTPSSite(t, "closed.example.com", reach{})
	s.awaitFailure(s.host, 1, "cause=port", "80 or 443", "authorization failed")
	testkit.Equal(t, "the main host is ready", s.Certificates.MainIsReady(), false)
}

func TestARateLimitIsWaitedOutWhileTheOldCertificateServes(t *testing.T) {
	t.Parallel()
	const brand = "limited.example.org"
	s := startHTTPSSite(t, "limited.example.com", bothPorts)
	owner := s.signIn(s.Admin())
	first := s.awaitCertificate(s.host)
	s.authority.RateLimited.Store(true)
	s.pass(61 * 24 * time.Hour)
	s.awaitFailure(s.host, 1, `cause="rate limit"`, "retry_in=1h0m0s")
	testkit.Equal(t, "the old certificate serves", s.awaitCertificate(s.host).Equal(first), true)
	owner.SignIn().Get("/app/admin/status").Shows("Renewal failed: rate limit", "Valid until")

	s.DNS.Set(brand, "CNAME", s.host)
	_, page := s.verify(owner, brand)
	s.awaitFailure(brand, 1, `cause="rate limit"`)
	owner.Get(page).Shows("Failed: rate limit", "too many certificates")
	s.authority.RateLimited.Store(false)
	s.pass(50 * time.Minute)
	owner.Submit(page + "/verify").Shows("Failed: rate limit")
	testkit.Equal(t, "orders", s.authority.Orders.Load(), 3)

	s.pass(10 * time.Minute)
	s.awaitCertificate(brand)
	testkit.Eventually(t, "the renewal", func() bool { return !s.awaitCertificate(s.host).Equal(first) })
}
