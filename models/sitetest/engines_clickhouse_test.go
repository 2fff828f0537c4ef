package sitetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"shorthop/internal/adapters/clickhouse"
	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
	"shorthop/models/clicks"
)

func (s *shop) rowsInClickHouse() int64 {
	s.t.Helper()
	client := s.ClickHouse.Client
	count, err := client.Number(s.t.Context(), "SELECT count() FROM "+client.Table("access_log"))
	testkit.Must(s.t, err)
	return count
}

// loseReplies stands before ClickHouse, and loses its reply to as many inserts of clicks as the counter says.
func loseReplies(t *testing.T, clickHouseURL string) (string, *atomic.Int64) {
	t.Helper()
	address, err := url.Parse(clickHouseURL)
	testkit.Must(t, err)
	proxy, toLose := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host}), new(atomic.Int64)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.HasPrefix(body, []byte("INSERT")) && bytes.Contains(body, []byte("access_log")) && toLose.Add(-1) >= 0 {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	address.Scheme, address.Host = "http", front.Listener.Addr().String()
	return address.String(), toLose
}

func TestAnInsertWhoseReplyIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	address, toLose := loseReplies(t, testkit.ClickHouseURL(t))
	s := newShop(t, "--clickhouse-url", address)
	toLose.Store(2)
	s.spool(300, 3)
	testkit.Eventually(t, "the spool is drained", func() bool { return s.Ingester.Drain(t.Context()) == nil })
	testkit.Equal(t, "both replies were lost", toLose.Load() < 0, true)
	s.hasOnce("300")

	// A lost checkpoint sends the whole segment again.
	s.Exec("DELETE FROM spool_checkpoints")
	s.spool(1, 1)
	s.Settle()
	s.hasOnce("301")

	merged, err := s.ClickHouse.MergeRepeats(t.Context(), time.Hour)
	testkit.Must(t, err)
	testkit.Equal(t, "days merged while an insert may still land", merged, 0)
	testkit.Eventually(t, "the repeats are merged", func() bool {
		_, err := s.ClickHouse.MergeRepeats(t.Context(), -time.Minute)
		testkit.Must(t, err)
		return s.rowsInClickHouse() == 301
	})
	s.hasOnce("301")

	s.Clock.Advance(13 * day)
	says(t, runJob(s.t, s.Site, "tidy-clicks"), "Receipts forgotten: 0.")
	s.Clock.Advance(2 * day)
	runJob(s.t, s.Site, "tidy-clicks")
	testkit.Equal(t, "receipts after two weeks", s.Count("click_receipts"), 0)
}

func TestClicksBetweenTheTwoStoresCountOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--clickhouse-url", testkit.ClickHouseURL(t))
	s.spool(40, 2)
	s.Settle()

	// ClickHouse takes the batch, and then its transaction fails, as it would in a crash.
	s.Exec("ALTER TABLE workspace_days RENAME COLUMN undigested TO broken")
	s.spool(60, 2)
	testkit.Eventually(t, "ClickHouse has the batch", func() bool {
		testkit.Equal(t, "the drain fails", s.Ingester.Drain(t.Context()) != nil, true)
		count, err := s.ClickHouse.Client.Number(t.Context(), "SELECT uniqExact(id) FROM "+s.ClickHouse.Client.Table("access_log"))
		return err == nil && count == 100
	})
	says(t, runJob(s.t, s.Site, "rebuild-rollups"), "Link days corrected: 0. Workspace days corrected: 0.")
	testkit.Equal(t, "rows that an archive may take", s.CheckRollups(), 40)

	s.Exec("ALTER TABLE workspace_days RENAME COLUMN broken TO undigested")
	testkit.Eventually(t, "the spool is drained", func() bool { return s.Ingester.Drain(t.Context()) == nil })
	s.hasOnce("100")
	s.user.API("GET", "/stats?range=30d", nil).Has("uniqueVisitors", s.user.API("GET", "/stats?range=30d&utmSource=news", nil).Get("uniqueVisitors"))
}

