//go:build unix

package sitetest

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"sync"
	"testing"
	"time"

	"shorthop/internal/testkit"
)

// signedInOn is the same person, with the same cookies, at another server.
func signedInOn(site *testkit.Site, person *testkit.Client) *testkit.Client {
	there := site.Stranger()
	there.HTTP, there.Key, there.Actor, there.Address = person.HTTP, person.Key, person.Actor, person.Address
	return there
}

func TestWhatOneServerBeginsAnotherFinishes(t *testing.T) {
	t.Parallel()
	site := testkit.New(t, testkit.BehindProxy)
	peer, user := site.Peer(testkit.BehindProxy), site.User().SignIn()
	id := user.Shorten("sale", oldURL)

	t.Log("a session, and a form's token")
	user.Get("/app/links/" + id)
	there := signedInOn(peer, user)
	there.Get("/app/links/" + id).Is(200)
	there.Do("POST", "/app/sign-out", strings.NewReader("csrf="+user.CSRF()), "Content-Type", "application/x-www-form-urlencoded").Is(303)
	user.Get("/app/links/" + id).Is(303)

	t.Log("a captcha, once")
	solution := site.Stranger().Captcha()
	report := func(at *testkit.Site) *testkit.Reply {
		return at.Stranger().Post("/app/report", "link", "sale", "category", "malware", "altcha", solution)
	}
	report(peer).Is(303)
	report(site).Is(422)

	t.Log("an upload")
	var picture bytes.Buffer
	testkit.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 600, 400))))
	imageURL := user.API("PUT", "/urls/sale/preview/image", picture.String(), "Content-Type", "image/png").Get("preview.imageUrl")
	peer.Visit(strings.TrimPrefix(imageURL, site.URL)).Is(200)

	t.Log("the salt that makes two visits one visitor")
	site.Clock.Set(time.Now().UTC().Truncate(24 * time.Hour).Add(time.Hour))
	peer.Clock.Set(site.Clock.Now())
	for _, server := range []*testkit.Site{site, peer} {
		server.Visit("/sale", "X-Forwarded-For", testkit.Japan).LeadsTo(oldURL)
		server.Settle()
	}
	testkit.Equal(t, "clicks", site.Count("access_log"), 2)
	testkit.Equal(t, "visitors", site.Count("(SELECT DISTINCT visitor FROM access_log) AS visitors"), 1)
}

