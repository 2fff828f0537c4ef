//go:build unix

package e2e_test

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

// crash is a point in the storing of clicks at which a server is killed.
type crash struct {
	victim    string
	statement string // on its way to the second shard
	ran       bool   // the shard has run it, and the router never hears so
}

// tripwire relays from the router to a shard, and kills a server at the crash that it is armed with.
type tripwire struct {
	shard   string
	victims map[string]*servers.MySQL
	armed   atomic.Pointer[crash]
	sprung  atomic.Int64
}

func (w *tripwire) listen(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for router, err := listener.Accept(); err == nil; router, err = listener.Accept() {
			go func() {
				defer router.Close()
				if shard, err := new(net.Dialer).DialContext(t.Context(), "tcp", w.shard); err == nil {
					defer shard.Close()
					w.relay(router, shard)
				}
			}()
		}
	}()
	return listener.Addr().String()
}

func (w *tripwire) relay(router, shard net.Conn) {
	var atReply atomic.Pointer[crash]
	go func() {
		defer router.Close()
		w.pass(shard, router, func([]byte) *crash { return atReply.Load() })
	}()
	storing := false
	w.pass(router, shard, func(packet []byte) *crash {
		storing = bytes.Contains(packet, []byte("`access_log`(")) || (storing && !bytes.Contains(packet, []byte("xa start")))
		armed := w.armed.Load()
		if !storing || armed == nil || !bytes.Contains(packet, []byte(armed.statement)) || !w.armed.CompareAndSwap(armed, nil) {
			return nil
		} else if armed.ran {
			atReply.Store(armed)
			return nil
		}
		return armed
	})
}

// pass copies packets until one is the occasion of a crash.
func (w *tripwire) pass(from, to net.Conn, occasion func(packet []byte) *crash) {
	packet := make([]byte, 1<<16)
	for n, err := from.Read(packet); err == nil; n, err = from.Read(packet) {
		if due := occasion(packet[:n]); due != nil {
			w.victims[due.victim].Kill()
			w.sprung.Add(1)
			return
		}
		_, _ = to.Write(packet[:n])
	}
}

func TestEachClickCountsOnceWhereverAShardDies(t *testing.T) {
	t.Parallel()
	s := prepareShards(t)
	wire := &tripwire{shard: s.spider.Shards[1].Address, victims: map[string]*servers.MySQL{"shard": s.spider.Shards[1], "router": s.spider.Router}}
	testkit.Must(t, s.spider.Connect(1, wire.listen(t)))
	links := s.locate(s.split().makeLinks(40))
	for i := range linkCount { // the load's links, from each shard in turn
		at := slices.IndexFunc(links, func(link placed) bool { return link.linkShard == i%2 })
		s.ask("PATCH", "/urls/"+links[at].code, testkit.JSON{"customAlias": fmt.Sprint("link", i)}, nil)
		links = slices.Delete(links, at, at+1)
	}
	load := s.startLoad()
	for i, point := range []crash{
		{"shard", "`access_log`(", true},
		{"shard", "xa prepare", true},
		{"shard", "xa commit", false},
		{"shard", "xa commit", true},
		{"router", "xa prepare", true},
		{"router", "xa commit", false},
	} {
		t.Logf("%+v", point)
		wire.armed.Store(&point)
		testkit.Eventually(t, "the server is killed", func() bool { return wire.sprung.Load() > int64(i) })
		testkit.Must(t, wire.victims[point.victim].Restart())
		before := s.stored()
		testkit.Eventually(t, "clicks are stored again", func() bool { return s.stored() > before })
	}
	load.stop()
	testkit.Must(t, s.AwaitDrained())
	s.awaitRecovery()
	testkit.Equal(t, "clicks stored", int64(testkit.CheckRollups(t, s.router)), load.redirected.Load())
}

// The router's own part of a commit counts once it is in the binary log. These settings hold each commit
// just before and just after that, when the shards are prepared and Spider has noted no outcome.
const (
	holdBeforeLogging = "SET GLOBAL binlog_commit_wait_count = 1000, GLOBAL binlog_commit_wait_usec = 60000000"
	holdAfterLogging  = "SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC," +
		" GLOBAL rpl_semi_sync_master_timeout = 60000, GLOBAL rpl_semi_sync_master_enabled = ON"
)

func TestShardsDoWhatTheRouterDidWhenItDiesBetweenThePhases(t *testing.T) {
	t.Parallel()
	s := prepareShards(t).split()
	link := s.makeLinks(1)[0]
	testkit.Must(t, s.Stop())

	for _, crash := range []struct {
		hold string
		want int
	}{{holdBeforeLogging, 0}, {holdAfterLogging, 1}} {
		s.killRouterInCommit(crash.hold, func(tx *gorm.DB) error {
			onShard := tx.Exec("UPDATE links SET title = 'changed' WHERE id = ?", link.id)
			onRouter := tx.Exec("UPDATE workspaces SET name = 'changed'")
			return errors.Join(onShard.Error, onRouter.Error)
		})
		s.awaitRecovery()
		var onRouter int64
		testkit.Must(t, s.router.Table("workspaces").Where("name = 'changed'").Count(&onRouter).Error)
		onShards := s.rows("links WHERE title = 'changed'")
		testkit.Equal(t, "rows changed on the router", int(onRouter), crash.want)
		testkit.Equal(t, "rows changed on the shards", onShards[0]+onShards[1], crash.want)
	}
	testkit.Eventually(t, "the marks of ended connections are deleted", func() bool { return s.hasRows(0, "mysql.shorthop_commits") })
}

