package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/models/access"
	"shorthop/models/links"
)

// These are not under /urls/, where any word could be a link's code.
func (p Parts) registerBulk(api huma.API) {
	route(api, http.MethodPost, "/bulk/urls", huma.Operation{OperationID: "createLinks", Summary: "Shorten up to 1,000 URLs, with a result for each"}, p.createLinks)
	route(api, http.MethodPost, "/bulk/actions", huma.Operation{OperationID: "actOnLinks", Summary: "Do one thing to up to 1,000 links, or to none"}, p.actOnLinks)
}

// NewLinks asks for many links.
type NewLinks struct {
	Items []NewLink `json:"items" minItems:"1" maxItems:"1000" nullable:"false"`
}

// Result is what became of one item. It has a link or an error.
type Result struct {
	Status int              `json:"status" doc:"What a request for it alone would have got."`
	Link   *Link            `json:"link,omitempty"`
	Error  *respond.Problem `json:"error,omitempty"`
}

// Results are in the order of the request's items.
type Results struct {
	Items []Result `json:"items" nullable:"false"`
}

func (p Parts) createLinks(ctx context.Context, actor access.Actor, in *struct{ Body NewLinks }) (*reply[Results], error) {
	outcomes, err := p.Links.CreateMany(ctx, actor, mapped(in.Body.Items, p.newDraft))
	return &reply[Results]{Results{mapped(outcomes, func(outcome links.Outcome) Result {
		if outcome.Err != nil {
			problem := respond.ProblemOf(outcome.Err)
			return Result{Status: problem.Status, Error: problem}
		}
		if outcome.Reused {
			return Result{Status: http.StatusOK, Link: new(linkJSON(outcome.Link))}
		}
		return Result{Status: http.StatusCreated, Link: new(linkJSON(outcome.Link))}
	})}}, err
}

// Action is one thing to do to many links.
type Action struct {
	Action string   `json:"action" doc:"pause, resume, archive, unarchive, delete, restore, tag or untag."`
	IDs    []string `json:"ids" doc:"The links' ids."`
	Tags   []string `json:"tags,omitempty" doc:"For tag and untag."`
}

func (p Parts) actOnLinks(ctx context.Context, actor access.Actor, in *struct{ Body Action }) (*reply[LinkList], error) {
	changed, err := p.Links.Act(ctx, actor, links.Action(in.Body.Action), mapped(in.Body.IDs, request.Number), in.Body.Tags)
	return &reply[LinkList]{LinkList{Items: linksJSON(changed)}}, err
}
