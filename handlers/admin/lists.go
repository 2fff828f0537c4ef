package admin

import (
	"cmp"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/blocklist"
	"shorthop/views/adminview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) lists(c *fiber.Ctx, form ui.Form) error {
	lists, err := p.Blocks.Lists(c.UserContext(), request.Actor(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Lists(form, lists))
}

func (p Parts) loaded(c *fiber.Ctx, list blocklist.List, err error) error {
	if err != nil {
		return respond.Retry(c, err, p.lists)
	}
	message := "Loaded " + list.Name + ". Entries: " + ui.Number(int64(list.Entries)) + ". Lines skipped: " + ui.Number(int64(list.Skipped)) + "."
	if list.Problem != "" {
		message = "The old entries stay. " + list.Problem
	}
	return session.Done(c, paths.AdminLists, ui.Toast{Message: message})
}

func (p Parts) uploadList(c *fiber.Ctx) error {
	header, file, err := request.LargeFile(c)
	if err != nil {
		return respond.Retry(c, err, p.lists)
	}
	defer file.Close()
	list, err := p.Blocks.Upload(c.UserContext(), request.Actor(c), cmp.Or(c.FormValue("name"), header.Filename), file)
	return p.loaded(c, list, err)
}

func (p Parts) subscribe(c *fiber.Ctx) error {
	list, err := p.Blocks.Subscribe(c.UserContext(), request.Actor(c), c.FormValue("name"), c.FormValue("url"))
	return p.loaded(c, list, err)
}

func (p Parts) refreshList(c *fiber.Ctx) error {
	list, err := p.Blocks.Refresh(c.UserContext(), request.Actor(c), request.ID(c))
	return p.loaded(c, list, err)
}

func (p Parts) removeList(c *fiber.Ctx) error {
	if err := p.Blocks.RemoveList(c.UserContext(), request.Actor(c), request.ID(c)); err != nil {
		return err
	}
	return session.Done(c, paths.AdminLists, ui.Toast{Message: "List removed. The links that only it stopped work again."})
}
