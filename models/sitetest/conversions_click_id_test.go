package sitetest

import (
	"net/netip"
	"regexp"
	"testing"

	"shorthop/internal/testkit"
	"shorthop/internal/visitor"
)

func TestATrackedLinkGivesEachPersonAClickIDOfTheirOwn(t *testing.T) {
	t.Parallel()
	site, user := newSite(t)
	user.Shorten("plain", "https://shop.example/?a=1")
	user.Shorten("sale", "https://shop.example/?a=1&shid=pasted#top", tracked, JSON{"redirectStatus": 301})
	user.Shorten("bare", "https://shop.example/", tracked)
	user.Shorten("locked", "https://shop.example/", tracked, JSON{"password": "secret words"})
	user.API("GET", "/urls/plain", nil).Has("trackConversions", "false")
	site.Visit("/plain?shid=theirs").LeadsTo("https://shop.example/?a=1&shid=theirs")

	first := site.Visit("/sale?SHID=x&b=2&%73hid=y&shid=z").Is(301)
	id := clickID(t, first)
	testkit.Equal(t, "location", first.Header.Get("Location"), "https://shop.example/?a=1&b=2&shid="+id+"#top")
	testkit.Equal(t, "form of "+id, regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`).MatchString(id), true)
	testkit.Equal(t, "caching", first.Header.Get("Cache-Control"), "no-store")
	testkit.Equal(t, "cookie", first.Header.Get("Set-Cookie"), "")
	testkit.Equal(t, "a second visit has the same id", clickID(t, site.Visit("/sale")) == id, false)

	t.Run("bots get none", func(t *testing.T) {
		const scanner = "40.64.0.10"
		testkit.Equal(t, "a scanner's address", visitor.ScannerNetwork(netip.MustParseAddr(scanner)) != "", true)
		for _, header := range [][]string{
			{"User-Agent", testkit.Slackbot}, {"User-Agent", "Googlebot/2.1"},
			{"Sec-Purpose", "prefetch"}, {"X-Forwarded-For", scanner},
		} {
			site.Visit("/bare?shid="+id, header...).LeadsTo("https://shop.example/")
		}
		site.Stranger().Do("HEAD", "/bare", nil).LeadsTo("https://shop.example/")
	})

	t.Run("a password's form gives one", func(t *testing.T) {
		opened := site.Stranger().Post("/locked", "password", "secret words").Is(303)
		report(user, "lead", "locked", JSON{"clickId": clickID(t, opened)}).Is(201)
	})

	t.Run("an app link's web fallback gets one", func(t *testing.T) {
		user.Shorten("chat", "whatsapp://send?text=Hi", tracked, JSON{"appFallbackUrl": "https://shop.example/"})
		page := site.Visit("/chat").Is(200).Shows("https://shop.example/?shid=").Hides("Hi&amp;shid")
		testkit.Equal(t, "caching", page.Header.Get("Cache-Control"), "no-store")
	})

	t.Run("it works unchanged, in its own workspace, on any server", func(t *testing.T) {
		for at := range id {
			other := "A"
			if id[at] == 'A' {
				other = "B"
			}
			report(user, "lead", "1", JSON{"clickId": id[:at] + other + id[at+1:]}).Problem(422, "unknown_click", "clickId")
		}
		report(user, "lead", "1", JSON{"clickId": id[:60]}).Problem(422, "unknown_click", "clickId")
		report(site.User(), "lead", "1", JSON{"clickId": id}).Problem(422, "unknown_click", "clickId")
		report(user, "lead", "1", JSON{"clickId": clickID(t, site.Peer().Visit("/bare"))}).Is(201)
	})

	// The setting is exported and edited.
	user.API("GET", "/export?format=json", nil).Shows(`"trackConversions":true`)
	user.API("PATCH", "/urls/bare", JSON{"trackConversions": false}).Has("trackConversions", "false")
	site.Visit("/bare").LeadsTo("https://shop.example/")
	user.API("GET", "/urls/bare/history", nil).Shows(`{"field":"trackConversions","from":"true","to":"false"}`)
}
