package sitetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"shorthop/internal/testkit"
	"shorthop/models/conversions/sources"
)

func TestThePublicKeyReportsLeadsAndNothingElse(t *testing.T) {
	t.Parallel()
	site, user := newSignedInSite(t)
	setUp := func() sources.SetUp {
		found, err := site.Sources.SetUp(t.Context(), user.Actor)
		testkit.Must(t, err)
		return found
	}
	for _, typed := range []string{"*.shop.example", "ftp://shop.example", "me@shop.example", "a.example,b.example"} {
		user.Post(conversionsPage+"/sites", "origins", typed).Is(422).Shows("is not one site")
	}
	user.Submit(conversionsPage+"/sites", "origins", "Shop.example/cart?a=1\r\nhttps://shop.example:443, http://bücher.example:81")
	testkit.Equal(t, "origins", fmt.Sprint(setUp().Origins), "[https://shop.example http://xn--bcher-kva.example:81]")
	user.Post(conversionsPage+"/tracking", "attributionDays", "731", "trackConversions", "on").Is(422).Shows("1 to 730")
	user.API("GET", "/workspace", nil).Has("trackConversions", "false")
	user.Submit(conversionsPage+"/tracking", "attributionDays", "30", "trackConversions", "on").Shows(`data-days="30"`)
	user.API("GET", "/workspace", nil).Has("trackConversions", "true", "attributionDays", "30")

	const shop = "https://shop.example"
	key, id := setUp().PublicKey, trackedClick(t, site, user, "sale")
	visitor := site.Stranger()
	send := func(kind, origin string, more JSON) *testkit.Reply {
		call := JSON{"key": key, "clickId": id}
		maps.Copy(call, more)
		body, err := json.Marshal(call)
		testkit.Must(t, err)
		return visitor.Do("POST", "/api/script/"+kind, strings.NewReader(string(body)), "Origin", origin)
	}
	for _, origin := range []string{"", "null", "http://shop.example", "https://shop.example.org"} {
		send("lead", origin, nil).Is(403).Has("code", "unlisted_origin")
	}
	for _, more := range []JSON{{"amount": 100}, {"event": "sale"}, {"customerId": "7"}, {"Origin": shop}} {
		send("lead", shop, more).Is(422).Has("code", "invalid_request")
	}
	for _, wrong := range []string{"", id[1:], id + "\n", trackedClick(t, site, site.User(), "foreign")} {
		send("lead", shop, JSON{"clickId": wrong}).Is(422).Has("code", "unknown_click")
	}
	visitor.Do("GET", "/api/v1/stats", nil, "Authorization", "Bearer "+key).Is(401)
	testkit.Equal(t, "the script was seen", setUp().ScriptSeen, false)
	send("visit", shop, nil).Is(204)
	testkit.Equal(t, "the script was seen", setUp().ScriptSeen, true)
	send("lead", shop, JSON{"name": "buyer@example.com"}).Is(422)
	send("lead", shop, JSON{"name": "Sign-up"}).Is(204)
	send("lead", shop, JSON{"name": "Another"}).Is(204)
	testkit.Equal(t, "figures", conversionsOf(user, "sale"), "1 leads, 0 sales")

	user.Post(conversionsPage + "/key").Shows("Replace the public key?")
	testkit.Must(t, site.Sources.ReplacePublicKey(t.Context(), user.Actor))
	send("lead", shop, nil).Is(403).Has("code", "unknown_key")
	key = setUp().PublicKey
	send("lead", shop, nil).Is(204)

	// The calls may fall into two of the limit's minutes.
	status := 0
	for i := 0; i <= 2*sources.CallsPerMinute && status != 429; i++ {
		status = send("visit", shop, nil).Status
	}
	testkit.Equal(t, "status of one call too many", status, 429)
}
