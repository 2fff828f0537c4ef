package web

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/views/linkview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) home(c *fiber.Ctx, form ui.Form) error {
	ctx, actor := c.UserContext(), request.Actor(c)
	home := linkview.HomePage{Form: form, Reused: c.Query("reused") != ""}
	home.Query = links.Query{Search: c.Query("q"), Status: links.Status(c.Query("status")), Cursor: c.Query("cursor")}
	page, err := p.Links.List(ctx, actor, home.Query)
	if home.Page, home.ListProblems = page, fault.Fields(err); home.ListProblems != nil {
		respond.ProblemOf(err).Prepare(c)
	} else if err != nil {
		return err
	}
	if id := request.Number(c.Query("created")); id != 0 {
		link, err := p.Links.Get(ctx, actor, id)
		if err != nil {
			return err
		}
		home.Created = &link
	}
	return respond.HTML(c, linkview.Home(home))
}

func expiryFrom(c *fiber.Ctx) *links.Expiry {
	if never, date := c.FormValue("neverExpires") != "", c.FormValue("expiresAt"); never || date != "" {
		return &links.Expiry{Never: never, Date: date}
	}
	return nil
}

func draftFrom(c *fiber.Ctx) links.Draft {
	return links.Draft{URL: new(c.FormValue("longUrl")), Alias: new(c.FormValue("customAlias")), Title: new(c.FormValue("title")), Expiry: expiryFrom(c)}
}

func (p Parts) createLink(c *fiber.Ctx) error {
	if err := p.Limiter.Check(c); err != nil {
		return respond.Retry(c, err, p.home)
	}
	draft := draftFrom(c)
	draft.Another = c.FormValue("another") != ""
	link, reused, err := p.Links.Create(c.UserContext(), request.Actor(c), draft)
	if err != nil {
		return respond.Retry(c, err, p.home)
	}
	return respond.SeeOther(c, paths.Created(link.ID, reused))
}

func (p Parts) checkAlias(c *fiber.Ctx) error {
	alias := strings.TrimSpace(c.Query("customAlias"))
	if alias == "" {
		return respond.HTML(c, linkview.AliasNote("", ""))
	}
	err := p.Links.CheckAlias(c.UserContext(), request.Actor(c), request.Number(c.Query("link")), alias)
	if err != nil && fault.Fields(err) == nil {
		return err
	}
	return respond.HTML(c, linkview.AliasNote(alias, fault.Fields(err)["customAlias"]))
}

func (p Parts) editPage(c *fiber.Ctx, form ui.Form) error {
	link, err := p.Links.Get(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, linkview.Edit(link, form))
}

func (p Parts) editLink(c *fiber.Ctx) error {
	draft := draftFrom(c)
	draft.ForwardQuery = new(c.FormValue("forwardQuery") != "")
	if draft.Expiry == nil {
		draft.Expiry = &links.Expiry{Never: true} // the date was cleared
	}
	link, err := p.Links.Edit(c.UserContext(), request.Actor(c), request.ID(c), draft)
	if err != nil {
		return respond.Retry(c, err, p.editPage)
	}
	return session.Done(c, paths.LinkAction(link.ID, "edit"), ui.Toast{Message: "Changes saved."})
}

func (p Parts) pauseLink(c *fiber.Ctx) error {
	link, err := p.Links.Edit(c.UserContext(), request.Actor(c), request.ID(c), links.Draft{Paused: new(true)})
	return acted(c, link, err, "Paused", "resume")
}

func (p Parts) resumeLink(c *fiber.Ctx) error {
	link, err := p.Links.Edit(c.UserContext(), request.Actor(c), request.ID(c), links.Draft{Paused: new(false)})
	return acted(c, link, err, "Resumed", "")
}

func (p Parts) deleteLink(c *fiber.Ctx) error {
	link, err := p.Links.Delete(c.UserContext(), request.Actor(c), request.ID(c))
	return acted(c, link, err, "Deleted", "restore")
}

func (p Parts) restoreLink(c *fiber.Ctx) error {
	link, err := p.Links.Restore(c.UserContext(), request.Actor(c), request.ID(c))
	return acted(c, link, err, "Restored", "")
}

// acted returns to the page that the button was on, and offers the action that undoes it.
func acted(c *fiber.Ctx, link links.Link, err error, verb, undo string) error {
	if err != nil {
		return err
	}
	back := paths.Within(c.FormValue("back"), paths.Home)
	toast := ui.Toast{Message: verb + " /" + link.Code + "."}
	if undo != "" {
		toast.Undo, toast.Fields = paths.LinkAction(link.ID, undo), map[string][]string{"back": {back}}
	}
	return session.Done(c, back, toast)
}
