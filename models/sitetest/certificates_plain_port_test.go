package sitetest

import (
	"net/netip"
	"strings"
	"testing"

	"shorthop/internal/testkit"
)

func TestThePlainPortRedirectsLinksAndSendsTheRestToHTTPS(t *testing.T) {
	t.Parallel()
	const main, brand = "plain.example.com", "plain.example.org"
	s := startHTTPSSite(t, main, bothPorts)
	owner := s.signIn(s.User())
	s.DNS.Set(brand, "CNAME", main)
	domain, _ := s.verify(owner, brand)
	owner.API("PATCH", "/workspace", testkit.JSON{"defaultDomain": nil}).Is(200)
	owner.Shorten("sale", "https://example.com/main")
	owner.Shorten("sale", "https://example.com/brand", testkit.JSON{"domain": brand})
	owner.Shorten("locked", "https://example.com/secret", testkit.JSON{"password": "open sesame"})
	owner.Do("GET", "/locked", nil, "User-Agent", testkit.Slackbot).Is(200)

	s.URL = "http://" + s.Config.Listen
	s.Visit("/sale", "Host", main).LeadsTo("https://example.com/main")
	s.Visit("/sale", "Host", brand).LeadsTo("https://example.com/brand")
	s.Visit("/health/live").Is(200)
	s.Visit("/health").Is(200)
	s.Visit("/%61pp/sign-in", "Host", main).Refuses(404)
	s.Visit("/.well-known/acme-challenge/unknown", "Host", main).Is(404)
	for _, visit := range []struct{ method, host, path, wantHost string }{
		{"GET", main, "/", main},
		{"GET", main, "/app/sign-in?next=%2Fapp%2F&a=b+c", main},
		{"GET", main, "/api/v1/urls", main},
		{"GET", main, "/metrics", main},
		{"GET", main, "/locked", main},
		{"GET", main, "/sale+", main},
		{"POST", main, "/locked", main},
		{"POST", main, "/api/v1/urls", main},
		{"GET", "PLAIN.example.org.:80", "/", brand},
		{"GET", brand, "/health", brand},
		{"GET", "other.example", "/app/", main},
	} {
		reply := s.Stranger().Do(visit.method, visit.path, strings.NewReader(""),
			"Host", visit.host, "User-Agent", testkit.Slackbot)
		what := visit.method + " " + visit.host + visit.path
		testkit.Equal(t, what, reply.Is(308).Header.Get("Location"), "https://"+visit.wantHost+visit.path)
		testkit.Equal(t, what+" sets a cookie", reply.Header.Get("Set-Cookie"), "")
	}
	s.Settle()
	testkit.Equal(t, "two clicks, and the bot's visit over HTTPS alone", s.Count("access_log"), 3)

	testkit.Must(t, s.Domains.Remove(t.Context(), owner.Actor, domain.ID))
	s.Visit("/sale", "Host", brand).Refuses(404)
}

func TestAnUnknownCodeOnThePlainPortCountsOnce(t *testing.T) {
	t.Parallel()
	const main, scanner = "scan.example.com", "203.0.113.7"
	s := startHTTPSSite(t, main, bothPorts, testkit.BehindProxy)
	useUp := func(client string) (left int) {
		for left < 10_000 && s.Blocks.Scanning(netip.MustParseAddr(client)) == 0 {
			left++
		}
		return left
	}
	s.URL = "http://" + s.Config.Listen
	s.Visit("/unknown", "Host", main, "X-Forwarded-For", scanner).Refuses(404)
	testkit.Equal(t, "tries left", useUp(scanner), useUp("203.0.113.8")-1)
	s.Visit("/unknown", "Host", main, "X-Forwarded-For", scanner).Refuses(429)
}
