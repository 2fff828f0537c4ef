package admin

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/accounts"
	"shorthop/views/adminview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) users(c *fiber.Ctx, form ui.Form) error {
	users, err := p.Accounts.Users(c.UserContext(), request.Actor(c), c.Query("q"), before(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Users(form, users, c.Query("q"), p.Blocks.OnAccount))
}

func (p Parts) addUser(c *fiber.Ctx) error {
	input := accounts.Registration{Email: c.FormValue("email"), Password: c.FormValue("password"), Admin: c.FormValue("admin") != ""}
	user, err := p.Accounts.AddUser(c.UserContext(), request.Actor(c), input)
	if err != nil {
		return respond.Retry(c, err, p.users)
	}
	return session.Done(c, paths.AdminUsers, ui.Toast{Message: "Added " + user.Email + "."})
}
