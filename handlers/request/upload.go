package request

import (
	"io"
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/models/fault"
)

// IsLarge reports whether a request goes to a route that takes a large file.
// Such a body stays unread until its sender is known, and is never held in memory.
func IsLarge(c *fiber.Ctx) bool {
	return c.Method() == fiber.MethodPost && strings.HasSuffix(c.Path(), "/upload")
}

// LargeFile opens the form's field "file", and gives its name.
func LargeFile(c *fiber.Ctx) (name string, file io.ReadCloser, err error) {
	header, err := c.FormFile("file")
	if err != nil || header.Filename == "" {
		return "", nil, fault.At("file", "no_file", "Choose a file.")
	}
	file, err = header.Open()
	return header.Filename, file, err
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
