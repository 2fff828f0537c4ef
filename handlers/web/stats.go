package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/models/fault"
	"shorthop/models/stats"
	"shorthop/views/linkview"
	"shorthop/views/paths"
	"shorthop/views/statsview"
)

func (p Parts) linkStats(c *fiber.Ctx) error {
	ctx, actor := c.UserContext(), request.Actor(c)
	link, err := p.Links.Get(ctx, actor, request.ID(c))
	if err != nil {
		return err
	}
	query := stats.Query{Preset: c.Query("range"), From: c.Query("from"), To: c.Query("to"), Filters: stats.FiltersFrom(request.Values(c).Get)}
	if query.Preset == "" && query.From == "" && query.To == "" {
		query.Preset = "30d"
	}
	report, err := p.Stats.OfLink(ctx, actor, link.ID, query)
	board := statsview.Board{Path: paths.Link(link.ID), Query: query, Report: report, Problems: fault.Fields(err)}
	if board.Problems != nil {
		respond.ProblemOf(err).Prepare(c)
	} else if err != nil {
		return err
	}
	return respond.HTML(c, linkview.Frame(link, "Analytics", statsview.Dashboard(board)))
}
