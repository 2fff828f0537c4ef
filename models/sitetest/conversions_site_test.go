package sitetest

import (
	"maps"
	"net/url"
	"testing"

	"shorthop/internal/testkit"
)

var tracked = JSON{"trackConversions": true}

func newSite(t *testing.T, flags ...string) (*testkit.Site, *testkit.Client) {
	t.Helper()
	site := testkit.New(t, append([]string{testkit.NoRateLimit, testkit.BehindProxy}, flags...)...)
	return site, site.User()
}

// clickID is the one that a redirect handed out, or "".
func clickID(t *testing.T, redirect *testkit.Reply) string {
	t.Helper()
	location, err := url.Parse(redirect.Header.Get("Location"))
	testkit.Must(t, err)
	return location.Query().Get("shid")
}

func report(user *testkit.Client, event, externalID string, fields ...JSON) *testkit.Reply {
	body := JSON{"event": event, "externalId": externalID}
	for _, more := range fields {
		maps.Copy(body, more)
	}
	return user.API("POST", "/conversions", body)
}

func euros(cents int) JSON { return JSON{"amount": cents, "currency": "EUR"} }
