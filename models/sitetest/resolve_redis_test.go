//go:build unix

package sitetest

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

func TestEachKindOfRedisSharesLinksAndLimitsAndCanBeLost(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"single", "sentinel", "cluster"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			redis := startRedis(t, kind)
			site := usingRedis(t, testkit.New(t, testkit.LogAll, "--redis-url", redis.URL))
			peer, user := usingRedis(t, site.Peer("--redis-url", redis.URL)), site.User()
			// Enough of them to reach every master of a cluster.
			const links = 12
			code := func(i int) string { return fmt.Sprint("link", i) }
			shared := func(location string) {
				t.Helper()
				for i := range links {
					comesFrom(t, site, "/"+code(i), location, "Redis")
					awaitLocation(t, peer, "/"+code(i), location)
					comesFrom(t, peer, "/"+code(i), location, "Redis")
				}
				here, there, client := site.Limits.Limiter("test", 1, time.Hour), peer.Limits.Limiter("test", 1, time.Hour), 0
				testkit.Eventually(t, "a limit holds on both", func() bool {
					client++
					return here.Take(fmt.Sprint(location, client)) == 0 && there.Take(fmt.Sprint(location, client)) > 0
				})
			}
			editAll := func(location string) {
				t.Helper()
				for i := range links {
					editDestination(user, code(i), location)
					site.Visit("/" + code(i)).LeadsTo(location)
				}
			}
			for i := range links {
				user.Shorten(code(i), oldURL)
			}
			shared(oldURL)

			t.Log("a master is killed, and what takes its place has the old links")
			master := redis.Masters()[0]
			askRedis(t, master, "save")
			master.Kill()
			editAll(newURL)
			if kind == "single" {
				testkit.Must(t, master.Restart())
			}
			shared(newURL)
			if kind != "single" {
				testkit.Must(t, master.Restart())
			}

			t.Log("every node is frozen")
			signal := func(sig syscall.Signal) {
				for _, node := range redis.Nodes {
					testkit.Must(t, node.Signal(sig))
				}
			}
			signal(syscall.SIGSTOP)
			comesFrom(t, site, "/link0", newURL, "the primary")
			testkit.Eventually(t, "Redis counts as away", func() bool { return !site.Redis.Up() })
			failures := site.Redis.Failures()
			editAll(newURL + "/2")
			alone := site.Limits.Limiter("alone", 1, time.Hour)
			testkit.Equal(t, "a limit holds on one server", alone.Take("client") == 0 && alone.Take("client") > 0, true)
			testkit.Equal(t, "calls that waited for Redis", site.Redis.Failures(), failures)
			site.Visit("/health").Is(200).Has("redis", "DOWN")
			signal(syscall.SIGCONT)
			shared(newURL + "/2")
			testkit.Equal(t, "the password in the log", site.Logged(servers.RedisPassword), "")
		})
	}
}

// cachedSite has /sale in Redis, and a way to put that very entry back, as a slow fill or an old dump would.
func cachedSite(t *testing.T) (site *testkit.Site, user *testkit.Client, redis *servers.Redis, putBack func()) {
	t.Helper()
	redis = startRedis(t, "single")
	site = usingRedis(t, testkit.New(t, testkit.BehindProxy, "--redis-url", redis.URL))
	user = site.User()
	user.Shorten("sale", oldURL)
	comesFrom(t, site, "/sale", oldURL, "Redis")
	return site, user, redis, keepEntry(t, redis)
}

func saleKey(t *testing.T, redis *servers.Redis) string {
	t.Helper()
	return askRedis(t, redis.Nodes[0], "keys", "*:sale")
}

func keepEntry(t *testing.T, redis *servers.Redis) (putBack func()) {
	t.Helper()
	key := saleKey(t, redis)
	testkit.Equal(t, "copied", askRedis(t, redis.Nodes[0], "copy", key, "kept", "replace"), "1")
	return func() { testkit.Equal(t, "put back", askRedis(t, redis.Nodes[0], "copy", "kept", key, "replace"), "1") }
}

func TestAnOutdatedEntryIsNeverBelieved(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*testing.T, *testkit.Site, *testkit.Client){
		"an edit here": func(_ *testing.T, _ *testkit.Site, user *testkit.Client) { editDestination(user, "sale", newURL) },
		"an edit on a server without Redis": func(t *testing.T, site *testkit.Site, user *testkit.Client) {
			there := site.Peer().Stranger()
			there.Key = user.Key
			editDestination(there, "sale", newURL)
			awaitLocation(t, site, "/sale", newURL)
		},
		"an edit whose row was pruned": func(t *testing.T, site *testkit.Site, _ *testkit.Client) {
			site.Exec("UPDATE links SET url = ?", newURL)
			site.Exec("UPDATE change_counter SET last_id = last_id + 1")
			awaitLocation(t, site, "/sale", newURL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, user, redis, putBack := cachedSite(t)
			change(t, site, user)
			for _, server := range []*testkit.Site{site, usingRedis(t, site.Peer("--redis-url", redis.URL))} {
				putBack()
				reply, _ := visitCold(server, "/sale")
				reply.LeadsTo(newURL)
				comesFrom(t, server, "/sale", newURL, "Redis")
			}
		})
	}
}

