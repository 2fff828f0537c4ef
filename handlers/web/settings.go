package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/views/accountview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) settings(c *fiber.Ctx, form ui.Form) error { return p.settingsWithKey(c, form, "") }

func (p Parts) settingsWithKey(c *fiber.Ctx, form ui.Form, newKey string) error {
	keys, err := p.Accounts.Keys(c.UserContext(), request.Actor(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, accountview.Settings(form, keys, newKey))
}

func (p Parts) setTimeZone(c *fiber.Ctx) error {
	if err := p.Accounts.SetTimeZone(c.UserContext(), request.Actor(c), c.FormValue("timeZone")); err != nil {
		return respond.Retry(c, err, p.settings)
	}
	return session.Done(c, paths.Settings, ui.Toast{Message: "Time zone saved."})
}

func (p Parts) changePassword(c *fiber.Ctx) error {
	user, err := p.Accounts.ChangePassword(c.UserContext(), request.Actor(c), c.FormValue("currentPassword"), c.FormValue("newPassword"))
	if err != nil {
		return respond.Retry(c, err, p.settings)
	}
	if err := session.SignIn(c, user); err != nil {
		return err
	}
	return session.Done(c, paths.Settings, ui.Toast{Message: "Password changed. Your other devices are signed out."})
}

func (p Parts) signOutEverywhere(c *fiber.Ctx) error {
	if err := p.Accounts.EndSessions(c.UserContext(), request.Actor(c)); err != nil {
		return err
	}
	return signOut(c)
}

// addKey answers with the page itself: the key is never stored, so no redirect could show it.
func (p Parts) addKey(c *fiber.Ctx) error {
	key, err := p.Accounts.AddKey(c.UserContext(), request.Actor(c), c.FormValue("name"))
	if err != nil {
		return respond.Retry(c, err, p.settings)
	}
	c.Set("HX-Replace-Url", "false")
	return p.settingsWithKey(c, ui.Form{}, key)
}

func (p Parts) revokeKey(c *fiber.Ctx) error {
	if err := p.Accounts.RevokeKey(c.UserContext(), request.Actor(c), request.ID(c)); err != nil {
		return err
	}
	return session.Done(c, paths.Settings, ui.Toast{Message: "Key revoked."})
}
