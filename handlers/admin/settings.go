package admin

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/blocklist"
	"shorthop/views/adminview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) settings(c *fiber.Ctx, form ui.Form) error {
	open, err := p.Accounts.SignUpOpen(c.UserContext())
	if err != nil {
		return err
	}
	twoStep, err := p.Accounts.TwoStepRequired(c.UserContext())
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Settings(adminview.SettingsPage{
		TwoStep: twoStep, Mail: p.Mail.Server.Host, SignOn: p.Accounts.SignOn.Issuer,
		Form: form, Policy: p.Blocks.Policy(), SignUpOpen: open, Captcha: p.Captcha.On,
	}))
}

func (p Parts) setPolicy(c *fiber.Ctx) error {
	rateCap, err := request.WholeNumber("linkRateCap", c.FormValue("linkRateCap"))
	if err == nil {
		err = p.Blocks.SetPolicy(c.UserContext(), request.Actor(c), blocklist.Policy{
			AllowOnly: c.FormValue("allowOnly") != "", RefuseShorteners: c.FormValue("refuseShorteners") != "",
			AnonymousShortening: c.FormValue("anonymousShortening") != "", LinkRateCap: int(rateCap),
		})
	}
	if err != nil {
		return respond.Retry(c, err, p.settings)
	}
	return session.Done(c, paths.AdminSettings, ui.Toast{Message: "Settings saved."})
}

func (p Parts) setSignUp(c *fiber.Ctx) error {
	open, message := c.FormValue("open") == "true", "Sign-up is closed."
	if err := p.Accounts.SetSignUpOpen(c.UserContext(), request.Actor(c), open); err != nil {
		return err
	}
	if open {
		message = "Sign-up is open to anyone."
	}
	return session.Done(c, paths.AdminSettings, ui.Toast{Message: message})
}

func (p Parts) requireTwoStep(c *fiber.Ctx) error {
	if err := p.Accounts.RequireTwoStep(c.UserContext(), request.Actor(c), c.FormValue("required") == "true"); err != nil {
		return err
	}
	return session.Done(c, paths.AdminSettings, ui.Toast{Message: "Settings saved."})
}
