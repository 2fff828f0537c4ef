// Package admin serves the admins' pages. The operations behind them refuse anyone else.
package admin

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/internal/monitor"
	"shorthop/jobs"
	"shorthop/models"
	"shorthop/views/adminview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// Parts is what the pages call.
type Parts struct {
	models.Services
	Jobs    *jobs.Runner
	Monitor *monitor.Monitor
}

// Register adds the pages.
func Register(app fiber.Router, p Parts) {
	app.Get("/blocks", respond.Blank(p.blocks))
	app.Post("/blocks", p.addBlock)
	app.Post("/blocks/:id/lift", p.liftBlock)
	app.Get("/users", respond.Blank(p.users))
	app.Post("/users", p.addUser)
	app.Post("/sign-up", p.setSignUp)
	app.Get("/status", p.status)
	app.Post("/jobs/:name/run", p.runJob)
	app.Get("/audit", p.auditLog)
}

func before(c *fiber.Ctx) int64 { return request.Number(c.Query("before")) }

func (p Parts) status(c *fiber.Ctx) error {
	states, err := p.Jobs.States(c.UserContext(), request.Actor(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Status(p.Monitor.Status(), states))
}

func (p Parts) runJob(c *fiber.Ctx) error {
	if err := p.Jobs.Request(c.UserContext(), request.Actor(c), c.Params("name")); err != nil {
		return err
	}
	return session.Done(c, paths.AdminStatus, ui.Toast{Message: "The job starts within a few seconds."})
}

func (p Parts) auditLog(c *fiber.Ctx) error {
	entries, err := p.Audit.List(c.UserContext(), request.Actor(c), before(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, adminview.Audit(entries))
}
