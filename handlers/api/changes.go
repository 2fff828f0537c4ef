package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"shorthop/handlers/request"
	"shorthop/models/access"
	"shorthop/models/bulk"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/views/ui"
)

const (
	// changePatience is how long a request waits for its change to end.
	changePatience = 15 * time.Second
	// itemsPerPage is how many of a change's links one reply lists.
	itemsPerPage = 500
)

func (p Parts) registerChanges(api router) {
	route(api, http.MethodPost, "/bulk/replace",
		operation("replaceDestinations", "Replace a host or URL prefix in every destination"), p.replaceDestinations)
	route(api, http.MethodPost, "/bulk/replace/{id}/undo",
		operation("undoReplacement", "Put back the links of a replacement that have not changed since"), p.undoChange)
	route(api, http.MethodPost, "/bulk/changes",
		operation("changeLinks", "Do one thing to all links that match the list's filters"), p.changeLinks)
	route(api, http.MethodGet, "/bulk/changes",
		operation("listChanges", "List the replacements and other changes of the last 90 days"), p.listChanges)
	route(api, http.MethodGet, "/bulk/changes/{id}", operation("getChange", "Read a change's progress"), p.getChange)
	route(api, http.MethodGet, "/bulk/changes/{id}/links",
		operation("listChangedLinks", "List a change's links that have one outcome"), p.listChangedLinks)
	route(api, http.MethodPost, "/bulk/changes/{id}/undo",
		operation("undoChange", "Put back the links of a change that have not changed since"), p.undoChange)
}

// LinkFilter has the filters of GET /urls.
type LinkFilter struct {
	Q        string `json:"q,omitempty"`
	Status   string `json:"status,omitempty"`
	Tag      string `json:"tag,omitempty"`
	Campaign string `json:"campaign,omitempty"`
	Domain   string `json:"domain,omitempty"`
	Creator  string `json:"creator,omitempty" pattern:"^([1-9][0-9]{0,17})?$" doc:"A creatorId."`
}

func (f LinkFilter) selection() links.Selection {
	return links.Selection{Filter: &links.Query{
		Search: f.Q, Status: links.Status(f.Status), Tag: f.Tag, Campaign: f.Campaign, Domain: f.Domain,
		Creator: request.Number(f.Creator),
	}}
}

// BulkChange is a replacement or another change to many links.
type BulkChange struct {
	ID        *string    `json:"id" doc:"null in a dry run."`
	Action    string     `json:"action"`
	Find      string     `json:"find,omitempty"`
	Replace   string     `json:"replace,omitempty"`
	State     string     `json:"state" doc:"preview, running, done, stopped, undoing or undone. Ask again while it is running or undoing."`
	Matched   int64      `json:"matched" doc:"Links, the refused ones too."`
	Changed   int64      `json:"changed" doc:"In a replacement's dry run, those that would be."`
	Unchanged int64      `json:"unchanged" doc:"They were already so."`
	Refused   int64      `json:"refused"`
	Restored  int64      `json:"restored" doc:"Of the changed links, those that the undo has put back."`
	Kept      int64      `json:"kept" doc:"Of the changed links, those that the undo has left."`
	Problem   string     `json:"problem,omitempty" doc:"Why it has stopped."`
	By        string     `json:"by,omitempty"`
	CreatedAt time.Time  `json:"createdAt,omitzero" required:"false"`
	Examples  []BulkItem `json:"examples,omitempty" doc:"In a replacement's dry run, up to 20 links, the refused ones first."`

	EndedTests int64 `json:"endedTests,omitempty" doc:"In a dry run, the running A/B tests that would end or restart."`
}

// BulkItem is one link of a change.
type BulkItem struct {
	ID       string      `json:"id"`
	ShortURL string      `json:"shortUrl" doc:"Empty once the link is removed for good."`
	Reason   string      `json:"reason,omitempty" doc:"Why it is refused, or was left by the undo."`
	Moves    []MovedLink `json:"moves,omitempty" doc:"In a dry run."`
}

// MovedLink is one destination before and after a replacement.
type MovedLink struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func changeJSON(change bulk.Change) BulkChange {
	operation := change.Operation
	return BulkChange{
		ID: new(ui.ID(change.ID)), Action: string(operation.Action), Find: operation.Find, Replace: operation.Replace,
		State: string(change.State), Matched: change.Total,
		Changed: change.Changed, Unchanged: change.Unchanged, Refused: change.Refused,
		Restored: change.Restored, Kept: change.Kept,
		Problem: change.Problem, By: change.ActorEmail, CreatedAt: change.CreatedAt.UTC(),
	}
}

// awaitChange answers when the change has ended, or with its progress if that takes long.
func (p Parts) awaitChange(ctx context.Context, actor access.Actor, change bulk.Change) (*reply[BulkChange], error) {
	change, err := p.Bulk.Wait(ctx, actor, change, changePatience)
	return &reply[BulkChange]{changeJSON(change)}, err
}

func (p Parts) startChange(ctx context.Context, actor access.Actor, asked bulk.Request) (*reply[BulkChange], error) {
	change, err := p.Bulk.Start(ctx, actor, asked)
	if err != nil {
		return nil, err
	}
	return p.awaitChange(ctx, actor, change)
}

