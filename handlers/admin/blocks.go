package admin

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/blocklist"
	"shorthop/views/adminview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) blocks(c *fiber.Ctx, form ui.Form) error {
	blocks, err := p.Blocks.List(c.UserContext(), request.Actor(c), before(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Blocks(form, blocks))
}

func (p Parts) addBlock(c *fiber.Ctx) error {
	draft := blocklist.Draft{Kind: blocklist.Domain, Value: c.FormValue("value"), Reason: c.FormValue("reason")}
	block, err := p.Blocks.Add(c.UserContext(), request.Actor(c), draft)
	if err != nil {
		return respond.Retry(c, err, p.blocks)
	}
	return session.Done(c, paths.AdminBlocks, ui.Toast{Message: "Blocked " + block.Value + " and its subdomains.", Undo: paths.LiftBlock(block.ID)})
}

func (p Parts) liftBlock(c *fiber.Ctx) error {
	block, err := p.Blocks.Lift(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	return session.Done(c, paths.AdminBlocks, ui.Toast{
		Message: "Lifted the block on " + block.Value + ".",
		Undo:    paths.AdminBlocks, Fields: url.Values{"value": {block.Value}, "reason": {block.Reason}},
	})
}
