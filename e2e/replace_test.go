//go:build unix

package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"gorm.io/gorm"

	"shorthop/internal/testkit"
)

// leaseUntil holds the job of bulk changes as another server would, or with nil frees it.
func leaseUntil(until any) func(*gorm.DB) error {
	return func(tx *gorm.DB) error {
		return tx.Exec("UPDATE jobs SET lease_until = ? WHERE name = 'bulk-changes'", until).Error
	}
}

// setUpCatalogue starts a site with so many links to one old address.
func setUpCatalogue(t *testing.T, rows int) (*instance, *browser) {
	t.Helper()
	in, b := setUp(t)
	b.becomeAdmin()
	var file strings.Builder
	file.WriteString("code,url\n")
	for i := range rows {
		fmt.Fprintf(&file, "page%d,https://old.example/catalogue/%d?utm_source=print\n", i, i)
	}
	b.importFile("site.csv", file.String())
	b.click("#start")
	b.find("#see-links")
	return in, b
}

func TestBrowserReplacesFiveThousandDestinationsAndPutsThemBack(t *testing.T) {
	t.Parallel()
	const rows = 5000
	in, b := setUpCatalogue(t, rows)
	db := in.db()
	count := func(table, where string, args ...any) (n int64) {
		testkit.Must(t, db.Read(t.Context()).Table(table).Where(where, args...).Count(&n).Error)
		return n
	}

	b.open("/app/replace")
	b.fill("#find", "old.example/catalogue")
	b.fill("#replace", "new.example/shop\r")
	b.see("5,000 destinations in 5,000 links will change")
	b.audit("replace-preview")

	// While the job is held, only the first batch is done. The server is killed there.
	testkit.Must(t, db.Write(t.Context(), leaseUntil(time.Now().UTC().Add(time.Hour))))
	b.click("#start")
	b.see("500 of 5,000 links")
	b.picture("replace-progress")
	b.do("leave, as a page that polls a dead server logs errors", chromedp.Navigate("about:blank"))
	in.Kill()
	testkit.Must(t, db.Write(t.Context(), leaseUntil(nil)))
	testkit.Must(t, in.Serve())

	b.open("/app/changes/1")
	b.see("Replaced destinations in 5,000 links")
	b.audit("replace-result")
	testkit.Equal(t, "moved links", count("links", "url LIKE 'https://new.example/shop/%?utm_source=print'"), rows)
	testkit.Equal(t, "revisions", count("link_history", "revision > 0"), rows)

	b.click("#undo")
	b.see("Put back 5,000 links")
	testkit.Equal(t, "links put back", count("links", "url LIKE 'https://old.example/catalogue/%?utm_source=print'"), rows)
}

func TestBrowserChangesAllThatMatchAndUpdatesFromAFile(t *testing.T) {
	t.Parallel()
	in, b := setUpCatalogue(t, 30)
	b.open("/app/")
	// Cancel brings the ticks back, so that the same button asks the same again.
	askCancelAndAsk := func(heading string) {
		b.click("#more-actions")
		b.click(`#selection [value="campaign"]`)
		b.see(heading)
		b.click("#cancel")
		b.click("#more-actions")
		b.await("location.search", "")
		b.click(`#selection [value="campaign"]`)
		b.see(heading)
	}
	b.click(".link .pick input")
	askCancelAndAsk("Set the campaign of 1 link")
	b.click("#cancel")
	b.see("1 of 25")
	b.click("#select-matching")
	askCancelAndAsk("Set the campaign of 30 links")
	b.audit("selection-values")
	b.fill("#campaign", "Autumn\r")
	b.see("Set the campaign of 30 links.")
	b.open("/app/replace")
	b.audit("past-changes")

	b.importFile("edited.csv", "Short URL,Long URL,Title,Other codes\n"+
		in.URL("/page1")+",https://new.example/offer,Autumn offer,\n"+
		in.URL("/page2")+",https://old.example/catalogue/2?utm_source=print,,\n")
	b.see("To save your edits")
	b.await(`document.querySelector("#existing").value = "update"`, "update")
	b.click("#revise")
	b.see("Update 1 link")
	b.audit("import-update")
	b.click("#start")
	b.find("#see-links")
	b.open("/app/?q=offer")
	b.see("Autumn offer")
}