func TestServersThatDrawTheSameCodesAtTheSameTimeNeverCollide(t *testing.T) {
	t.Parallel()
	site := testkit.New(t)
	all, user := []*testkit.Site{site, site.Peer(), site.Peer()}, site.User()
	const each = 25
	var creators sync.WaitGroup
	for _, server := range all {
		drawn, there := 0, signedInOn(server, user)
		server.Links.NewCode = func() string { drawn++; return fmt.Sprint("code", drawn) }
		creators.Go(func() {
			for range each {
				server.Clock.Set(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
				// The worst luck five times running is refused, and a client tries again.
				for range 5 {
					if there.API("POST", "/urls", testkit.JSON{"longUrl": oldURL, "reuse": false}).Status == 201 {
						break
					}
				}
			}
		})
	}
	creators.Wait()
	testkit.Equal(t, "links with a code of their own", site.Count("links JOIN codes ON codes.link_id = links.id AND codes.spelling = links.code"), len(all)*each)
	testkit.Equal(t, "worker numbers", site.Count("(SELECT DISTINCT (id >> 12) & 1023 FROM links) AS workers"), len(all))
}

func TestLimitsAndStrikesAddUpAcrossServers(t *testing.T) {
	t.Parallel()
	redis := startRedis(t, "single")
	flags := []string{testkit.BehindProxy, "--redis-url", redis.URL, "--rate-limit", "30", "--key-rate-limit", "30"}
	site := usingRedis(t, testkit.New(t, flags...))
	both, admin := []*testkit.Site{site, usingRedis(t, site.Peer(flags...))}, site.Admin()
	// from takes turns between the servers, as nginx does.
	turn := 0
	from := func(address string) *testkit.Client {
		turn++
		client := both[turn%2].Stranger()
		client.Key, client.Address = admin.Key, address
		return client
	}

	for range 30 {
		from("203.0.113.1").API("GET", "/urls", nil).Is(200)
	}
	for range both {
		testkit.Equal(t, "Retry-After is set", from("203.0.113.1").API("GET", "/urls", nil).Is(429).Header.Get("Retry-After") != "", true)
	}

	admin = site.Admin() // the first one's key has used up its minute
	signIn := func(password string) *testkit.Reply {
		return from("203.0.113.2").Post("/app/sign-in", "email", admin.Actor.Email, "password", password)
	}
	admin.Shorten("locked", oldURL, testkit.JSON{"password": testkit.Password})
	unlock := func(password string) *testkit.Reply {
		return from("203.0.113.2").Do("POST", "/locked", strings.NewReader("password="+password))
	}
	for _, guess := range []func(string) *testkit.Reply{signIn, unlock} {
		for range 9 {
			guess("wrong").Is(422)
		}
		guess(testkit.Password).Is(303) // and is not counted
		guess("wrong").Is(422)
		guess(testkit.Password).Is(429)
	}

	for i := range 60 {
		from("203.0.113.3").Get(fmt.Sprint("/unknown", i)).Is(404)
	}
	from("203.0.113.3").Get("/unknown").Is(429)

	admin.API("POST", "/admin/blocks", testkit.JSON{"kind": "domain", "value": "bad.example"}).Is(201)
	testkit.Must(t, both[1].Blocks.Reload(t.Context()))
	for strike := range 10 {
		testkit.Equal(t, fmt.Sprint("bars after ", strike, " strikes"), site.Count("blocks WHERE source = 'strikes'"), 0)
		from("203.0.113.4").API("POST", "/urls", testkit.JSON{"longUrl": "bad.example"}).Is(422)
	}
	testkit.Equal(t, "bars", site.Count("blocks WHERE source = 'strikes'"), 1)

	keys := askRedis(t, redis.Nodes[0], "keys", "*")
	testkit.Equal(t, "an address or email in Redis", strings.Contains(keys, "203.0.113") || strings.Contains(keys, "@"), false)
	testkit.Equal(t, "keys that never expire", askRedis(t, redis.Nodes[0], "eval",
		"local n = 0; for _, key in ipairs(redis.call('KEYS', '*')) do if redis.call('TTL', key) == -1 then n = n + 1 end end; return n", "0"), "0")

	t.Log("without Redis, each server goes on from its own share")
	redis.Nodes[0].Kill()
	statuses := map[int]int{}
	for range 20 {
		statuses[signIn("wrong").Status]++
	}
	testkit.Equal(t, "answers to ten guesses on each, which had ten between them", fmt.Sprint(statuses), "map[422:10 429:10]")
}

func TestAChangeWhoseIDIsGivenOutAgainAfterAFailoverIsSeen(t *testing.T) {
	site := testkit.New(t)
	user := site.User()
	user.Shorten("sale", "https://example.com/")
	peer := site.Peer()
	peer.Visit("/sale").LeadsTo("https://example.com/")
	editDestination(user, "sale", oldURL)
	awaitLocation(t, peer, "/sale", oldURL)
	// The next poll evicts it once more.
	before := peer.Cache.Stats().FromPrimary
	testkit.Eventually(t, "the change has settled", func() bool { return peer.Visit("/sale").Status == 302 && peer.Cache.Stats().FromPrimary > before })
	// The new primary never had that edit, and gives its id to another.
	site.Exec("UPDATE links SET url = ?", newURL)
	site.Exec("UPDATE changes SET created_at = ?", site.Clock.Now().Add(time.Second))
	awaitLocation(t, peer, "/sale", newURL)
}
