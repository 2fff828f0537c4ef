package handlers_test

import (
	"testing"

	"shorthop/internal/testkit"
)

func TestABlockStopsADomainInEverySpelling(t *testing.T) {
	site, user := newSite(t)
	admin := site.Admin()
	for _, value := range []string{" BAD.example. ", "https://bücher.example/any/page", "192.0.2.1"} {
		admin.API("POST", "/admin/blocks", JSON{"kind": "domain", "value": value}).Is(201)
	}
	user.Shorten("fine", "https://example.com/")
	for _, blocked := range []string{
		"https://BAD.Example:8443/", "http://a.b.bad.example/", "bad.example./x", "https://%62ad.example", "https://ｂａｄ。example",
		"https://xn--bcher-kva.example", "http://3221225985/", "http://[::ffff:c000:201]/",
	} {
		user.API("POST", "/urls", JSON{"longUrl": blocked}).Problem(422, "destination_blocked", "longUrl")
		user.API("PATCH", "/urls/fine", JSON{"longUrl": blocked}).Problem(422, "destination_blocked", "longUrl")
	}
	for _, allowed := range []string{"https://notbad.example/", "https://bad.example.org/", "https://example.com/bad.example?bad.example"} {
		user.API("POST", "/urls", JSON{"longUrl": allowed}).Is(201)
	}
	admin.API("POST", "/admin/blocks", JSON{"kind": "domain", "value": "bad.example"}).Problem(409, "already_blocked", "value")
	admin.API("POST", "/admin/blocks", JSON{"kind": "domain", "value": "a.example b.example"}).Problem(422, "invalid_domain", "value")
	admin.API("POST", "/admin/blocks", JSON{"kind": "planet", "value": "a.example"}).Problem(422, "invalid_kind", "kind")
	admin.API("POST", "/admin/blocks", JSON{"kind": "domain"}).Problem(422, "invalid_request", "value")
	admin.API("GET", "/admin/blocks", nil).Has("items.#", "3", "items.2.value", "bad.example")
}

func TestLiftingABlockRestoresExactlyWhatItStopped(t *testing.T) {
	site, user := newSite(t)
	admin := site.Admin()
	id := user.Shorten("live", "https://login.bad.example/x")
	user.Shorten("off", "https://bad.example/y", JSON{"paused": true})
	site.Visit("/live").Is(302)

	block := admin.API("POST", "/admin/blocks", JSON{"kind": "domain", "value": "bad.example", "reason": "Phishing"}).Get("id")
	site.Visit("/live").Refuses(403).Shows("blocked").Hides("bad.example")
	site.Stranger().Do("HEAD", "/live", nil).Refuses(403)
	user.API("GET", "/urls/live", nil).Has("status", "blocked")
	user.SignIn().Get("/app/links/" + id).Shows("Reason: Phishing")

	admin.API("DELETE", "/admin/blocks/"+block, nil).Is(204)
	admin.API("DELETE", "/admin/blocks/"+block, nil).Is(404)
	site.Visit("/live").Is(302)
	site.Visit("/off").Refuses(404)
	site.Settle()
	testkit.Equal(t, "clicks", site.Count("access_log"), 2)
	admin.SignIn().Get("/app/admin/audit").Shows(admin.Actor.Email+" Blocked bad.example Phishing", admin.Actor.Email+" Lifted a block bad.example")
}
