//go:build unix

package sitetest

import (
	"testing"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

const (
	oldURL = "https://example.com/old"
	newURL = "https://example.com/new"
)

func startRedis(t *testing.T, kind string) *servers.Redis {
	t.Helper()
	redis, err := servers.StartRedis(kind)
	testkit.MustStart(t, err)
	t.Cleanup(func() { _ = redis.Remove() })
	return redis
}

func askRedis(t *testing.T, node *servers.RedisNode, command ...string) string {
	t.Helper()
	reply, err := node.Do(command...)
	testkit.Must(t, err)
	return reply
}

func usingRedis(t *testing.T, site *testkit.Site) *testkit.Site {
	t.Helper()
	testkit.Eventually(t, "Redis is in use", site.Redis.Up)
	return site
}

// visitCold visits a link that the server's memory does not hold, and names what answered.
func visitCold(site *testkit.Site, path string) (reply *testkit.Reply, source string) {
	site.Cache.EvictAll()
	before := site.Cache.Stats()
	reply = site.Visit(path)
	switch after := site.Cache.Stats(); {
	case after.FromRedis > before.FromRedis:
		source = "Redis"
	case after.FromReplica > before.FromReplica:
		source = "the replica"
	case after.FromPrimary > before.FromPrimary:
		source = "the primary"
	}
	return reply, source
}

// comesFrom waits until source answers for a link, which must lead to location all the while.
func comesFrom(t *testing.T, site *testkit.Site, path, location, source string) {
	t.Helper()
	testkit.Eventually(t, path+" comes from "+source, func() bool {
		reply, got := visitCold(site, path)
		reply.LeadsTo(location)
		return got == source
	})
}

func awaitLocation(t *testing.T, site *testkit.Site, path, location string) {
	t.Helper()
	testkit.Eventually(t, path+" leads to "+location, func() bool { return site.Visit(path).Header.Get("Location") == location })
}

func editDestination(user *testkit.Client, code, longURL string) {
	user.API("PATCH", "/urls/"+code, testkit.JSON{"longUrl": longURL}).Is(200)
}
