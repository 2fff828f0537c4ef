package sitetest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"shorthop/internal/adapters/filestore"
	"shorthop/internal/testkit"
	"shorthop/models/clicks"
)

// figures is the API's answer to each of several reports, but for what it says of the archive.
func (w *archiveSite) figures() (all []string) {
	w.t.Helper()
	for _, query := range []string{
		"", "tz=Asia/Kathmandu", "code=sale1", "code=sale1&tz=America/Los_Angeles", "code=sale1,blog1&from=2024-03-02&to=2024-03-04&interval=hour",
		"tag=all&from=2024-03-03&to=2024-03-03", "from=2024-02-20&to=2024-03-10&tz=Europe/Berlin",
		"country=US", "from=2024-03-03&to=2024-03-04&tz=Asia/Tokyo", "country=US&from=2024-03-04&to=2024-03-04",
	} {
		var report map[string]any
		testkit.Must(w.t, json.Unmarshal([]byte(w.users[1].API("GET", "/stats?"+query, nil).Is(200).Body), &report))
		if report["totalClicks"] == 0.0 {
			w.t.Fatalf("%s has no clicks", query)
		}
		delete(report, "archivedThrough")
		all = append(all, fmt.Sprint(query, report))
	}
	return all
}

// exports is several raw exports, and then a list that is read in small pages.
func (w *archiveSite) exports() (all []string) {
	w.t.Helper()
	for _, query := range []string{"", "code=blog1", "tag=all&country=US&variant=1", "utmSource=(none)", "from=2024-03-02&to=2024-03-02&tz=Asia/Kathmandu"} {
		body := w.users[1].API("GET", "/clicks/export?"+query, nil).Is(200).Body
		if strings.Count(body, "\n") < 5 {
			w.t.Fatalf("%s exports only %q", query, body)
		}
		all = append(all, body)
	}
	for cursor := ""; cursor != "null"; {
		page := w.users[1].API("GET", "/clicks?limit=37&cursor="+cursor, nil).Is(200)
		all, cursor = append(all, page.Body), page.Get("nextCursor")
	}
	return all
}

func (w *archiveSite) same(what string, got, want []string) {
	w.t.Helper()
	testkit.Equal(w.t, "answers among the "+what, len(got), len(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			at := 0
			for at < min(len(got[i]), len(want[i])) && got[i][at] == want[i][at] {
				at++
			}
			w.t.Errorf("answer %d of the %s differs at %d:\n got %.300s\nwant %.300s", i, what, at, got[i][max(0, at-80):], want[i][max(0, at-80):])
		}
	}
}

func TestFiguresAndExportsStayTheSame(t *testing.T) {
	eachArchiveSite(t, func(t *testing.T, w *archiveSite) {
		figures, exports := w.figures(), w.exports()
		unchanged := func(when string) {
			t.Helper()
			w.same("figures "+when, w.figures(), figures)
			w.same("exports "+when, w.exports(), exports)
		}
		w.run()
		unchanged("once archived")
		testkit.Equal(t, "a rebuild", runJob(w.t, w.Site, "rebuild-rollups"), "Link days corrected: 0. Workspace days corrected: 0.")
		w.Exec("DELETE FROM workspace_digests")
		w.Exec("UPDATE workspace_days SET undigested = ?", true)
		runJob(w.t, w.Site, "digests")
		unchanged("after a rebuild and new digests")

		testkit.Must(t, w.Warehouse.Restore(t.Context(), w.old[:len(w.old)/2]))
		unchanged("half way through a restore")
		testkit.Must(t, w.restore(march(1), march(3)))
		testkit.Equal(t, "a rebuild of restored days", runJob(w.t, w.Site, "rebuild-rollups"), "Link days corrected: 0. Workspace days corrected: 0.")
		unchanged("once restored")
	})
}

func TestLateClicksAreAppendedAndReplaysAreNot(t *testing.T) {
	eachArchiveSite(t, func(t *testing.T, w *archiveSite) {
		w.run()
		before, files := w.figures(), w.files()
		w.Exec("DELETE FROM click_receipts") // they are pruned long before a day is archived
		replay := testkit.SpoolClicks(t, w.App, w.links, march(1), day, 60)
		testkit.Must(t, testkit.StoreSpool(t, w.App, replay))
		late := without(w.raw(), onDate(4))
		testkit.Equal(t, "late clicks", len(late), 60)
		figures, exports := w.figures(), w.exports()
		testkit.Equal(t, "the figures count them", figures[0] != before[0], true)

		testkit.Equal(t, "segments written", w.run().Segments, 1)
		w.holds("after the second run", w.new, slices.Concat(w.old, late))
		testkit.Equal(t, "new files", len(slices.DeleteFunc(w.files(), func(path string) bool { return slices.Contains(files, path) })), 1)

		w.Exec("DELETE FROM click_receipts")
		mount := w.unmount()
		fails(t, testkit.StoreSpool(t, w.App, replay), filestore.ErrAbsent)
		mount()
		testkit.Must(t, testkit.StoreSpool(t, w.App, replay))
		w.holds("after the replay", w.new, slices.Concat(w.old, late))
		w.same("exports", w.exports(), exports)
		w.same("figures after the replay", w.figures(), figures)

		// What the digests say of visitors must be what the raw clicks say.
		testkit.Must(t, w.restore(march(1), march(3)))
		w.Exec("DELETE FROM link_digests")
		w.Exec("DELETE FROM workspace_digests")
		w.same("figures from the raw clicks", w.figures(), figures)
		w.CheckRollups()
	})
}

