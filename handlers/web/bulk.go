package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/text"
	"shorthop/views/bulkview"
	"shorthop/views/linkview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// opposites has, for the actions whose toast offers an undo, the action that takes each back.
var opposites = map[links.Action]links.Action{
	links.Pause: links.Resume, links.Archive: links.Unarchive, links.Delete: links.Restore, links.AddTags: links.DropTags,
	links.Track: links.Untrack,
}

// needsPage reports whether an action must first ask for its values, or say how far it reaches.
func needsPage(form url.Values) bool {
	action := links.Action(form.Get("action"))
	// Only the undo of a toast removes tags at once. From the bar, it goes by the page, which can undo it.
	removesTags := action == links.DropTags && form.Has("bar")
	takesValues := action == links.SetExpiry || action == links.SetCampaign || action == links.SetUTM
	return form.Has("all") || takesValues || removesTags
}

// act serves a row's menu and the selection bar, and returns to the page that they were on.
func (p Parts) act(c *fiber.Ctx) error {
	form := request.Values(c)
	if form.Get("action") == "compare" && !form.Has("all") {
		return respond.Leave(c, paths.With(paths.Analytics, url.Values{"link": form["id"]}))
	}
	if links.Action(form.Get("action")) == links.Replace {
		return replaceInSelection(c, form)
	}
	if needsPage(form) {
		return p.selectionPage(c, ui.Form{Values: form})
	}
	ctx, actor := c.UserContext(), request.Actor(c)
	action, ids := links.Action(form.Get("action")), request.Numbers(form["id"])
	// A test that has ended cannot be resumed, so the page says so first.
	endedTests, err := p.Links.TestsEndedBy(ctx, actor, action, ids)
	if err != nil {
		return err
	}
	if endedTests.Count > 0 {
		return p.selectionPage(c, ui.Form{Values: form})
	}
	changed, err := p.Links.Act(ctx, actor, action, ids, form["tags"])
	if err != nil {
		return err
	}
	back := paths.Within(form.Get("back"), paths.Home)
	// The message and the undo leave out the links that were already so.
	chosen := len(changed)
	changed = slices.DeleteFunc(changed, func(link *links.Link) bool { return link.Changes == nil })
	toast := ui.Toast{Message: describeAction(action, changed, chosen-len(changed))}
	// Of several tags, a link may have had some already, which an undo would take too.
	addsSeveral := action == links.AddTags && strings.Contains(strings.Join(form["tags"], ","), ",")
	if undo := opposites[action]; undo != "" && len(changed) > 0 && !addsSeveral {
		toast.Undo, toast.Fields = paths.Act, url.Values{"action": {string(undo)}, "back": {back}, "tags": form["tags"]}
		for _, link := range changed {
			toast.Fields.Add("id", ui.ID(link.ID))
		}
	}
	return session.Done(c, back, toast)
}

func describeAction(action links.Action, changed []*links.Link, unchanged int) string {
	var sentences []string
	if len(changed) == 1 {
		sentences = append(sentences, bulkview.Done(action, "/"+changed[0].Code))
	} else if len(changed) > 1 || unchanged == 0 {
		sentences = append(sentences, bulkview.Done(action, ui.Count(int64(len(changed)), "link")))
	}
	if unchanged > 0 {
		sentences = append(sentences, ui.Count(int64(unchanged), "link")+" needed no change.")
	}
	return strings.Join(sentences, " ")
}

func bulkPage(c *fiber.Ctx, form ui.Form) error { return respond.HTML(c, linkview.Bulk(form, nil)) }

// pastedLines reads a column as it arrives from an editor or a spreadsheet,
// which puts quotes around some cells. It returns the lines that are not
// blank, and how many blank ones come before each.
func pastedLines(pasted string) (lines []string, gaps []int) {
	gap := 0
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted), "\n") {
		line = strings.TrimFunc(line, text.IsInvisible)
		if len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' {
			line = strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
		}
		gap++
		if line != "" {
			lines, gaps, gap = append(lines, line), append(gaps, gap-1), 0
		}
	}
	return lines, gaps
}

func (p Parts) createMany(c *fiber.Ctx) error {
	lines, gaps := pastedLines(c.FormValue("items"))
	if lines == nil {
		return respond.Retry(c, fault.At("items", "invalid_url", "Paste at least one URL."), bulkPage)
	}
	if err := p.Limiter.Check(c); err != nil {
		return respond.Retry(c, err, bulkPage)
	}
	drafts := make([]links.Draft, len(lines))
	for i := range lines {
		drafts[i] = links.Draft{URL: &lines[i], Domain: c.FormValue("domain"), Tags: &[]string{c.FormValue("tags")}}
	}
	results, err := p.Links.CreateMany(c.UserContext(), request.Actor(c), drafts)
	if err != nil {
		return respond.Retry(c, err, bulkPage)
	}
	rows, refused := make([]linkview.BulkRow, len(lines)), ""
	for i, result := range results {
		rows[i] = (linkview.BulkRow{Line: lines[i], Gap: gaps[i], Outcome: result})
		if result.Err != nil {
			refused += lines[i] + "\n"
		}
	}
	// The refused lines stay in the box, to be mended and sent again.
	return respond.HTML(c, linkview.Bulk(ui.Form{Values: url.Values{"items": {refused}, "domain": {c.FormValue("domain")}, "tags": {c.FormValue("tags")}}}, rows))
}
