package sitetest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/clicks"
	"shorthop/models/clicks/archive"
	"shorthop/models/links"
)

// archiveSite is three workspaces with clicks from 1 to 4 March 2024, on a date when
// the first three of those days are past the retention period.
type archiveSite struct {
	*testkit.Site
	t        *testing.T
	store    string
	users    []*testkit.Client
	links    []links.Link // two for each user
	spool    string
	old, new []clicks.Click
	// archive stands in for the server's own, whose job would start whenever the clock moves.
	archive *archive.Service
}

func march(date int) time.Time { return time.Date(2024, time.March, date, 0, 0, 0, 0, time.UTC) }

// eachArchiveSite runs test on each warehouse.
func eachArchiveSite(t *testing.T, test func(*testing.T, *archiveSite)) {
	t.Helper()
	testkit.EachWarehouse(t, func(t *testing.T, flags ...string) { test(t, newArchiveSite(t, flags...)) })
}

func newArchiveSite(t *testing.T, flags ...string) *archiveSite {
	t.Helper()
	w := &archiveSite{t: t, store: t.TempDir()}
	w.Site = testkit.New(t, append(flags, testkit.NoRateLimit, "--storage-url", "file://"+w.store, "--archive-after-days", "0")...)
	w.Clock.Set(march(1))
	for i := range 3 {
		user := w.User()
		for _, code := range []string{fmt.Sprint("sale", i), fmt.Sprint("blog", i)} {
			user.Shorten(code, "https://example.com/", testkit.JSON{"tags": []string{"all"}})
			link, err := w.Links.ByAddress(t.Context(), user.Actor, code)
			testkit.Must(t, err)
			w.links = append(w.links, link)
		}
		w.users = append(w.users, user)
	}
	w.Clock.Set(march(4).Add(400*day + 12*time.Hour))
	w.spool = testkit.SpoolClicks(t, w.App, w.links, march(1), 4*day, 1200)
	testkit.Must(t, testkit.StoreSpool(t, w.App, w.spool))
	for _, click := range w.raw() {
		if click.Time().Before(march(4)) {
			w.old = append(w.old, click)
		} else {
			w.new = append(w.new, click)
		}
	}
	parts := w.Archive.Parts
	parts.AfterDays = 400
	w.archive = archive.New(parts)
	w.archive.SegmentRows = 130 // three a day, which cut across workspaces
	return w
}

func (w *archiveSite) raw() []clicks.Click { return testkit.RawClicks(w.t, w.App) }

func (w *archiveSite) archived() []clicks.Click {
	all, _ := testkit.ArchivedClicks(w.t, w.store)
	return all
}

func (w *archiveSite) files() []string { return testkit.SegmentFiles(w.t, w.store) }

func (w *archiveSite) nameOf(path string) string {
	name, err := filepath.Rel(w.store, path)
	testkit.Must(w.t, err)
	return filepath.ToSlash(name)
}

func (w *archiveSite) leased(work func(context.Context) error) error {
	_, err := w.Jobs.Holding(w.t.Context(), "archive", func() {}, func(ctx context.Context) (string, error) { return "", work(ctx) })
	return err
}

func (w *archiveSite) tryRun() (moved archive.Moved, err error) {
	err = w.leased(func(ctx context.Context) (err error) {
		moved, err = w.archive.Run(ctx)
		return err
	})
	return moved, err
}

func (w *archiveSite) run() archive.Moved {
	w.t.Helper()
	moved, err := w.tryRun()
	testkit.Must(w.t, err)
	return moved
}

// restore holds the days for an hour.
func (w *archiveSite) restore(first, last time.Time) error {
	return w.leased(func(ctx context.Context) error {
		return w.archive.Restore(ctx, first, last, w.Clock.Now().Add(time.Hour), func(archive.Restored) {})
	})
}

// holds checks the warehouse's rows and the archive's.
func (w *archiveSite) holds(when string, raw, archived []clicks.Click) {
	w.t.Helper()
	testkit.SameClicks(w.t, "the warehouse "+when, w.raw(), raw)
	testkit.SameClicks(w.t, "the archive "+when, w.archived(), archived)
}

func (w *archiveSite) all() []clicks.Click { return slices.Concat(w.old, w.new) }

func without(all []clicks.Click, drop func(clicks.Click) bool) []clicks.Click {
	return slices.DeleteFunc(slices.Clone(all), drop)
}

func onDate(date int) func(clicks.Click) bool {
	return func(c clicks.Click) bool { return c.Time().UTC().Day() == date }
}

// spoil flips a byte of a file, and returns how to mend it.
func (w *archiveSite) spoil(path string) (mend func()) {
	content, err := os.ReadFile(path)
	testkit.Must(w.t, err)
	spoilt := slices.Clone(content)
	spoilt[len(spoilt)/3] ^= 1
	testkit.Must(w.t, os.WriteFile(path, spoilt, 0o600))
	return func() { testkit.Must(w.t, os.WriteFile(path, content, 0o600)) }
}

// unmount leaves the store's folder empty, and returns how to bring it back.
func (w *archiveSite) unmount() (mount func()) {
	aside := filepath.Join(w.t.TempDir(), "aside")
	testkit.Must(w.t, os.Rename(w.store, aside))
	testkit.Must(w.t, os.Mkdir(w.store, 0o700))
	return func() {
		testkit.Must(w.t, os.Remove(w.store)) // it fails if anything was written there
		testkit.Must(w.t, os.Rename(aside, w.store))
	}
}

// eraseWorkspace deletes a user's workspace, and runs the jobs that follow.
func (w *archiveSite) eraseWorkspace(user *testkit.Client) {
	w.t.Helper()
	testkit.Must(w.t, w.Workspaces.Delete(w.t.Context(), user.Actor, user.Actor.Email))
	runJob(w.t, w.Site, "stop-deleted")
	w.Clock.Advance(time.Hour)
	runJob(w.t, w.Site, "cleanup")
}

func inWorkspaceOf(user *testkit.Client) func(clicks.Click) bool {
	return func(c clicks.Click) bool { return c.WorkspaceID == user.Actor.WorkspaceID }
}
