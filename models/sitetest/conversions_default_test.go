package sitetest

import (
	"testing"

	"shorthop/internal/testkit"
	"shorthop/models/access"
)

func TestAWorkspaceCanTrackItsNewLinksByDefault(t *testing.T) {
	t.Parallel()
	site, user := newSite(t)
	shorten := func(body JSON) *testkit.Reply {
		body["longUrl"] = "https://shop.example/"
		return user.API("POST", "/urls", body)
	}
	user.API("GET", "/workspace", nil).Has("trackConversions", "false", "attributionDays", "90")
	plain := shorten(JSON{}).Has("trackConversions", "false").Get("shortCode")

	change := JSON{"trackConversions": true, "attributionDays": 30}
	site.Member(user, access.Editor).API("PATCH", "/workspace", change).Is(403)
	user.API("PATCH", "/workspace", JSON{"attributionDays": 0}).Problem(422, "invalid_request", "attributionDays")
	user.API("PATCH", "/workspace", change).Has("trackConversions", "true", "attributionDays", "30")

	code := shorten(JSON{}).Is(201).Has("trackConversions", "true").Get("shortCode")
	shorten(JSON{}).Has("shortCode", code)
	shorten(JSON{"trackConversions": false}).Is(201).Has("trackConversions", "false")
	report(user, "lead", "1", JSON{"clickId": clickID(t, site.Visit("/"+code))}).Is(201)
	site.Visit("/" + plain).LeadsTo("https://shop.example/")
}
