package sitetest

import (
	"fmt"
	"net/url"
	"testing"

	"shorthop/internal/testkit"
	"shorthop/models/conversions"
)

const conversionsPage = "/app/settings/conversions"

func newSignedInSite(t *testing.T) (*testkit.Site, *testkit.Client) {
	t.Helper()
	site := testkit.New(t, testkit.NoRateLimit, testkit.BehindProxy)
	return site, site.User().SignIn()
}

// trackedClick makes a tracked link, follows it, and returns the click id.
func trackedClick(t *testing.T, site *testkit.Site, user *testkit.Client, code string) string {
	t.Helper()
	user.Shorten(code, "https://shop.example/", JSON{"trackConversions": true})
	location, err := url.Parse(site.Visit("/" + code).Header.Get("Location"))
	testkit.Must(t, err)
	return location.Query().Get(conversions.Parameter)
}

// conversionsOf says what a link has brought, in minor units.
func conversionsOf(user *testkit.Client, code string) string {
	stats := user.API("GET", "/urls/"+code+"/stats", nil).Is(200)
	text := fmt.Sprintf("%s leads, %s sales", stats.Get("leads"), stats.Get("sales"))
	if stats.Get("revenue") != "[]" {
		text += ", " + stats.Get("revenue.0.amount") + " " + stats.Get("revenue.0.currency")
	}
	return text
}