// NewReplacement asks for find and replace.
type NewReplacement struct {
	Find    string `json:"find" doc:"A host, or a URL prefix that ends where a part of the path does."`
	Replace string `json:"replace" doc:"What takes its place. Without a scheme, each destination keeps its own."`
	DryRun  bool   `json:"dryRun,omitempty" doc:"Count the links, and change nothing."`
	LinkFilter
}

func (p Parts) replaceDestinations(
	ctx context.Context, actor access.Actor, in *struct{ Body NewReplacement },
) (*reply[BulkChange], error) {
	asked := in.Body
	if !asked.DryRun {
		operation := links.Operation{Action: links.Replace, Find: asked.Find, Replace: asked.Replace}
		return p.startChange(ctx, actor, bulk.Request{Operation: operation, Selection: asked.selection()})
	}
	preview, err := p.Bulk.Preview(ctx, actor, asked.Find, asked.Replace, *asked.selection().Filter, 0)
	return &reply[BulkChange]{BulkChange{
		Action: string(links.Replace), Find: preview.Find, Replace: preview.Replace, State: "preview",
		Matched: preview.Count, Changed: preview.Count - preview.Refused, Refused: preview.Refused,
		Examples: mapped(preview.Page, replacementJSON), EndedTests: preview.EndedTests.Count,
	}}, err
}

func replacementJSON(one links.Replacement) BulkItem {
	moves := mapped(one.Moved, func(moved links.Moved) MovedLink { return MovedLink{moved.From, moved.To} })
	return BulkItem{ID: ui.ID(one.LinkID), ShortURL: one.ShortURL, Reason: bulk.Reason(one.Err), Moves: moves}
}

// NewChange asks for one action on all links that match.
type NewChange struct {
	ActionFields
	Filter LinkFilter `json:"filter" doc:"{} is every link that is neither archived nor deleted."`
	DryRun bool       `json:"dryRun,omitempty" doc:"Count the links that match, and change nothing."`
}

func (p Parts) changeLinks(
	ctx context.Context, actor access.Actor, in *struct{ Body NewChange },
) (*reply[BulkChange], error) {
	operation, err := in.Body.operation()
	if err != nil {
		return nil, err
	}
	selection := in.Body.Filter.selection()
	if !in.Body.DryRun {
		return p.startChange(ctx, actor, bulk.Request{Operation: operation, Selection: selection})
	}
	if _, err := p.Links.CheckOperation(actor, operation); err != nil {
		return nil, err
	}
	selected, err := p.Bulk.Count(ctx, actor, operation.Action, selection)
	return &reply[BulkChange]{BulkChange{
		Action: in.Body.Action, State: "preview", Matched: selected.Count, EndedTests: selected.EndedTests.Count,
	}}, err
}

func (p Parts) undoChange(ctx context.Context, actor access.Actor, in *idInput) (*reply[BulkChange], error) {
	change, err := p.Bulk.Undo(ctx, actor, request.Number(in.ID))
	if err != nil {
		return nil, err
	}
	return p.awaitChange(ctx, actor, change)
}

func (p Parts) getChange(ctx context.Context, actor access.Actor, in *idInput) (*reply[BulkChange], error) {
	change, err := p.Bulk.Get(ctx, actor, request.Number(in.ID))
	return &reply[BulkChange]{changeJSON(change)}, err
}

// countedPage is a page of a list whose cursor is how many entries come before it.
func countedPage[T any](items []T, offset, total int64) *reply[Page[T]] {
	page := Page[T]{Items: items}
	if next := offset + int64(len(items)); len(items) > 0 && next < total {
		page.NextCursor = new(strconv.FormatInt(next, 10))
	}
	return &reply[Page[T]]{page}
}

func (p Parts) listChanges(ctx context.Context, actor access.Actor, in *Paging) (*reply[Page[BulkChange]], error) {
	all, total, err := p.Bulk.List(ctx, actor, int(in.before))
	return countedPage(mapped(all, changeJSON), in.before, total), err
}

type changedLinksInput struct {
	ID      string `path:"id"`
	Outcome string `query:"outcome" default:"changed" enum:"waiting,changed,unchanged,refused,restored,kept"`
	Paging
}

func (p Parts) listChangedLinks(
	ctx context.Context, actor access.Actor, in *changedLinksInput,
) (*reply[Page[BulkItem]], error) {
	change, err := p.Bulk.Get(ctx, actor, request.Number(in.ID))
	if err != nil {
		return nil, err
	}
	if change.Busy() {
		return nil, fault.New(fault.Conflict, "change_running", "The change is still running. Ask again when it has ended.")
	}
	outcome := bulk.Outcome(in.Outcome)
	items, err := p.Bulk.Items(ctx, change, outcome, int(in.before), itemsPerPage)
	return countedPage(mapped(items, itemJSON), in.before, change.Count(outcome)), err
}

func itemJSON(item bulk.Item) BulkItem {
	listed := BulkItem{ID: ui.ID(item.LinkID), Reason: item.Reason}
	if item.Link != nil {
		listed.ShortURL = item.Link.ShortURL
	}
	return listed
}