func TestOnlyListsOfClicksNeedTheStore(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	user := w.users[1].SignIn()
	figures := w.figures()
	user.API("GET", "/stats", nil).Has("archivedThrough", "null")
	w.run()
	mount := w.unmount()

	w.same("figures", w.figures(), figures)
	user.API("GET", "/stats?country=US&tz=Asia/Tokyo", nil).Has("archivedThrough", "2024-03-03", "tz", "Asia/Tokyo", "incomplete", "false")
	user.Get("/app/analytics?range=all").Shows("country=US")

	user.API("GET", "/clicks/export", nil).Problem(503, "archive_unavailable", "")
	user.API("GET", "/clicks?to=2024-03-01", nil).Problem(503, "archive_unavailable", "").Hides(w.store)
	user.API("GET", "/clicks/export?from=2024-03-04", nil).Is(200)
	mount()
	for _, path := range w.files()[:3] {
		w.spoil(path)
	}
	user.API("GET", "/clicks?to=2024-03-01", nil).Problem(503, "archive_unavailable", "")
	testkit.Equal(t, "the log names the damage", w.Logged("SHA-256") != "", true)
}

func TestArchivedDaysAreCopiedOnceTheStoreIsBack(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	figures := w.figures()
	w.run()
	w.ForgetCompactCopy()
	mount := w.unmount()
	runJob(w.t, w.Site, "digests")
	w.users[1].API("GET", "/stats?country=US", nil).Has("incomplete", "true")
	mount()
	runJob(w.t, w.Site, "digests")
	w.same("figures", w.figures(), figures)
}

func TestADamagedRollupOfAnArchivedDayIsNotRecountedShort(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	user, link := w.users[1], w.links[2]
	testkit.Must(t, testkit.StoreSpool(t, w.App, testkit.SpoolClicks(t, w.App, w.links[2:3], march(1), day, 5)))
	w.Exec("UPDATE link_days SET tally = 'damaged' WHERE link_id = ? AND day = ?", link.ID, march(1).UnixMilli()/clicks.DayMillis)
	testkit.Must(t, testkit.StoreSpool(t, w.App, testkit.SpoolClicks(t, w.App, w.links[2:3], march(1), day, 6)))
	total := user.API("GET", "/stats", nil).Get("totalClicks")
	runJob(w.t, w.Site, "rebuild-rollups")
	user.API("GET", "/stats", nil).Has("totalClicks", total)
	user.MayFail = true
	user.API("GET", "/stats?code="+link.Code, nil).Is(500)

	testkit.Must(t, w.restore(march(1), march(3)))
	runJob(w.t, w.Site, "rebuild-rollups")
	testkit.Equal(t, "rows", w.CheckRollups(), len(w.all())+11)
	user.API("GET", "/stats", nil).Has("totalClicks", total)
}

func TestCleanedUpLinksDoNotComeBack(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.archive.AfterDays = 399
	w.run()
	deleted, expired := w.links[0], w.links[2]
	w.users[0].API("DELETE", "/urls/"+deleted.Code, nil).Is(204)
	w.users[1].API("PATCH", "/urls/"+expired.Code, testkit.JSON{"expiresInDays": 1}).Is(200)
	w.users[0].API("GET", "/clicks/export", nil).Shows(deleted.Code) // it can still be restored
	w.Clock.Advance(92 * day)
	runJob(w.t, w.Site, "cleanup")
	w.users[0].API("GET", "/clicks/export", nil).Shows("blog0").Hides(deleted.Code)
	w.users[1].API("GET", "/clicks/export", nil).Shows("blog1").Hides(expired.Code)
	testkit.Must(t, w.restore(march(1), march(4)))
	testkit.SameClicks(t, "the warehouse", w.raw(), without(w.all(), func(c clicks.Click) bool { return c.LinkID == deleted.ID || c.LinkID == expired.ID }))
}
