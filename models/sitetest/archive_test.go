package sitetest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"shorthop/internal/adapters/filestore"
	"shorthop/internal/testkit"
	"shorthop/models/clicks"
	"shorthop/models/clicks/archive"
	"shorthop/models/clicks/clicklog"
)

func fails(t *testing.T, err, want error, texts ...string) {
	t.Helper()
	if err == nil || (want != nil && !errors.Is(err, want)) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error %q does not say %q", err, text)
		}
	}
}

func TestOldDaysMoveToSegmentsAndBack(t *testing.T) {
	eachArchiveSite(t, func(t *testing.T, w *archiveSite) {
		testkit.Equal(t, "with the setting at 0", runJob(w.t, w.Site, "archive"), "Clicks archived: 0. Segments written: 0. Clicks of deleted workspaces erased: 0.")
		testkit.Equal(t, "the run", w.run(), archive.Moved{Clicks: int64(len(w.old)), Segments: 9})
		w.holds("after the run", w.new, w.old)
		files := w.files()
		if !strings.HasPrefix(w.nameOf(files[0]), "clicks/2024/03/01/") {
			t.Errorf("the first segment is %s", files[0])
		}
		_, agents := testkit.ArchivedClicks(t, w.store)
		want, err := clicklog.Agents(w.DB.Read(t.Context()), w.old)
		testkit.Must(t, err)
		testkit.Equal(t, "the user agents are written out", maps.Equal(agents, want), true)

		for range 2 {
			testkit.Must(t, w.restore(march(2), march(9)))
			testkit.Equal(t, "a run while the days are held", w.run(), archive.Moved{})
			w.holds("after the restore", without(w.all(), onDate(1)), w.old)
		}
		w.Clock.Advance(time.Hour)
		testkit.Equal(t, "a run after the hold", w.run(), archive.Moved{Clicks: int64(len(without(w.old, onDate(1))))})
		w.holds("after the hold", w.new, w.old)
		testkit.Equal(t, "the same segments", slices.Equal(w.files(), files), true)
	})
}

// meddling is a warehouse in which something happens just before rows are removed or put back.
type meddling struct {
	clicklog.Warehouse
	before func() error
}

func (m meddling) Remove(ctx context.Context, day int64, rows iter.Seq2[clicks.Ref, error]) error {
	if err := m.before(); err != nil {
		return err
	}
	return m.Warehouse.Remove(ctx, day, rows)
}

func (m meddling) Restore(ctx context.Context, all []clicks.Click) error {
	if err := m.before(); err != nil {
		return err
	}
	return m.Warehouse.Restore(ctx, all)
}

func (w *archiveSite) meddleOnce(do func() error) {
	done := false
	w.archive.Warehouse = meddling{w.Warehouse, func() error {
		if done {
			return nil
		}
		done = true
		return do()
	}}
}

func TestAClickThatArrivesDuringARunIsKept(t *testing.T) {
	eachArchiveSite(t, func(t *testing.T, w *archiveSite) {
		late := testkit.SpoolClicks(t, w.App, w.links, march(1), day, 40)
		var all []clicks.Click
		w.meddleOnce(func() error {
			err := testkit.StoreSpool(t, w.App, late)
			all = w.raw()
			return err
		})
		w.run()
		w.run()
		testkit.Equal(t, "clicks", len(all), len(w.all())+40)
		w.holds("after two runs", w.new, without(all, onDate(4)))
	})
}

func TestAnAbsentStoreDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.archive.AfterDays = 402
	w.run()
	w.archive.AfterDays = 400
	left := w.raw()

	mount := w.unmount()
	_, err := w.tryRun()
	fails(t, err, filestore.ErrAbsent)
	fails(t, w.restore(march(1), march(1)), filestore.ErrAbsent)
	testkit.SameClicks(t, "the warehouse", w.raw(), left)
	mount()
	w.run()
	w.holds("after the retry", w.new, w.old)
}

func TestAFailedWriteDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	testkit.Must(t, w.Store.Init(t.Context()))
	testkit.Must(t, os.MkdirAll(w.store+"/clicks/2024", 0o700))
	testkit.Must(t, os.WriteFile(w.store+"/clicks/2024/03", nil, 0o600))
	_, err := w.tryRun()
	fails(t, err, nil, "archive 2024-03-01")
	w.holds("after the failure", w.all(), nil)
	testkit.Equal(t, "archived days", w.Count("archived_days"), 0)
}

func TestADamagedSegmentIsNeverTrusted(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	spoilt := w.files()[0]
	mend := w.spoil(spoilt)
	fails(t, w.restore(march(1), march(3)), filestore.ErrDamaged, "restore 2024-03-01", w.nameOf(spoilt))
	testkit.SameClicks(t, "the other days are restored", w.raw(), without(w.all(), onDate(1)))
	mend()
	testkit.Must(t, w.restore(march(1), march(1)))

	// The warehouse now has the only good copy.
	w.spoil(spoilt)
	w.Clock.Advance(time.Hour)
	_, err := w.tryRun()
	fails(t, err, filestore.ErrDamaged, "archive 2024-03-01")
	testkit.Equal(t, "days with rows", fmt.Sprint(slices.ContainsFunc(w.raw(), onDate(1)), slices.ContainsFunc(w.raw(), onDate(3))), "true false")
	_, err = w.abandon(w.nameOf(spoilt))
	testkit.Must(t, err)
	w.run()
	w.holds("once it is abandoned", w.new, w.old)
}

