// Package web serves the pages that members use. Each handler decodes a form,
// makes one call and responds. Every form works without JavaScript; with it,
// htmx asks for the same pages and swaps in the part that changed.
package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/models/accounts"
	"shorthop/models/links"
	"shorthop/models/stats"
)

// Parts is what the pages call.
type Parts struct {
	Accounts *accounts.Service
	Links    *links.Service
	Stats    *stats.Service
	Limiter  request.Limiter
}

// Register adds the pages that need a signed-in user.
func Register(app fiber.Router, p Parts) {
	app.Get("/", respond.Blank(p.home))
	app.Post("/links", p.createLink)
	app.Get("/alias", p.checkAlias)
	app.Get("/links/:id", p.linkStats)
	app.Get("/links/:id/edit", respond.Blank(p.editPage))
	app.Post("/links/:id/edit", p.editLink)
	app.Post("/links/:id/pause", p.pauseLink)
	app.Post("/links/:id/resume", p.resumeLink)
	app.Post("/links/:id/delete", p.deleteLink)
	app.Post("/links/:id/restore", p.restoreLink)

	app.Get("/settings", respond.Blank(p.settings))
	app.Post("/settings/time-zone", p.setTimeZone)
	app.Post("/settings/password", p.changePassword)
	app.Post("/settings/sign-out-everywhere", p.signOutEverywhere)
	app.Post("/settings/keys", p.addKey)
	app.Post("/settings/keys/:id/revoke", p.revokeKey)
}
