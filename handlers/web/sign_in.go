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

type doors struct {
	accounts *accounts.Service
	clients  *request.Clients
}

// RegisterPublic adds the pages that strangers may see.
func RegisterPublic(app fiber.Router, users *accounts.Service, clients *request.Clients) {
	h := doors{users, clients}
	app.Get("/set-up", respond.Blank(h.setUpPage))
	app.Post("/set-up", h.setUp)
	app.Get("/sign-in", respond.Blank(h.signInPage))
	app.Post("/sign-in", h.signIn)
	app.Get("/sign-up", respond.Blank(h.signUpPage))
	app.Post("/sign-up", h.signUp)
	app.Post("/sign-out", signOut)
}

func registration(c *fiber.Ctx) accounts.Registration {
	return accounts.Registration{Email: c.FormValue("email"), Password: c.FormValue("password"), TimeZone: c.FormValue("timeZone")}
}

func enter(c *fiber.Ctx, user accounts.User) error {
	if err := session.SignIn(c, user); err != nil {
		return err
	}
	return respond.SeeOther(c, paths.Within(c.FormValue("next"), paths.Home))
}

func (h doors) setUpPage(c *fiber.Ctx, form ui.Form) error {
	if err := h.accounts.CheckSetUpToken(c.UserContext(), c.FormValue("token")); err != nil {
		return err
	}
	return respond.HTML(c, accountview.SetUp(form, c.FormValue("token")))
}

func (h doors) setUp(c *fiber.Ctx) error {
	user, err := h.accounts.SetUp(c.UserContext(), c.FormValue("token"), registration(c))
	if err != nil {
		return respond.Retry(c, err, h.setUpPage)
	}
	return enter(c, user)
}

func (h doors) signInPage(c *fiber.Ctx, form ui.Form) error {
	if request.Actor(c).SignedIn() && form.Problems == nil {
		return respond.SeeOther(c, paths.Within(c.FormValue("next"), paths.Home))
	}
	if empty, err := h.accounts.NeedsSetUp(c.UserContext()); err != nil {
		return err
	} else if empty {
		return respond.HTML(c, accountview.AwaitingSetUp())
	}
	open, err := h.accounts.SignUpOpen(c.UserContext())
	if err != nil {
		return err
	}
	return respond.HTML(c, accountview.SignIn(form, c.FormValue("next"), open))
}

func (h doors) signIn(c *fiber.Ctx) error {
	input := accounts.Credentials{Email: c.FormValue("email"), Password: c.FormValue("password"), TimeZone: c.FormValue("timeZone")}
	user, err := h.accounts.SignIn(c.UserContext(), h.clients.Key(c), input)
	if err != nil {
		return respond.Retry(c, err, h.signInPage)
	}
	return enter(c, user)
}

func (h doors) signUpPage(c *fiber.Ctx, form ui.Form) error {
	if err := h.accounts.CheckSignUpOpen(c.UserContext()); err != nil {
		return err
	}
	return respond.HTML(c, accountview.SignUp(form))
}

func (h doors) signUp(c *fiber.Ctx) error {
	user, err := h.accounts.SignUp(c.UserContext(), h.clients.Key(c), registration(c))
	if err != nil {
		return respond.Retry(c, err, h.signUpPage)
	}
	return enter(c, user)
}

func signOut(c *fiber.Ctx) error {
	if err := session.SignOut(c); err != nil {
		return err
	}
	return respond.Leave(c, paths.SignIn)
}
