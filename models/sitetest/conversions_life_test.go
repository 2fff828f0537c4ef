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

func TestConversionsOutliveTheArchiveAndGoWithTheirLink(t *testing.T) {
	testkit.EachWarehouse(t, func(t *testing.T, flags ...string) {
		site, user := newSite(t, append(flags, "--archive-after-days", "1", "--storage-url", t.TempDir())...)
		ids := map[string]JSON{}
		for _, code := range []string{"kept", "gone"} {
			user.Shorten(code, "https://shop.example/", tracked)
			ids[code] = JSON{"clickId": clickID(t, site.Visit("/"+code, "X-Forwarded-For", testkit.Japan))}
		}
		site.Settle()
		report(user, "lead", "stored", ids["kept"], JSON{"customerId": "7"}).Is(201)

		site.Clock.Advance(5 * day)
		runJob(t, site, "archive")
		testkit.Equal(t, "raw clicks left", len(site.RawClicks()), 0)
		report(user, "lead", "archived", ids["gone"]).Is(201)
		user.API("GET", "/stats?country=JP", nil).Has("leads", "2")

		// This is what is left when a conversion and its click are stored at the same moment.
		site.Exec("UPDATE conversions SET traits = '', retry_ms = 1")
		_, err := site.Conversions.Match(t.Context())
		testkit.Must(t, err)
		user.API("GET", "/stats?country=JP", nil).Has("leads", "2")

		user.API("DELETE", "/urls/gone", nil)
		site.Clock.Advance(91 * day)
		runJob(t, site, "cleanup")
		testkit.Must(t, site.Conversions.SetWindowDays(t.Context(), user.Actor, 365))
		report(user, "lead", "erased", ids["gone"]).Problem(422, "unknown_click", "clickId").Shows("erased")
		testkit.Equal(t, "conversions of the other link", site.Count("conversions"), 1)

		report(user, "sale", "held", JSON{"customerId": "8", "hold": true}, euros(1)).Is(202)
		testkit.Must(t, site.Workspaces.Delete(t.Context(), user.Actor, user.Actor.Workspace))
		runJob(t, site, "stop-deleted")
		testkit.Equal(t, "rows of a deleted workspace", site.Count("conversions")+site.Count("conversion_settings"), 0)
	})
}

func TestARestoredSiteKnowsItsClickIDsAndCustomers(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	site, user := newSite(t, "--storage-url", store)
	user.Shorten("sale", "https://shop.example/", tracked)
	click := JSON{"clickId": clickID(t, site.Visit("/sale", "X-Forwarded-For", testkit.Japan))}
	site.Settle()
	report(user, "sale", "first", click, JSON{"customerId": "7"}, euros(100)).Is(201)
	made, err := site.Backups.Create(t.Context(), backup.Quiet)
	testkit.Must(t, err)

	dataDir := t.TempDir()
	restoreBackup(t, made.Name, "--data-dir", dataDir, "--storage-url", store)
	again := testkit.Reopen(t, dataDir, time.Time{}).Stranger()
	again.Key = user.Key
	report(again, "sale", "first", click, euros(100)).Is(200)
	report(again, "sale", "renewal", JSON{"customerId": "7"}, euros(100)).Is(201)
	report(again, "lead", "new", click).Is(201)
	again.API("GET", "/stats?country=JP", nil).Has("leads", "1", "revenue.0.amount", "200")
}

func restoreBackup(t *testing.T, name string, flags ...string) {
	t.Helper()
	var parsed config.Flags
	_, err := kong.Must(&parsed).Parse(flags)
	testkit.Must(t, err)
	cfg, err := parsed.Check()
	testkit.Must(t, err)
	blank, err := app.Open(cfg, slog.New(slog.DiscardHandler))
	testkit.Must(t, err)
	defer blank.Close()
	_, err = blank.Backups.Restore(t.Context(), name, backup.Quiet)
	testkit.Must(t, err)
}
