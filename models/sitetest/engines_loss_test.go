package sitetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

func TestARebuildRefusesWhenClickHouseHasLostRows(t *testing.T) {
	t.Parallel()
	address := testkit.ClickHouseURL(t)
	s := newShop(t, "--clickhouse-url", address)
	s.spool(40, 2)
	s.Settle()
	rows := s.RawClicks()
	for _, lost := range []int{1, 40} {
		s.RemoveRaw(rows[:lost])
		says(t, s.run(1, "jobs", "run", "rebuild-rollups", "--clickhouse-url", address), "shorthop clicks accept-loss")
		s.user.API("GET", "/stats?range=30d", nil).Is(200).Has("totalClicks", "40")
	}

	// The clicks may yet come back from a backup, and would then need their agents.
	agents := s.Count("user_agents")
	s.Clock.Advance(15 * day)
	_, err := s.Jobs.RunNow(t.Context(), "cleanup")
	says(t, fmt.Sprint(err), "ClickHouse has lost")
	testkit.Equal(t, "agents", s.Count("user_agents"), agents)

	testkit.Must(t, s.Warehouse.Restore(t.Context(), rows[:30]))
	says(t, s.run(0, "clicks", "accept-loss", "--clickhouse-url", address), "Link days corrected: 1.")
	s.hasOnce("30")
	runJob(s.t, s.Site, "cleanup")
}

// deduplicating stands before ClickHouse, and skips an insert that it has seen before, as a replicated table does.
// It acts as a release in which the one setting decides that, and off is the value that ends it.
func deduplicating(t *testing.T, clickHouseURL, setting, off string) string {
	t.Helper()
	address, err := url.Parse(clickHouseURL)
	testkit.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	var seen sync.Map
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		query := r.URL.Query()
		if bytes.HasPrefix(body, []byte("INSERT")) && query.Get(setting) != off {
			if _, again := seen.LoadOrStore(string(body), true); again {
				return
			}
		}
		query.Del(setting) // the real server may not know it
		r.URL.RawQuery = query.Encode()
		statement := strings.Replace(string(body), "system.settings", "(SELECT '"+setting+"' AS name)", 1)
		r.Body = io.NopCloser(strings.NewReader(statement))
		r.ContentLength = int64(len(statement))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	address.Scheme, address.Host = "http", front.Listener.Addr().String()
	return address.String()
}

func TestClicksMoveAgainIntoATableThatDeduplicatesInserts(t *testing.T) {
	t.Parallel()
	for setting, off := range map[string]string{"insert_deduplicate": "0", "deduplicate_insert": "disable"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			address := deduplicating(t, testkit.ClickHouseURL(t), setting, off)
			s := newShop(t)
			s.spool(20, 1)
			s.Settle()
			for range 2 {
				says(t, s.run(0, "clicks", "move", "--clickhouse-url", address), ": 20.")
				says(t, s.run(0, "clicks", "move", "--back", "--clickhouse-url", address), ": 20.")
			}
			s.hasOnce("20")
		})
	}
}

func TestAConsumerStopsAtAnEventOfANewerVersion(t *testing.T) {
	t.Parallel()
	k := newTopic(t)
	s := newShop(t, k.flags()...)
	event := func(version, id int) string {
		return fmt.Sprintf(`{"v":%d,"id":"%d","linkId":"%d","workspaceId":"%d","atMs":%d,"visitor":"1"}`,
			version, id, s.link.ID, s.link.WorkspaceID, s.Clock.Now().UnixMilli())
	}
	// One at a time, they all go to the first partition.
	k.write(event(1, 1))
	k.write(event(2, 2))
	k.write(event(1, 3))
	listen, err := servers.FreeAddress()
	testkit.Must(t, err)
	for range 2 {
		output := s.run(1, append([]string{"ingest"}, k.flags("--listen", listen)...)...)
		says(t, output, "offset 1 of partition 0")
		says(t, output, "version 2, which needs a newer Shorthop")
		testkit.Equal(t, "offsets committed", k.committed(), 1)
		testkit.Equal(t, "clicks stored", s.CheckRollups(), 1)
	}
}

func TestEventsThatWaitedWhileTheirLinkWasErasedAreNotStored(t *testing.T) {
	t.Parallel()
	k := newTopic(t)
	s := newShop(t, k.flags()...)
	s.spool(20, 1)
	s.Settle()
	s.user.API("DELETE", "/urls/sale", nil).Is(204)
	s.Clock.Advance(91 * day)
	runJob(s.t, s.Site, "cleanup")
	s.consume()
	k.awaitCommitted(20)
	testkit.Equal(t, "clicks stored", s.CheckRollups(), 0)
}

func TestAClickThatWaitsInKafkaKeepsItsAgent(t *testing.T) {
	t.Parallel()
	k := newTopic(t)
	s := newShop(t, k.flags()...)
	s.Visit("/sale", "User-Agent", testkit.Chrome+" Rare/1.0").Is(302)
	s.Settle()
	s.Clock.Advance(13 * day)
	runJob(s.t, s.Site, "cleanup")
	s.consume()
	k.awaitCommitted(1)
	s.user.API("GET", "/clicks?range=30d", nil).Is(200).Shows("Rare/1.0")
}
