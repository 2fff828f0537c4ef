package admin

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/views/adminview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) workspaces(c *fiber.Ctx) error {
	all, err := p.Workspaces.All(c.UserContext(), request.Actor(c), c.Query("q"), before(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Workspaces(all, c.Query("q")))
}

func (p Parts) workspace(c *fiber.Ctx, form ui.Form) error {
	summary, err := p.Workspaces.Summary(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Workspace(form, summary))
}

func (p Parts) deleteWorkspace(c *fiber.Ctx) error {
	if err := p.Workspaces.DeleteAny(c.UserContext(), request.Actor(c), request.ID(c), c.FormValue("confirm")); err != nil {
		return respond.Retry(c, err, p.workspace)
	}
	return session.Done(c, paths.AdminWorkspaces, ui.Toast{Message: "Workspace deleted. Its links stop within seconds."})
}

func (p Parts) domains(c *fiber.Ctx) error {
	all, err := p.Domains.All(c.UserContext(), request.Actor(c), c.Query("q"), before(c))
	if err != nil {
		return err
	}
	ids := make([]int64, len(all))
	for i, domain := range all {
		ids[i] = domain.WorkspaceID
	}
	names, err := p.Workspaces.Names(c.UserContext(), request.Actor(c), ids)
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Domains(all, names, c.Query("q")))
}

func (p Parts) judgeDomain(approve bool, verb string) fiber.Handler {
	return func(c *fiber.Ctx) error {
		domain, err := p.Domains.Judge(c.UserContext(), request.Actor(c), request.ID(c), approve)
		if err != nil {
			return err
		}
		return session.Done(c, paths.AdminDomains, ui.Toast{Message: verb + " " + domain.Host + "."})
	}
}
