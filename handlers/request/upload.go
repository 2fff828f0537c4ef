package request

import (
	"io"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/models/fault"
)

// IsLarge reports whether a request goes to a route that takes a large file.
// Such a body stays unread until its sender is known, and is never held in memory.
func IsLarge(c *fiber.Ctx) bool {
	path := strings.TrimSuffix(c.Path(), "/")
	return c.Method() == fiber.MethodPost && (path == "/app/imports/upload" || path == "/app/admin/lists/upload" || path == "/api/v1/admin/lists/upload")
}

// TakesImage reports whether a request goes to a route whose body can hold one.
func TakesImage(c *fiber.Ctx) bool {
	return slices.ContainsFunc([]string{"/preview", "/preview/image", "/qr", "/qr-style"}, func(end string) bool { return strings.HasSuffix(c.Path(), end) })
}

// LargeFile opens the form's field "file".
func LargeFile(c *fiber.Ctx) (*multipart.FileHeader, multipart.File, error) {
	header, err := c.FormFile("file")
	if err != nil || header.Filename == "" {
		return nil, nil, fault.At("file", "no_file", "Choose a file.")
	}
	file, err := header.Open()
	return header, file, err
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
