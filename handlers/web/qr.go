package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/qr"
	"shorthop/views/linkview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// styledLink takes colours from the query, so that they can be tried before they are saved.
func (p Parts) styledLink(c *fiber.Ctx) (page linkview.QRPage, err error) {
	if page.Link, err = p.link(c); err == nil {
		page.Style, err = p.QR.Style(c.UserContext(), request.Actor(c), qr.Draft{Color: c.Query("color"), Background: c.Query("background")})
	}
	return page, err
}

func (p Parts) qrPage(c *fiber.Ctx, form ui.Form) error {
	page, err := p.styledLink(c)
	if err != nil {
		return err
	}
	return respond.HTML(c, linkview.QR(page, form))
}

func (p Parts) qrImage(c *fiber.Ctx) error {
	page, err := p.styledLink(c)
	if err != nil {
		return err
	}
	format := c.Query("format", "svg")
	content, contentType, err := page.Style.Draw(page.Link.ShortURL, format)
	if err != nil {
		return err
	}
	return respond.File(c, page.Link.Code+"."+format, contentType, content)
}

func (p Parts) saveQRStyle(c *fiber.Ctx) error {
	link, err := p.link(c)
	if err != nil {
		return err
	}
	draft := qr.Draft{Color: c.FormValue("color"), Background: c.FormValue("background"), NoLogo: c.FormValue("noLogo") != ""}
	if draft.Logo, err = request.Upload(c, "logo"); err != nil {
		return err
	}
	if _, err := p.QR.SaveStyle(c.UserContext(), request.Actor(c), draft); err != nil {
		return respond.Retry(c, err, p.qrPage)
	}
	return session.Done(c, paths.LinkAction(link.ID, "qr"), ui.Toast{Message: "Saved for all of this workspace's QR codes."})
}
