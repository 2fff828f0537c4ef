package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/accounts"
	"shorthop/views/accountview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// RegisterPublic adds the pages that strangers may see.
func RegisterPublic(app fiber.Router, p Parts) {
	app.Get("/set-up", respond.Blank(p.setUpPage))
	app.Post("/set-up", p.setUp)
	app.Get("/sign-in", respond.Blank(p.signInPage))
	app.Post("/sign-in", p.signIn)
	app.Get("/sign-up", respond.Blank(p.signUpPage))
	app.Post("/sign-up", p.signUp)
	app.Post("/sign-out", signOut)
	app.Get("/captcha", p.challenge)
	app.Get("/report", respond.Blank(p.reportPage))
	app.Post("/report", p.report)
	app.Post("/shorten", p.shortenAnonymously)
	app.Get("/", p.welcome)
}

func registration(c *fiber.Ctx) accounts.Registration {
	return accounts.Registration{Email: c.FormValue("email"), Password: c.FormValue("password"), TimeZone: c.FormValue("timeZone"), Captcha: c.FormValue("altcha")}
}

func enter(c *fiber.Ctx, user accounts.User) error {
	if err := session.SignIn(c, user); err != nil {
		return err
	}
	return respond.SeeOther(c, paths.Within(c.FormValue("next"), paths.Home))
}

func (p Parts) setUpPage(c *fiber.Ctx, form ui.Form) error {
	if err := p.Accounts.CheckSetUpToken(c.UserContext(), c.FormValue("token")); err != nil {
		return err
	}
	return respond.HTML(c, accountview.SetUp(form, c.FormValue("token")))
}

func (p Parts) setUp(c *fiber.Ctx) error {
	user, err := p.Accounts.SetUp(c.UserContext(), c.FormValue("token"), registration(c))
	if err != nil {
		return respond.Retry(c, err, p.setUpPage)
	}
	return enter(c, user)
}

func (p Parts) signInPage(c *fiber.Ctx, form ui.Form) error {
	if request.Actor(c).SignedIn() && form.Problems == nil {
		return respond.SeeOther(c, paths.Within(c.FormValue("next"), paths.Home))
	}
	if empty, err := p.Accounts.NeedsSetUp(c.UserContext()); err != nil {
		return err
	} else if empty {
		return respond.HTML(c, accountview.AwaitingSetUp())
	}
	open, err := p.Accounts.SignUpOpen(c.UserContext())
	if err != nil {
		return err
	}
	return respond.HTML(c, accountview.SignIn(form, c.FormValue("next"), open))
}

func (p Parts) signIn(c *fiber.Ctx) error {
	input := accounts.Credentials{Email: c.FormValue("email"), Password: c.FormValue("password"), TimeZone: c.FormValue("timeZone")}
	user, err := p.Accounts.SignIn(c.UserContext(), request.Client(c), input)
	if err != nil {
		return respond.Retry(c, err, p.signInPage)
	}
	return enter(c, user)
}

func (p Parts) signUpPage(c *fiber.Ctx, form ui.Form) error {
	if err := p.Accounts.CheckSignUpOpen(c.UserContext()); err != nil {
		return err
	}
	return respond.HTML(c, accountview.SignUp(form, p.Captcha.On))
}

func (p Parts) signUp(c *fiber.Ctx) error {
	user, err := p.Accounts.SignUp(c.UserContext(), request.Client(c), registration(c))
	if err != nil {
		return respond.Retry(c, err, p.signUpPage)
	}
	return enter(c, user)
}

func signOut(c *fiber.Ctx) error {
	if err := session.SignOut(c); err != nil {
		return err
	}
	return respond.Leave(c, paths.SignIn)
}
