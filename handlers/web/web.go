// Package web serves the pages that members use. Each handler decodes a form,
// makes one call and responds. Every form works without JavaScript; with it,
// htmx asks for the same pages and swaps in the part that changed.
package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/models"
)

// Parts is what the pages call.
type Parts struct {
	models.Services
	Limiter request.Limiter
}

// Register adds the pages that need a signed-in user.
func Register(app fiber.Router, p Parts) {
	app.Get("/", respond.Blank(p.home))
	app.Post("/links", p.createLink)
	app.Get("/alias", p.checkAlias)
	app.Get("/links/:id", p.linkStats)
	app.Get("/links/:id/edit", respond.Blank(p.editPage))
	app.Post("/links/:id/edit", p.editLink)
	app.Get("/links/:id/targeting", respond.Blank(p.targetingPage))
	app.Post("/links/:id/targeting", p.saveTargeting)
	app.Get("/links/:id/preview", respond.Blank(p.previewPage))
	app.Post("/links/:id/preview", p.savePreview)
	app.Get("/links/:id/qr", respond.Blank(p.qrPage))
	app.Post("/links/:id/qr", p.saveQRStyle)
	app.Get("/links/:id/qr-image", p.qrImage)
	app.Get("/links/:id/history", respond.Blank(p.historyPage))
	app.Post("/links/:id/revert", p.revertLink)
	app.Post("/links/:id/duplicate", p.duplicateLink)
	app.Post("/act", p.act)
	app.Get("/bulk", respond.Blank(bulkPage))
	app.Post("/bulk", p.createMany)

	app.Get("/analytics", p.analytics)
	app.Get("/analytics/suggestions", p.suggestLinks)
	app.Get("/analytics/export", p.exportReport)
	app.Get("/analytics/clicks", p.exportClicks)
	app.Get("/analytics/shares", p.sharesPage)
	app.Post("/analytics/shares", p.share)
	app.Post("/analytics/shares/:id/revoke", p.revokeShare)

	app.Get("/campaigns", respond.Blank(p.campaignsPage))
	app.Post("/campaigns", p.createCampaign)
	app.Get("/campaign", p.campaignPage)
	app.Get("/campaign/kit", p.campaignKit)
	app.Get("/builder", respond.Blank(p.builderPage))
	app.Post("/builder", p.createWithUTM)
	app.Post("/presets", p.savePreset)
	app.Post("/presets/:id/remove", p.removePreset)

	app.Get("/settings", respond.Blank(p.settings))
	app.Post("/settings/time-zone", p.setTimeZone)
	app.Post("/settings/password", p.changePassword)
	app.Post("/settings/sign-out-everywhere", p.signOutEverywhere)
	app.Post("/settings/keys", p.addKey)
	app.Post("/settings/keys/:id/revoke", p.revokeKey)
}
