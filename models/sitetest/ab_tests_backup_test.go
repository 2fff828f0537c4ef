package sitetest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"shorthop/internal/app"
	"shorthop/internal/config"
	"shorthop/internal/testkit"
	"shorthop/models/backup"
)

func TestARestoredSiteHasItsTests(t *testing.T) {
	t.Parallel()
	store, dataDir := t.TempDir(), t.TempDir()
	s := newSplitShop(t, JSON{"trackConversions": true}, "--storage-url", store)
	s.convert("A", 1)
	s.user.API("PATCH", "/urls/sale", JSON{"variants": twoVariants(2)}).Is(200)
	s.user.API("PATCH", abTestsAPI+"/2", JSON{"autoEnd": true}).Is(204)
	before := s.tests().Has("items.1.variants.0.converted", "1").Body
	made, err := s.Backups.Create(t.Context(), backup.Quiet)
	testkit.Must(t, err)

	var flags config.Flags
	_, err = kong.Must(&flags).Parse([]string{"--data-dir", dataDir, "--storage-url", store})
	testkit.Must(t, err)
	cfg, err := flags.Check()
	testkit.Must(t, err)
	blank, err := app.Open(cfg, slog.New(slog.DiscardHandler))
	testkit.Must(t, err)
	_, err = blank.Backups.Restore(t.Context(), made.Name, backup.Quiet)
	testkit.Must(t, err)
	testkit.Must(t, blank.Close())

	again := testkit.Reopen(t, dataDir, time.Time{}).Stranger()
	again.Key = s.user.Key
	testkit.Equal(t, "the tests", again.API("GET", abTestsAPI, nil).Body, before)
}