// killRouterInCommit runs write, kills the router while it holds the commit, and starts it again.
func (s *sharded) killRouterInCommit(hold string, write func(tx *gorm.DB) error) {
	s.t.Helper()
	db, err := database.Options{Connections: 1}.Open(s.spider.Router.URL(s.name), "")
	testkit.Must(s.t, err)
	defer db.Close()
	// The connection's earlier commit must not be taken for this one.
	testkit.Must(s.t, db.Write(s.t.Context(), func(*gorm.DB) error { return nil }))
	// A commit of the event's own would end the wait.
	testkit.Must(s.t, s.spider.Router.Exec("SET GLOBAL event_scheduler = OFF"))
	testkit.Must(s.t, s.spider.Router.Exec(hold))

	ended := make(chan error)
	go func() { ended <- db.Write(s.t.Context(), write) }()
	testkit.Eventually(s.t, "the commit is held", func() bool {
		return !s.hasRows(0, "mysql.spider_xa WHERE status = 'PREPARED'") &&
			!s.hasRows(0, "information_schema.processlist WHERE info = 'COMMIT' AND time_ms > 1000")
	})
	s.spider.Router.Kill()
	if <-ended == nil {
		s.t.Fatal("the commit ended before the router did")
	}
	testkit.Must(s.t, s.spider.Router.Restart())
}

func (s *sharded) awaitRecovery() {
	s.t.Helper()
	testkit.Eventually(s.t, "no commit is left in doubt", func() bool { return s.hasRows(0, "mysql.spider_xa") })
}

// hasRows reports whether the router answers, and finds so many rows of "table WHERE …".
func (s *sharded) hasRows(want int64, from string, args ...any) bool {
	var count int64
	err := s.router.Raw("SELECT COUNT(*) FROM "+from, args...).Scan(&count).Error
	return err == nil && count == want
}

// stored is how many clicks the server has stored since it started.
func (s *sharded) stored() int { return s.metric("clicks_stored_total") }

func TestOnlyACommitHoldsUpTheRecovery(t *testing.T) {
	t.Parallel()
	s := prepareShards(t, testkit.Throwaway()...).split()
	testkit.Must(t, s.Stop())
	tx := s.router.Begin()
	defer tx.Rollback()
	var id int64
	testkit.Must(t, tx.Raw("SELECT CONNECTION_ID()").Scan(&id).Error)

	// isAbandoned runs a statement that the shards hold up, and asks about a commit with its connection's id.
	isAbandoned := func(statement, hold string) (abandoned bool) {
		var holders []*gorm.DB
		for _, shard := range s.shards {
			holder := shard.Begin()
			testkit.Must(t, holder.Exec(hold).Error)
			holders = append(holders, holder)
		}
		var waiting sync.WaitGroup
		waiting.Go(func() { _ = tx.Exec(statement) })
		testkit.Eventually(t, "the statement waits", func() bool {
			return s.hasRows(1, "information_schema.processlist WHERE id = ? AND command = 'Query' AND time_ms > 1000", id)
		})
		xid := fmt.Sprintf("%x%016x", id, 1)
		testkit.Must(t, s.router.Raw("SELECT is_abandoned(?, ?)", xid, len(xid)).Scan(&abandoned).Error)
		for _, holder := range holders {
			testkit.Must(t, holder.Exec("UNLOCK TABLES").Error)
			testkit.Must(t, holder.Rollback().Error)
		}
		waiting.Wait()
		return abandoned
	}

	for _, statement := range []string{
		"INSERT INTO link_totals (link_id, clicks, bots) VALUES (1, 1, 0), (2, 1, 0), (3, 1, 0), (4, 1, 0)" +
			" ON DUPLICATE KEY UPDATE clicks = clicks + 1",
		"SELECT * FROM link_totals WHERE link_id = 1 FOR UPDATE",
		"SELECT * FROM link_totals FOR UPDATE",
		"UPDATE link_totals SET clicks = 2",
	} {
		testkit.Equal(t, "abandoned beside "+statement, isAbandoned(statement, "LOCK TABLES link_totals WRITE"), true)
		testkit.Must(t, tx.Exec("COMMIT AND CHAIN").Error)
	}
	testkit.Must(t, tx.Exec("UPDATE link_totals SET clicks = 3").Error)
	testkit.Equal(t, "abandoned during its commit", isAbandoned("COMMIT", "FLUSH TABLES WITH READ LOCK"), false)
}
