package web

import (
	"errors"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/calendar"
	"shorthop/models/links"
	"shorthop/views/linkview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// link is the one that the route names.
func (p Parts) link(c *fiber.Ctx) (links.Link, error) {
	return p.Links.Get(c.UserContext(), request.Actor(c), request.ID(c))
}

func (p Parts) linkPage(c *fiber.Ctx, form ui.Form, page func(links.Link, ui.Form) templ.Component) error {
	link, err := p.link(c)
	if err != nil {
		return err
	}
	return respond.HTML(c, page(link, form))
}

// save edits the route's link, and shows the tab that the form was on.
func (p Parts) save(c *fiber.Ctx, draft links.Draft, tab string, page respond.FormPage) error {
	link, err := p.Links.Edit(c.UserContext(), request.Actor(c), request.ID(c), draft)
	if err != nil {
		return respond.Retry(c, err, page)
	}
	return session.Done(c, paths.LinkAction(link.ID, tab), ui.Toast{Message: "Changes saved."})
}

func (p Parts) editPage(c *fiber.Ctx, form ui.Form) error { return p.linkPage(c, form, linkview.Edit) }

func (p Parts) editLink(c *fiber.Ctx) error {
	startsAt, startErr := calendar.Local("startsAt", c.FormValue("startsAt"), request.Actor(c).Zone)
	maxClicks, limitErr := request.WholeNumber("maxClicks", c.FormValue("maxClicks"))
	status, statusErr := request.WholeNumber("redirectStatus", c.FormValue("redirectStatus"))

	draft := draftFrom(c)
	draft.Notes, draft.Tags, draft.Campaign = new(c.FormValue("notes")), &[]string{c.FormValue("tags")}, new(c.FormValue("campaign"))
	draft.ForwardQuery, draft.Fallback = new(c.FormValue("forwardQuery") != ""), new(c.FormValue("expiredUrl"))
	draft.StartsAt, draft.MaxClicks, draft.Status = &startsAt, &maxClicks, new(int(status))
	draft.Unreadable = errors.Join(startErr, limitErr, statusErr)
	if draft.Expiry == nil {
		draft.Expiry = &links.Expiry{Never: true} // the date was cleared
	}
	if password := c.FormValue("password"); password != "" || c.FormValue("noPassword") != "" {
		draft.Password = &password
	}
	return p.save(c, draft, "edit", p.editPage)
}

func (p Parts) previewPage(c *fiber.Ctx, form ui.Form) error {
	return p.linkPage(c, form, linkview.Preview)
}

func (p Parts) savePreview(c *fiber.Ctx) error {
	draft := links.Draft{PreviewTitle: new(c.FormValue("preview.title")), PreviewDescription: new(c.FormValue("preview.description"))}
	image, err := request.Upload(c, "preview.image")
	if err != nil {
		return err
	}
	if image != nil || c.FormValue("noImage") != "" {
		draft.PreviewImage = &image
	}
	return p.save(c, draft, "preview", p.previewPage)
}

func (p Parts) historyPage(c *fiber.Ctx, form ui.Form) error {
	history, err := p.Links.History(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	colleagues, err := p.Workspaces.Members(c.UserContext(), request.Actor(c))
	if err != nil {
		return err
	}
	return p.linkPage(c, form, func(link links.Link, form ui.Form) templ.Component {
		return linkview.History(link, history, colleagues, form)
	})
}

func (p Parts) revertLink(c *fiber.Ctx) error {
	link, err := p.Links.Revert(c.UserContext(), request.Actor(c), request.ID(c), request.Number(c.FormValue("revision")))
	if err != nil {
		return respond.Retry(c, err, p.historyPage)
	}
	return session.Done(c, paths.LinkAction(link.ID, "history"), ui.Toast{Message: "The earlier settings are back."})
}

func (p Parts) duplicateLink(c *fiber.Ctx) error {
	if err := p.Limiter.Check(c); err != nil {
		return err
	}
	link, err := p.Links.Duplicate(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	return session.Done(c, paths.LinkAction(link.ID, "edit"), ui.Toast{Message: "This is the copy, /" + link.Code + "."})
}
