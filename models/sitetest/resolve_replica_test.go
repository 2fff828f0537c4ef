//go:build unix

package sitetest

import (
	"syscall"
	"testing"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

func TestAReplicaTakesReadsAndItsLagAndDeathDoNoHarm(t *testing.T) {
	t.Parallel()
	mysql, err := servers.StartReplicated()
	testkit.MustStart(t, err)
	t.Cleanup(func() { _ = mysql.Remove() })
	replicaURL := mysql.Replica.URL(mysql.Database)
	site := testkit.New(t, "--database-url", mysql.Primary.URL(mysql.Database), "--replica-url", replicaURL)
	user := site.User()
	clicks := func(code string) string {
		return user.API("GET", "/urls/"+code+"/stats", nil).Is(200).Get("totalClicks")
	}
	for _, code := range []string{"sale", "kept", "counted"} {
		user.Shorten(code, oldURL)
	}
	comesFrom(t, site, "/sale", oldURL, "the replica")
	site.Visit("/nothing").Refuses(404)

	// The heartbeat alone is let through, which holds still a lag too short to be seen.
	t.Log("the replica is behind, and still in use")
	testkit.Must(t, mysql.CatchUp())
	filter := func(tables string) {
		t.Helper()
		for _, statement := range []string{"STOP REPLICA SQL_THREAD", "CHANGE REPLICATION FILTER REPLICATE_DO_TABLE = (" + tables + ")", "START REPLICA SQL_THREAD"} {
			testkit.Must(t, mysql.Replica.Exec(statement))
		}
	}
	filter(mysql.Database + ".settings")
	redis := startRedis(t, "single")
	peer := usingRedis(t, site.Peer("--replica-url", replicaURL, "--redis-url", redis.URL))
	user.Shorten("fresh", newURL)
	editDestination(user, "sale", newURL)
	site.Visit("/fresh").LeadsTo(newURL)
	site.Visit("/sale").LeadsTo(newURL)
	site.Visit("/counted")
	site.Settle()
	testkit.Eventually(t, "the dashboard shows the replica's figures", func() bool { return clicks("counted") == "0" })
	clicks("fresh")
	comesFrom(t, site, "/kept", oldURL, "the replica")
	comesFrom(t, site, "/sale", newURL, "the primary")
	testkit.Eventually(t, "the peer has seen the edit", func() bool { return peer.Feed.Journal.Position().ID > 0 })
	comesFrom(t, peer, "/sale", newURL, "Redis")
	late := site.Peer("--replica-url", replicaURL)
	comesFrom(t, late, "/kept", oldURL, "the replica")
	comesFrom(t, late, "/sale", newURL, "the primary")

	t.Log("replication is stopped")
	testkit.Must(t, mysql.Replica.Exec("STOP REPLICA"))
	testkit.Eventually(t, "the replica is out of use", func() bool { return !site.DB.Replicas()[0].InUse })
	testkit.Equal(t, "clicks", clicks("counted"), "1")
	site.Visit("/health").Is(200).Has("replicas", "DOWN")
	testkit.Must(t, mysql.Replica.Exec("START REPLICA"))
	testkit.Must(t, mysql.CatchUp())
	testkit.Eventually(t, "the replica has caught up", func() bool { return site.DB.Replicas()[0].LagSeconds <= 1 })
	comesFrom(t, site, "/kept", oldURL, "the replica")

	t.Log("the replica is frozen")
	testkit.Must(t, mysql.Replica.Signal(syscall.SIGSTOP))
	comesFrom(t, site, "/kept", oldURL, "the primary")
	testkit.Equal(t, "clicks", clicks("counted"), "1")
	testkit.Must(t, mysql.Replica.Signal(syscall.SIGCONT))
	comesFrom(t, site, "/kept", oldURL, "the replica")

	t.Log("the primary is stopped")
	testkit.Must(t, mysql.Primary.Stop())
	testkit.Eventually(t, "the primary counts as away", func() bool { return !site.DB.Up() && !peer.DB.Up() })
	comesFrom(t, site, "/kept", oldURL, "the replica")
	comesFrom(t, peer, "/sale", newURL, "Redis")
	site.Visit("/fresh").Refuses(503)
	site.Visit("/sale").Refuses(503)
	site.Visit("/nothing-else").Refuses(503)

	// As when the primary commits, replicates and dies between two polls.
	t.Log("the replica has a change that no server has seen")
	site.Visit("/kept").LeadsTo(oldURL)
	for _, statement := range []string{
		"SET GLOBAL super_read_only = OFF",
		"UPDATE " + mysql.Database + ".links SET url = '" + newURL + "' WHERE code IN ('sale', 'kept')",
		"INSERT INTO " + mysql.Database + ".changes VALUES (1, 'code', 0, 'sale', NOW()), (2, 'code', 0, 'kept', NOW())",
		"UPDATE " + mysql.Database + ".change_counter SET last_id = 2",
	} {
		testkit.Must(t, mysql.Replica.Exec(statement))
	}
	awaitLocation(t, site, "/kept", newURL)

	t.Log("the primary is back without that change, and the replica is dead")
	mysql.Replica.Kill()
	testkit.Must(t, mysql.Primary.Restart())
	awaitLocation(t, site, "/kept", oldURL)
	comesFrom(t, site, "/sale", newURL, "the primary")
	testkit.Equal(t, "clicks", clicks("counted"), "1")
}

func TestADatabaseThatIsNoReplicaIsNeverRead(t *testing.T) {
	t.Parallel()
	other := testkit.New(t, "--database-url", testkit.MySQLURL(t))
	other.User().Shorten("sale", newURL)
	site := testkit.New(t, "--database-url", testkit.MySQLURL(t), "--replica-url", other.Config.DatabaseURL)
	site.User().Shorten("sale", oldURL)
	testkit.Eventually(t, "the log says why", func() bool { return site.Logged("heartbeat has not reached it") != "" })
	comesFrom(t, site, "/sale", oldURL, "the primary")
}
