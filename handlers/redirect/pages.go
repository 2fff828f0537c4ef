package redirect

import (
	"io"
	"net/url"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/respond"
	"shorthop/internal/visitor"
	"shorthop/models/fault"
	"shorthop/models/resolve"
	"shorthop/views/publicview"
)

// maxForm holds the longest password, percent-encoded.
const maxForm = 4 << 10

// readForm reads the gate's form into visit, and reports false for any other request.
func readForm(c *fiber.Ctx, visit *resolve.Visit) bool {
	if !c.Request().Header.IsPost() || c.Request().Header.ContentLength() > maxForm {
		return false
	}
	var body []byte
	if stream := c.Request().BodyStream(); stream != nil {
		var err error
		if body, err = io.ReadAll(io.LimitReader(stream, maxForm)); err != nil {
			return false
		}
	}
	form, _ := url.ParseQuery(string(body)) // it keeps the fields that it can read
	// The form's own referrer is the gate, so the gate hands on the one that it got.
	visit.Posted, visit.Password, visit.Referrer = true, form.Get("password"), "https://"+form.Get("from")
	return true
}

func notAllowed(c *fiber.Ctx) error {
	c.Set(fiber.HeaderAllow, "GET, HEAD")
	return fiber.ErrMethodNotAllowed
}

func showPage(c *fiber.Ctx, answer resolve.Answer, referrer string) error {
	page := *answer.Page
	switch answer.Verdict {
	case resolve.Card:
		return respond.HTML(c, publicview.Card(page, answer.Location))
	case resolve.Inspection:
		return respond.HTML(c, publicview.Inspection(page))
	default:
	}
	if page.Problem != nil {
		respond.ProblemOf(page.Problem).Prepare(c)
	}
	err := respond.HTML(c, publicview.Gate(page, fault.Fields(page.Problem), visitor.ReferrerHost(referrer)))
	// Browsers hold a form's redirect to form-action too, and this one leads to another site.
	c.Set(fiber.HeaderContentSecurityPolicy, respond.ContentPolicy)
	return err
}
