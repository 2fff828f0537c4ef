package sitetest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"shorthop/internal/adapters/filestore"
	"shorthop/internal/testkit"
	"shorthop/models/clicks"
	"shorthop/models/links"
)

func onLinks(some ...links.Link) func(clicks.Click) bool {
	return func(c clicks.Click) bool {
		return slices.ContainsFunc(some, func(link links.Link) bool { return link.ID == c.LinkID })
	}
}

func TestACleanedUpLinksClicksLeaveTheArchive(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	w.archive.AfterDays = 0
	deleted, expired, onlyLacking := w.links[0], w.links[2], w.links[1]
	w.users[0].API("DELETE", "/urls/"+deleted.Code, nil).Is(204)
	w.users[1].API("PATCH", "/urls/"+expired.Code, testkit.JSON{"expiresInDays": 1}).Is(200)
	total := w.users[1].API("GET", "/urls/"+expired.Code, nil).Get("totalClicks")
	runJob(w.t, w.Site, "cleanup")
	w.run()
	testkit.SameClicks(t, "the archive while they can be restored", w.archived(), w.old)

	// A link that the database merely lacks may be newer than the backup that it came from.
	w.Exec("DELETE FROM links WHERE id = ?", onlyLacking.ID)
	w.Clock.Advance(92 * day)
	runJob(w.t, w.Site, "cleanup")
	w.run()
	gone := onLinks(deleted, expired)
	// The warehouse is swept of every link that is missing, but the archive only of those that were cleaned up.
	w.holds("after the cleanup", without(w.new, onLinks(deleted, expired, onlyLacking)), without(w.old, gone))
	w.users[1].API("GET", "/urls/"+expired.Code, nil).Has("totalClicks", total)
	testkit.Equal(t, "erasures left", w.Count("archive_link_erasures"), 0)
}

func TestALinksErasureWaitsForADamagedSegment(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	w.archive.AfterDays = 0
	var mends []func()
	for _, path := range w.files()[:3] {
		mends = append(mends, w.spoil(path))
	}
	w.users[0].API("DELETE", "/urls/"+w.links[0].Code, nil).Is(204)
	w.Clock.Advance(92 * day)
	runJob(w.t, w.Site, "cleanup")
	_, err := w.tryRun()
	fails(t, err, filestore.ErrDamaged)
	for _, mend := range mends {
		mend()
	}
	w.run()
	testkit.SameClicks(t, "the archive", w.archived(), without(w.old, onLinks(w.links[0])))
}

func TestLinksThatWereCleanedUpBeforeTheUpgradeLeaveTheArchive(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	w.Exec("DELETE FROM links WHERE id = ?", w.links[0].ID)
	w.Exec("UPDATE links SET purged = ? WHERE id = ?", true, w.links[2].ID)

	script, err := os.ReadFile("../../migrations/" + strings.ToLower(w.DB.Engine()) + "/00008_link_erasures.sql")
	testkit.Must(t, err)
	w.Exec(string(script[strings.Index(string(script), "INSERT "):]))
	w.run()
	testkit.SameClicks(t, "the archive", w.archived(), without(w.old, onLinks(w.links[0], w.links[2])))
}