func (w *archiveSite) abandon(name string) (lost bool, err error) {
	err = w.leased(func(ctx context.Context) (err error) {
		lost, err = w.archive.Abandon(ctx, name)
		return err
	})
	return lost, err
}

func TestADayThatLostASegmentStaysArchived(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	name := w.nameOf(w.files()[0])
	for typed, want := range map[string]string{name: "is intact", "backups/x": "is not a segment", "clicks/2024/03/01/a-000000-b.parquet": "there is no segment"} {
		_, err := w.abandon(typed)
		fails(t, err, nil, want)
	}
	testkit.Must(t, w.Store.Remove(t.Context(), name))
	fails(t, w.restore(march(1), march(1)), filestore.ErrNotListed, name)
	lost, err := w.abandon(name)
	testkit.Must(t, err)
	testkit.Equal(t, "clicks were lost", lost, true)

	w.Exec("DELETE FROM archive_segments") // the store remembers the loss too
	testkit.Must(t, w.restore(march(1), march(3)))
	testkit.SameClicks(t, "the warehouse", w.raw(), slices.Concat(w.archived(), w.new))
	testkit.Equal(t, "archived days", w.Count("archived_days"), 1)
}

func TestAnErasedWorkspaceLeavesTheArchive(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	erased, before := w.users[0], w.files()
	mount := w.unmount()
	w.eraseWorkspace(erased)
	_, err := w.tryRun()
	fails(t, err, filestore.ErrAbsent)
	mount()
	w.run()
	w.holds("after the erasure", without(w.new, inWorkspaceOf(erased)), without(w.old, inWorkspaceOf(erased)))
	untouched := slices.DeleteFunc(w.files(), func(path string) bool { return !slices.Contains(before, path) })
	testkit.Equal(t, "segments, and those of other workspaces alone", fmt.Sprint(len(w.files()), len(untouched)), "9 6")
	testkit.Equal(t, "erasures left", w.Count("archive_erasures"), 0)

	w.eraseWorkspace(w.users[1])
	w.eraseWorkspace(w.users[2])
	w.run()
	testkit.Must(t, w.restore(march(1), march(3)))
	w.holds("with no workspace left", nil, nil)
}

func TestALinkThatIsCleanedUpDuringARestoreStaysGone(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	w.meddleOnce(func() error {
		w.Exec("UPDATE links SET purged = ?", true)
		return nil
	})
	testkit.Must(t, w.restore(march(1), march(3)))
	w.holds("after the restore", w.new, w.old)
}

func TestAnOlderDatabaseFitsANewerArchive(t *testing.T) {
	eachArchiveSite(t, func(t *testing.T, w *archiveSite) {
		w.archive.AfterDays = 402
		w.run()
		w.Exec("CREATE TABLE saved AS SELECT * FROM archive_segments")
		w.archive.AfterDays = 400
		w.run()
		erased := w.users[1]
		w.eraseWorkspace(erased)
		w.run()
		files := w.files()

		// The backup lists segments that have been replaced, and has rows that have been archived.
		w.Exec("DELETE FROM archive_segments")
		w.Exec("INSERT INTO archive_segments SELECT * FROM saved")
		w.Exec("DELETE FROM archived_days WHERE day > ?", march(1).UnixMilli()/clicks.DayMillis)
		kept := without(w.all(), inWorkspaceOf(erased))
		testkit.Must(t, w.Warehouse.Restore(t.Context(), without(kept, onDate(1))))
		w.Exec("DELETE FROM user_agents")
		first := clicks.Selection{Scope: clicks.Scope{WorkspaceID: w.users[2].Actor.WorkspaceID, Whole: true}, FromMs: march(1).UnixMilli(), UntilMs: march(2).UnixMilli()}
		found, err := w.archive.Newest(t.Context(), first, clicks.Ref{AtMs: first.UntilMs}, 1000, map[int64]string{})
		testkit.Must(t, err)
		testkit.Equal(t, "clicks found", len(found), len(without(kept, func(c clicks.Click) bool { return !onDate(1)(c) || !inWorkspaceOf(w.users[2])(c) })))

		testkit.Equal(t, "segments written", w.run().Segments, 0)
		w.holds("after a run", without(w.new, inWorkspaceOf(erased)), without(w.old, inWorkspaceOf(erased)))
		testkit.Must(t, w.restore(march(1), march(3)))
		testkit.SameClicks(t, "the warehouse after a restore", w.raw(), kept)
		testkit.Equal(t, "user agents are back", w.Count("user_agents WHERE agent LIKE 'Mozilla%'") > 0, true)
		testkit.Equal(t, "the same segments", slices.Equal(w.files(), files), true)
	})
}

func TestAnotherSiteOnTheSameStoreErasesNothingOfOurs(t *testing.T) {
	t.Parallel()
	w := newArchiveSite(t)
	w.run()
	other := testkit.New(t, "--storage-url", "file://"+w.store)
	testkit.Must(t, archive.EraseWorkspace(t.Context(), other.DB, w.users[0].Actor.WorkspaceID))
	_, err := other.Jobs.RunNow(t.Context(), "archive")
	testkit.Must(t, err)
	testkit.Equal(t, "segments that it took up", other.Count("archive_segments"), 0)
	w.holds("after its erasure", w.new, w.old)
}