func TestAnEntryFromBeforeARestoreIsNotBelieved(t *testing.T) {
	t.Parallel()
	site, user, redis, _ := cachedSite(t)
	editDestination(user, "sale", "https://example.com/lost")
	comesFrom(t, site, "/sale", "https://example.com/lost", "Redis")
	putBack := keepEntry(t, redis)

	site.Exec("UPDATE links SET url = ?", oldURL)
	site.Exec("DELETE FROM changes")
	site.Exec("UPDATE change_counter SET last_id = 0")
	awaitLocation(t, site, "/sale", oldURL)
	// Another link's edit now takes the id of the one that was lost.
	user.Shorten("other", oldURL)
	editDestination(user, "other", newURL)
	putBack()
	reply, _ := visitCold(site, "/sale")
	reply.LeadsTo(oldURL)
}

func TestAnEntryOutlivesOtherEditsAndTheServerThatMadeIt(t *testing.T) {
	t.Parallel()
	site, user, redis, _ := cachedSite(t)
	lifetime, _ := strconv.Atoi(askRedis(t, redis.Nodes[0], "ttl", saleKey(t, redis)))
	testkit.Equal(t, "its lifetime in hours", (time.Duration(lifetime) * time.Second).Round(time.Hour), 24*time.Hour)
	user.Shorten("other", oldURL)
	editDestination(user, "other", newURL)
	_, source := visitCold(usingRedis(t, site.Peer("--redis-url", redis.URL)), "/sale")
	testkit.Equal(t, "a new server's source", source, "Redis")

	stranger := usingRedis(t, testkit.New(t, "--redis-url", redis.URL))
	stranger.Visit("/sale").Refuses(404)
	stranger.User().Shorten("sale", newURL)
	comesFrom(t, stranger, "/sale", newURL, "Redis")
	comesFrom(t, site, "/sale", oldURL, "Redis")
}

func TestAMemoryHitAsksNothingOfRedis(t *testing.T) {
	t.Parallel()
	site, _, redis, _ := cachedSite(t)
	site.Admin().API("PUT", "/admin/policy", testkit.JSON{"allowOnly": false, "refuseShorteners": false, "anonymousShortening": false, "linkRateCap": 1000}).Is(200)
	site.Visit("/sale")
	askRedis(t, redis.Nodes[0], "config", "resetstat")
	for range 20 {
		site.Visit("/sale", "X-Forwarded-For", testkit.Japan).LeadsTo(oldURL)
	}
	calls := askRedis(t, redis.Nodes[0], "info", "commandstats")
	testkit.Equal(t, calls, strings.Contains(calls, "cmdstat_get") || strings.Contains(calls, "cmdstat_eval"), false)
}

func TestDamagedEntriesAreReadAgain(t *testing.T) {
	t.Parallel()
	site, _, redis, _ := cachedSite(t)
	for _, script := range []string{
		"redis.call('SET', KEYS[1], 'x')", "redis.call('APPEND', KEYS[1], 'x')", "redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], 0, -9))",
	} {
		askRedis(t, redis.Nodes[0], "eval", script, "1", saleKey(t, redis))
		comesFrom(t, site, "/sale", oldURL, "Redis")
	}
}

func TestFillsThatRaceEditsLeaveNoStaleLink(t *testing.T) {
	t.Parallel()
	site, user, redis, _ := cachedSite(t)
	peer := usingRedis(t, site.Peer("--redis-url", redis.URL))
	var (
		visitors sync.WaitGroup
		done     atomic.Bool
	)
	for _, server := range []*testkit.Site{site, peer, peer} {
		visitors.Go(func() {
			for ; !done.Load(); time.Sleep(time.Millisecond) {
				visitCold(server, "/sale")
			}
		})
	}
	var latest string
	for i := range 60 {
		latest = fmt.Sprint(newURL, i)
		editDestination(user, "sale", latest)
		testkit.Equal(t, "the very next visit", site.Visit("/sale").Header.Get("Location"), latest)
	}
	done.Store(true)
	visitors.Wait()
	comesFrom(t, site, "/sale", latest, "Redis")
	awaitLocation(t, peer, "/sale", latest)
}

func TestAWrongRedisPasswordOrAFullRedisIsReported(t *testing.T) {
	t.Parallel()
	redis := startRedis(t, "single")
	site := testkit.New(t, testkit.LogAll, "--redis-url", strings.Replace(redis.URL, servers.RedisPassword, "hunter2", 1))
	testkit.Eventually(t, "the log names the cause", func() bool { return site.Logged("WRONGPASS") != "" })
	site.User().Shorten("sale", oldURL)
	site.Visit("/sale").LeadsTo(oldURL)
	testkit.Equal(t, "the password in the log", site.Logged("hunter2"), "")

	askRedis(t, redis.Nodes[0], "config", "set", "maxmemory-policy", "noeviction")
	peer := site.Peer("--redis-url", redis.URL)
	testkit.Eventually(t, "the log warns", func() bool { return peer.Logged("does not evict") != "" })
	askRedis(t, redis.Nodes[0], "config", "set", "maxmemory", "1")
	testkit.Eventually(t, "the log names the cause", func() bool { return peer.Logged("OOM") != "" })
	peer.Visit("/sale").LeadsTo(oldURL)
}
