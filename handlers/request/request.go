// Package request reads what every handler needs from a request.
package request

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"net/netip"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"shorthop/internal/visitor"
	"shorthop/models/access"
	"shorthop/models/fault"
)

// Clients finds the client behind any proxies.
type Clients struct {
	Proxies visitor.Proxies
	Log     *slog.Logger

	warn sync.Once
}

// JoinHops adds a further X-Forwarded-For line to those before it.
func JoinHops(before, line string) string {
	if before == "" {
		return line
	}
	return before + "," + line
}

// Address is the client's, given the request's X-Forwarded-For. Fiber's own
// c.IP believes whatever the client writes.
func (cl *Clients) Address(c *fiber.Ctx, forwarded string) netip.Addr {
	peer, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	if forwarded != "" && !cl.Proxies.Trusts(peer) {
		cl.warn.Do(func() {
			cl.Log.Warn("ignoring X-Forwarded-For from a peer that is not trusted; if it is your proxy, add it to --trusted-proxies", "peer", peer.Unmap())
		})
	}
	return cl.Proxies.Client(peer, forwarded)
}

// Key names the client for rate limits.
func (cl *Clients) Key(c *fiber.Ctx) string {
	var forwarded string
	for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		forwarded = JoinHops(forwarded, string(line))
	}
	return visitor.ClientKey(cl.Address(c, forwarded))
}

type actorKey struct{}

// SetActor says who the rest of the request runs for.
func SetActor(c *fiber.Ctx, actor access.Actor) {
	c.SetUserContext(context.WithValue(c.UserContext(), actorKey{}, actor))
}

// ActorIn is the actor that SetActor put in a request's context, or a stranger.
func ActorIn(ctx context.Context) access.Actor {
	actor, _ := ctx.Value(actorKey{}).(access.Actor)
	return actor
}

// Actor is who the request runs for.
func Actor(c *fiber.Ctx) access.Actor { return ActorIn(c.UserContext()) }

type logKey struct{}

// SetLog gives the request a logger that names it.
func SetLog(c *fiber.Ctx, log *slog.Logger) { c.Locals(logKey{}, log) }

// Log is the logger that SetLog gave.
func Log(c *fiber.Ctx) *slog.Logger {
	log, _ := c.Locals(logKey{}).(*slog.Logger)
	return log
}

// Number reads an id or a cursor. Anything else gives 0, which no row has.
func Number(value string) int64 {
	number, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0
	}
	return number
}

// ID is the route's :id.
func ID(c *fiber.Ctx) int64 { return Number(c.Params("id")) }

// Values returns the fields of a posted form, with files by their names, or the query of a GET.
func Values(c *fiber.Ctx) url.Values {
	if form, err := c.MultipartForm(); err == nil {
		values := maps.Clone(form.Value)
		for field, files := range form.File {
			values[field] = []string{files[0].Filename}
		}
		return values
	}
	args, values := c.Request().PostArgs(), url.Values{}
	if c.Method() != fiber.MethodPost {
		args = c.Request().URI().QueryArgs()
	}
	for key, value := range args.All() {
		values.Add(string(key), string(value))
	}
	return values
}

// Upload returns a posted file, or nil when none was chosen.
func Upload(c *fiber.Ctx, field string) ([]byte, error) {
	form, err := c.MultipartForm()
	if err != nil || len(form.File[field]) == 0 || form.File[field][0].Filename == "" {
		return nil, nil
	}
	file, err := form.File[field][0].Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// FromHTMX reports whether htmx will swap the reply into an open page.
func FromHTMX(c *fiber.Ctx) bool { return c.Get("HX-Request") == "true" }

// Limiter allows a client some calls a minute.
type Limiter struct {
	Clients *Clients
	Take    func(key string) (wait time.Duration)
}

// Check counts one call.
func (l Limiter) Check(c *fiber.Ctx) error {
	if wait := l.Take(l.Clients.Key(c)); wait > 0 {
		return fault.TooMany("requests", wait)
	}
	return nil
}
