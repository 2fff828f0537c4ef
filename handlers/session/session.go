// Package session knows who is signed in to the browser app, and refuses forms
// that came from other sites.
package session

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/gorilla/sessions"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/internal/clock"
	"shorthop/models/access"
	"shorthop/models/accounts"
	"shorthop/models/fault"
	"shorthop/views/ui"
)

const (
	cookieName = "shorthop_session"
	// maxToast fits the session's row. A larger one comes without its undo.
	maxToast = 32 << 10
)

type localKey struct{}

// Middleware loads the session of every request to the app.
func Middleware(users *accounts.Service, clock *clock.Clock, baseURL string, secure bool) fiber.Handler {
	// The path keeps the cookie off short links.
	cookies := &store{accounts: users, options: sessions.Options{
		Path: "/app", MaxAge: int(accounts.SessionLifetime.Seconds()), HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	}}
	return func(c *fiber.Ctx) error {
		session, err := cookies.Get(asHTTP(c), cookieName)
		if err != nil {
			return err
		}
		c.Locals(localKey{}, session)
		actor, _ := session.Values[actorKey].(access.Actor)
		request.SetActor(c, actor)
		frame := ui.Frame{Actor: actor, CSRF: csrfToken(session.ID), Path: c.Path(), BaseURL: baseURL, Now: clock.Now(), Swapped: request.FromHTMX(c)}

		reading := c.Method() == fiber.MethodGet || c.Method() == fiber.MethodHead
		toast, hasToast := session.Values[toastKey].(json.RawMessage)
		if reading && (hasToast || session.IsNew) {
			_ = json.Unmarshal(toast, &frame.Toast) // an unreadable one is not shown
			delete(session.Values, toastKey)
			if err := save(c, session); err != nil {
				return err
			}
		}
		c.SetUserContext(ui.WithFrame(c.UserContext(), frame))
		if request.IsLarge(c) {
			if err := actor.RequireMember(); err != nil {
				return err
			}
		}
		if !reading && !fromOurPage(c, session.ID) {
			return fault.New(fault.Forbidden, "stale_form", "This page is out of date, or cookies are off. Reload it and try again.")
		}
		return c.Next()
	}
}

// fromOurPage also asks the browser, since a sibling subdomain can plant a cookie whose token it knows.
func fromOurPage(c *fiber.Ctx, cookie string) bool {
	site := c.Get("Sec-Fetch-Site")
	token := c.Query(ui.CSRFField)
	if !request.IsLarge(c) {
		token = c.FormValue(ui.CSRFField)
	} else if !strings.HasPrefix(c.Get(fiber.HeaderContentType), fiber.MIMEMultipartForm) {
		return false // any other form would be read into memory
	}
	return (site == "" || site == "same-origin" || site == "none") && validCSRF(cookie, token)
}

// asHTTP gives gorilla, which speaks net/http, the little that it reads.
func asHTTP(c *fiber.Ctx) *http.Request {
	r := &http.Request{Header: http.Header{"Cookie": {cookieName + "=" + c.Cookies(cookieName)}}}
	return r.WithContext(c.UserContext())
}

// headersOnly catches the cookie that gorilla writes.
type headersOnly http.Header

func (h headersOnly) Header() http.Header     { return http.Header(h) }
func (headersOnly) Write([]byte) (int, error) { return 0, http.ErrBodyNotAllowed }
func (headersOnly) WriteHeader(int)           {}

func save(c *fiber.Ctx, session *sessions.Session) error {
	reply := headersOnly{}
	if err := session.Save(asHTTP(c), reply); err != nil {
		return err
	}
	if cookie := reply.Header().Get(fiber.HeaderSetCookie); cookie != "" {
		c.Response().Header.Add(fiber.HeaderSetCookie, cookie)
	}
	return nil
}

func current(c *fiber.Ctx) *sessions.Session {
	session, _ := c.Locals(localKey{}).(*sessions.Session)
	return session
}

// SignIn replaces the browser's token with a new one for the user.
func SignIn(c *fiber.Ctx, user accounts.User) error {
	current(c).Values[signInKey] = user
	return save(c, current(c))
}

// SignOut revokes the browser's token.
func SignOut(c *fiber.Ctx) error {
	current(c).Options.MaxAge = -1
	return save(c, current(c))
}

// Done sends the browser to path, where it shows toast.
func Done(c *fiber.Ctx, path string, toast ui.Toast) error {
	encoded, err := json.Marshal(toast)
	if len(encoded) > maxToast {
		encoded, err = json.Marshal(ui.Toast{Message: toast.Message})
	}
	if err != nil {
		return err
	}
	current(c).Values[toastKey] = json.RawMessage(encoded)
	if err := save(c, current(c)); err != nil {
		return err
	}
	return respond.SeeOther(c, path)
}

// RequireUser sends strangers to sign in before a page is built for them.
// Each operation checks its actor again.
func RequireUser(c *fiber.Ctx) error {
	if err := request.Actor(c).RequireMember(); err != nil {
		return err
	}
	return c.Next()
}
