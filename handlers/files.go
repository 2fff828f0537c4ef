package handlers

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/models/links"
	"shorthop/static"
)

// Chat apps draw no preview for a site that disallows everything.
const robots = "User-agent: *\nDisallow: /app/\nDisallow: /api/\n"

func registerFiles(app *fiber.App) {
	app.Get("/static/:name", func(c *fiber.Ctx) error { return sendFile(c, c.Params("name")) })
	app.Get("/favicon.ico", func(c *fiber.Ctx) error { return sendFile(c, "logo.svg") })
	app.Get("/robots.txt", func(c *fiber.Ctx) error { return c.SendString(robots) })
	// Fiber matches groups by prefix, so this one would pass through those of /app.
	app.Use("/apple-app-site-association", func(*fiber.Ctx) error { return fiber.ErrNotFound })
}

func registerPreviews(app *fiber.App, service *links.Service) {
	app.Get("/static/previews/:id/:image", func(c *fiber.Ctx) error {
		// A cache must ask each time, so that the image ends when its link does.
		c.Set(fiber.HeaderCacheControl, "no-cache")
		name := strings.TrimSuffix(c.Params("image"), ".jpg")
		image, err := service.PublicImage(c.UserContext(), request.ID(c), name)
		if err != nil {
			return err
		}
		tag := `"` + name + `"`
		c.Set(fiber.HeaderETag, tag)
		if strings.Contains(c.Get(fiber.HeaderIfNoneMatch), tag) {
			return c.SendStatus(fiber.StatusNotModified)
		}
		return c.Type("jpg").Send(image)
	})
}

func sendFile(c *fiber.Ctx, name string) error {
	file := static.Find(name)
	if file == nil {
		return fiber.ErrNotFound
	}
	c.Set(fiber.HeaderContentType, file.Type)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderVary, fiber.HeaderAcceptEncoding)
	c.Set(fiber.HeaderCacheControl, "public, max-age=300")
	if c.Query("v") == file.Version {
		c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	if strings.Contains(c.Get(fiber.HeaderAcceptEncoding), "gzip") {
		c.Set(fiber.HeaderContentEncoding, "gzip")
		return c.Send(file.Gzipped())
	}
	return c.Send(file.Content())
}
