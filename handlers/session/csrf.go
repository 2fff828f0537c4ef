package session

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

const maskBytes = 12

// csrfToken proves that a form came from a page served to this cookie. A fresh
// mask on each page keeps compression from leaking it. It ends with the page's workspace.
func csrfToken(cookie string, workspaceID int64) string {
	mask := make([]byte, maskBytes)
	rand.Read(mask)
	return maskedToken(cookie, base64.RawURLEncoding.EncodeToString(mask)) + workspaceMark(workspaceID)
}

func workspaceMark(id int64) string { return "." + strconv.FormatInt(id, 10) }

func maskedToken(cookie, mask string) string {
	sum := sha256.Sum256([]byte("csrf " + mask + cookie))
	return mask + base64.RawURLEncoding.EncodeToString(sum[:18])
}

func validCSRF(cookie, token string) bool {
	token, _, _ = strings.Cut(token, ".")
	size := base64.RawURLEncoding.EncodedLen(maskBytes)
	return len(token) > size && subtle.ConstantTimeCompare([]byte(token), []byte(maskedToken(cookie, token[:size]))) == 1
}

// checkForm refuses a form that is not from one of our pages. It also asks the
// browser, since a sibling subdomain can plant a cookie whose token it knows.
func checkForm(c *fiber.Ctx, cookie string, actor access.Actor) error {
	var token string
	if !request.IsLarge(c) {
		token = c.FormValue(ui.CSRFField)
	} else if strings.HasPrefix(c.Get(fiber.HeaderContentType), fiber.MIMEMultipartForm) { // any other form would be read into memory
		token = c.Query(ui.CSRFField)
	}
	if site := c.Get("Sec-Fetch-Site"); (site != "" && site != "same-origin" && site != "none") || !validCSRF(cookie, token) {
		return fault.New(fault.Forbidden, "stale_form", "This page is out of date, or cookies are off. Reload it and try again.")
	}
	// A tab that was left open on one workspace must not save into another.
	leaving := c.Path() == paths.SignOut || c.Path() == paths.SwitchWorkspace
	if actor.SignedIn() && !leaving && !strings.HasSuffix(token, workspaceMark(actor.WorkspaceID)) {
		return fault.New(fault.Forbidden, "stale_form", "This page is of another workspace: you are now in "+actor.Workspace+". Switch back, or reload it.")
	}
	return nil
}
