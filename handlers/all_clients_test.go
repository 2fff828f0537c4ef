package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/access"
	"shorthop/models/links"
	"shorthop/models/overview"
	"shorthop/models/stats"
	"shorthop/models/workspaces"
	"shorthop/views/paths"
)

// requireIndexOfBrokenLinks fails when SQLite would read every link to find the broken ones. It uses its partial
// index only while the query repeats that index's condition.
func requireIndexOfBrokenLinks(t *testing.T, site *testkit.Site) {
	t.Helper()
	db := site.DB.Read(t.Context())
	if db.Name() != "sqlite" {
		return
	}
	count := site.Links.BrokenIn(t.Context(), []int64{1, 2}).Select("COUNT(*)").Group("workspace_id")
	var plan []struct{ Detail string }
	testkit.Must(t, db.Raw("EXPLAIN QUERY PLAN ?", count).Scan(&plan).Error)
	if steps := fmt.Sprint(plan); !strings.Contains(steps, "links_broken") {
		t.Errorf("broken links are counted by %s", steps)
	}
}

func TestAllClientsHasEachDashboardsFigures(t *testing.T) {
	site, agent := newSite(t)
	client, outsider := site.User(), site.User()
	var clicked []links.Link
	for i, user := range []*testkit.Client{agent, client, outsider} {
		user.Shorten(fmt.Sprint("link", i), "https://example.com/", JSON{"expiresInDays": 20})
		user.Shorten(fmt.Sprint("other", i), "https://example.com/")
		clicked = append(clicked, linkAt(t, site, user, fmt.Sprint("other", i)))
		site.Visit(fmt.Sprint("/link", i))
	}
	site.Settle()
	spool := testkit.SpoolClicks(t, site.App, clicked, site.Clock.Now().Add(-16*day), 16*day, 900)
	testkit.Must(t, testkit.StoreSpool(t, site.App, spool))
	_, err := site.Expiring.Notify(t.Context())
	testkit.Must(t, err)
	site.Exec("UPDATE links SET broken = 'It answers 404.' WHERE workspace_id <> ?", agent.Actor.WorkspaceID)
	client.API("PATCH", "/urls/other1", JSON{"archived": true}).Is(200)
	agent.SignIn().Get("/app/").Hides("All clients")
	viewer := workspaces.Member{WorkspaceID: client.Actor.WorkspaceID, UserID: agent.Actor.UserID, Role: access.Viewer}
	site.Exec("INSERT INTO members (workspace_id, user_id, role) VALUES (?, ?, ?)", viewer.WorkspaceID, viewer.UserID, viewer.Role)

	// At noon UTC no day ends in any of these zones, so both sides count the same days.
	site.Clock.Set(site.Clock.Now().Truncate(day).Add(day + 12*time.Hour))
	for _, name := range []string{"UTC", "Asia/Kathmandu", "America/Los_Angeles"} {
		actor := agent.Actor
		actor.Zone, err = time.LoadLocation(name)
		testkit.Must(t, err)
		for _, preset := range overview.Presets() {
			page, err := site.Overview.List(t.Context(), actor, preset, 0)
			testkit.Must(t, err)
			testkit.Equal(t, "workspaces", len(page.Clients), 2)
			for _, row := range page.Clients {
				actor.WorkspaceID = row.ID
				report, err := site.Stats.Report(t.Context(), actor, stats.Query{Preset: preset})
				testkit.Must(t, err)
				var drawn int64
				for _, count := range row.ByDay {
					drawn += count
				}
				got, want := [3]int64{row.Clicks, drawn, row.Before}, [3]int64{report.Clicks, report.Clicks, report.Before.Clicks}
				testkit.Equal(t, preset+" in "+name, got, want)
				testkit.Equal(t, "there are clicks to compare", row.Clicks > 0 && (row.Before > 0 || preset != "7d"), true)
				testkit.Equal(t, "expiring links", row.Expiring, 1)
			}
		}
	}

	agent.Get("/app/").Shows("All clients")
	brokenList := paths.In(viewer.WorkspaceID, paths.Home) + "?status=broken"
	agent.Get("/app/clients").Is(200).Shows("in the 2 workspaces below", "1 broken link", brokenList, "1 expiring link").
		Hides(fmt.Sprintf(`"client-%d"`, outsider.Actor.WorkspaceID), paths.In(viewer.WorkspaceID, paths.Workspace))
	agent.Get("/app/clients?range=all").Is(422)
	requireIndexOfBrokenLinks(t, site)

	for i := range overview.PageSize - 1 {
		name := fmt.Sprintf("Client %03d", i)
		if i == 0 {
			name = "acme"
		}
		_, err := site.Workspaces.Create(t.Context(), agent.Actor, name)
		testkit.Must(t, err)
	}
	agent.Get("/app/clients").Shows("1 to 100 of 101", "skip=100")
	agent.Get("/app/clients?skip=100").Shows("101 to 101 of 101")
	page, err := site.Overview.List(t.Context(), agent.Actor, "7d", 0)
	testkit.Must(t, err)
	testkit.Equal(t, "the first client", page.Clients[0].Name, "acme")
	mine, err := site.Workspaces.Mine(t.Context(), agent.Actor)
	testkit.Must(t, err)
	testkit.Equal(t, "the first in the switcher", mine[0].Name, "acme")
}

func TestAllClientsSaysWhichWorkspaceIsASample(t *testing.T) {
	site, agent := newSite(t)
	_, err := site.Workspaces.Create(t.Context(), agent.Actor, "Real")
	testkit.Must(t, err)
	agent.SignIn().Get("/app/clients").Shows("in the 2 workspaces below").Hides("Sample data", "made-up")

	site.Exec("UPDATE workspaces SET sample = ? WHERE id = ?", true, agent.Actor.WorkspaceID)
	agent.Get("/app/").Shows("in this workspace are made up")
	page := agent.Get("/app/clients").Shows("That includes made-up clicks").Hides("in this workspace are made up")
	testkit.Equal(t, "rows marked as samples", strings.Count(page.Body, "Sample data"), 1)
}