func TestWithClickHouseAwayClicksWaitAndPagesSayWhy(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "clickhouse-server")
	server, err := servers.StartClickHouse()
	testkit.Must(t, err)
	t.Cleanup(func() { _ = server.Remove() })
	address := server.NewURL()
	output := runCommand(t, 1, "migrate", "--data-dir", t.TempDir(), "--clickhouse-url", strings.Replace(address, servers.ClickHousePassword, "hush", 1))
	says(t, output, "refused the user or password")

	server.Kill() // before the site has made its tables
	s := newShop(t, "--clickhouse-url", address)
	s.user.SignIn()
	outage := func(end func() error) {
		s.awaitHealth("clickhouse", "DOWN")
		s.spool(50, 1)
		s.user.Shorten(fmt.Sprint("new", s.Count("links")), "https://example.com/")
		testkit.Equal(t, "clicks wait", s.Ingester.Drain(t.Context()) != nil && s.Spool.Stats().BacklogBytes > 0, true)
		s.user.API("GET", "/stats?country=DE", nil).Is(200) // the compact copy is in the SQL database
		if s.Count("link_days") > 0 {
			s.user.API("GET", "/clicks?range=30d", nil).Problem(503, "warehouse_unavailable", "")
			s.user.Get(fmt.Sprint("/app/links/", s.link.ID)).Is(503).Shows("cannot reach its click warehouse", "/sale")
		}
		testkit.Must(t, end())
		s.awaitHealth("clickhouse", "UP")
		testkit.Eventually(t, "the spool is drained", func() bool { return s.Ingester.Drain(t.Context()) == nil })
	}
	outage(server.Restart)
	s.hasOnce("50")
	testkit.Must(t, server.Signal(syscall.SIGSTOP))
	outage(func() error { return server.Signal(syscall.SIGCONT) })
	s.hasOnce("100")
	testkit.Equal(t, "the password in the log", s.Logged(servers.ClickHousePassword), "")
}

func TestHistoryMovesOverAndBack(t *testing.T) {
	t.Parallel()
	address := testkit.ClickHouseURL(t)
	before := newShop(t)
	before.spool(400, 4)
	before.Settle()
	rows := before.RawClicks()
	const view = "/stats?range=30d&tz=Asia/Tokyo&utmSource=news"
	figures := before.user.API("GET", view, nil).Is(200).Body

	after := &shop{t: t, link: before.link}
	after.Site = before.PeerWith("--clickhouse-url", address)
	after.user = after.Stranger()
	after.user.Key = before.user.Key
	testkit.Equal(t, "before the move", after.user.API("GET", view, nil).Body, figures)
	_, err := after.Jobs.RunNow(t.Context(), "rebuild-rollups")
	says(t, fmt.Sprint(err), "shorthop clicks move")

	// One run is stopped after a day, and another between copying and deleting.
	ctx, stop := context.WithCancel(t.Context())
	says(t, fmt.Sprint(after.ClickHouse.MoveIn(ctx, func(int64, int) { stop() })), "run it again")
	testkit.Equal(t, "amid the move", after.user.API("GET", view, nil).Body, figures)
	testkit.Must(t, after.ClickHouse.Restore(t.Context(), rows[150:250]))
	says(t, before.run(0, "clicks", "move", "--clickhouse-url", address), "moved to ClickHouse: 300.")
	testkit.Equal(t, "left in the database", before.Count("access_log"), 0)
	testkit.Equal(t, "the rows are the same", slices.Equal(after.RawClicks(), rows), true)
	testkit.Equal(t, "after the move", after.user.API("GET", view, nil).Body, figures)
	after.hasOnce("400")

	says(t, before.run(1, "jobs", "run", "rebuild-rollups"), "raw clicks are in ClickHouse")
	says(t, before.run(0, "clicks", "move", "--back", "--clickhouse-url", address), ": 400.")
	says(t, before.run(0, "jobs", "run", "rebuild-rollups"), "Link days corrected: 0.")
	testkit.Equal(t, "the rows are back", slices.Equal(before.RawClicks(), rows), true)
	testkit.Equal(t, "left in ClickHouse", after.rowsInClickHouse(), 0)
}

