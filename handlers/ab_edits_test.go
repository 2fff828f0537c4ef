package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
)

func TestAnEditSaysWhatItDoesToATest(t *testing.T) {
	t.Parallel()
	site := testkit.New(t)
	user := site.User().SignIn()
	id := user.Shorten("sale", "https://example.com/", JSON{"variants": []JSON{
		{"longUrl": "https://example.com/first", "weight": 30}, {"longUrl": "https://example.com/second", "weight": 50},
	}})
	user.Get("/app/campaigns/new").Shows("will not track conversions")
	link := "/app/links/" + id
	user.Post("/app/act", "action", "track", "id", id).Is(200).
		Shows("1 running A/B test will restart from zero", "/sale. The old results")
	user.API("GET", "/urls/sale", nil).Has("trackConversions", "false")
	user.Submit("/app/changes", "action", "track", "id", id)
	user.API("GET", "/urls/sale", nil).Has("trackConversions", "true")
	user.Post("/app/act", "action", "untrack", "id", id).Is(200).Shows("1 running A/B test will end")
	site.Clock.Advance(time.Second)
	site.Visit("/sale")
	site.Settle()
	user.Get(link+"/ab-tests").Shows("37.5% of traffic", "62.5% of traffic")
	user.Get(link).Shows("example.com/second")

	plain := user.Shorten("plain", "https://example.com/first")
	user.Submit("/app/act", "action", "track", "id", plain).Shows("Turned on conversion tracking for /plain", "untrack")
	user.Get("/app/replace?find=example.com/first&replace=example.org").
		Shows("1 running A/B test will restart from zero", "/sale. The old results").Hides("/plain. The old results")
	user.Get("/app/replace?find=example.com/other&replace=example.org").Hides("running A/B test")
	user.API("POST", "/bulk/replace", JSON{"find": "example.com", "replace": "example.org", "dryRun": true}).
		Has("changed", "2", "endedTests", "1")
	user.Post("/app/act", "action", "untrack", "all", "on").Is(200).Shows("1 running A/B test will end")
	user.Post("/app/act", "action", "track", "all", "on").Is(200).Hides("running A/B test")
	user.API("POST", "/bulk/changes", JSON{"action": "untrack", "filter": JSON{}, "dryRun": true}).Has("endedTests", "1")
	export := user.API("GET", "/export?format=json", nil).Body
	edited := strings.ReplaceAll(export, "example.com/first", "example.com/new")
	user.API("POST", "/import?update=true&dryRun=true", edited).Has("updated.count", "2", "endedTests", "1")
	upload := user.UploadLarge("/app/imports/upload", "links.json", edited).Header.Get("Location")
	user.Submit(upload+"/plan", "existing", "update").Shows("1 running A/B test will end or restart")
	// New UTM parameters leave the variants as they are, so Test 2 is still the running one below.
	user.API("POST", "/bulk/changes", JSON{"action": "utm", "utm": JSON{"source": "mail"}, "filter": JSON{}}).
		Has("changed", "2")

	formAt(t, user, link+"/edit").send("title", "Sale").Is(303)
	formAt(t, user, link+"/edit").send("variants[0].weight", "50").Is(422).Shows("ends Test 2 for good")
	formAt(t, user, link+"/edit").send("variants[1].longUrl", "example.com/third", "endTest", "on").Is(303)
	user.Get(link+"/ab-tests").Shows("A new A/B test starts from zero", "nothing to compare")
	variants := rankedOn(user.Get(link), "variant")
	if !strings.Contains(variants, "Destination changed on") || strings.Contains(variants, "third") {
		t.Errorf("earlier clicks are credited to the new destination: %s", variants)
	}
}

func TestABulkChangeNamesTenOfTheTestsThatItRestarts(t *testing.T) {
	t.Parallel()
	user := testkit.New(t).User().SignIn()
	for i := range 12 {
		user.Shorten(fmt.Sprint("sale", i), "https://example.com/", JSON{"variants": []JSON{
			{"longUrl": "https://example.com/first", "weight": 1}, {"longUrl": "https://example.com/second", "weight": 1},
		}})
	}
	page := user.Post("/app/act", "action", "track", "all", "on").Is(200).Shows("12 running A/B tests", " and 2 more.")
	testkit.Equal(t, "links named", strings.Count(page.Body, "/sale"), 10)
}