func TestABusyDayIsReadWholeAndInOrder(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--clickhouse-url", testkit.ClickHouseURL(t))
	runJob(s.t, s.Site, "cleanup") // its weekly sweep would take the rows below, whose links are made up
	random, today := rand.New(rand.NewPCG(7, 7)), s.Clock.Now().UnixMilli()/clicks.DayMillis
	var rows []clicks.Click
	for i, visitors := range []int{75_000, 900} {
		people := make([]int64, visitors)
		for n := range people {
			people[n] = int64(random.Uint64())
		}
		for n := range 75_000 {
			at := (today-2+int64(i))*clicks.DayMillis + random.Int64N(clicks.DayMillis)
			rows = append(rows, clicks.Click{LinkID: s.link.ID + int64(n%3), WorkspaceID: s.link.WorkspaceID, AtMs: at, ID: int64(len(rows) + 1), Visitor: people[n%visitors], Referrer: `it's\`})
		}
	}
	rows = append(rows, clicks.Click{LinkID: 1, AtMs: rows[0].AtMs, ID: 1 << 40, Bot: "crawler"}, clicks.Click{LinkID: 2, WorkspaceID: 1 << 50, AtMs: rows[0].AtMs, ID: 1 << 41, Bot: "crawler"})
	testkit.Must(t, s.Warehouse.Restore(t.Context(), rows))

	total := 0
	testkit.Must(t, s.Warehouse.Each(s.DB.Read(t.Context()), clicks.Selection{
		Scope: clicks.Scope{WorkspaceID: s.link.WorkspaceID, Whole: true}, FromMs: (today - 2) * clicks.DayMillis, UntilMs: today * clicks.DayMillis,
		Filters: []clicks.Key{{Dimension: clicks.Referrer, Value: `it's\`}},
	}, func(*clicks.Click) { total++ }))
	testkit.Equal(t, "clicks", total, 150_000)

	var last clicks.Click
	streamed := 0
	testkit.Must(t, s.Warehouse.EachOfDay(t.Context(), today-2, func(c *clicks.Click) error {
		if slices.Compare([]int64{last.WorkspaceID, last.AtMs, last.ID}, []int64{c.WorkspaceID, c.AtMs, c.ID}) >= 0 {
			return fmt.Errorf("%v comes after %v", c.Ref(), last.Ref())
		}
		last, streamed = *c, streamed+1
		return nil
	}))
	testkit.Equal(t, "rows of the day", streamed, 75_002)
}

func TestAURLWithoutAPortGetsClickHousesOwn(t *testing.T) {
	server, err := clickhouse.ParseURL("https://me:p%40ss@[::1]/clicks/")
	testkit.Must(t, err)
	testkit.Equal(t, "the server", server, clickhouse.Server{Origin: "https://[::1]:8443", User: "me", Password: "p@ss", Database: "clicks"})
}

func TestAMistypedClickHouseNeitherLocksASiteOutNorPassesForAnEmptyOne(t *testing.T) {
	s := newShop(t)
	s.spool(5, 1)
	s.Settle()
	nowhere, err := servers.FreeAddress()
	testkit.Must(t, err)
	s.run(1, "clicks", "move", "--clickhouse-url", "http://"+nowhere+"/clicks")
	s.run(0, "migrate")

	url := testkit.ClickHouseURL(t)
	s.run(0, "clicks", "move", "--clickhouse-url", url)
	says(t, s.run(1, "jobs", "run", "rebuild-rollups", "--clickhouse-url", url+"x"), "lacks their tables")
}
