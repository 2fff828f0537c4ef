package web

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/internal/sheet"
	"shorthop/models/imports"
	"shorthop/models/linkfile"
	"shorthop/views/importview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) importsPage(c *fiber.Ctx, form ui.Form) (err error) {
	var all []imports.Import
	if actor := request.Actor(c); actor.CanEdit() {
		if all, err = p.Imports.List(c.UserContext(), actor); err != nil {
			return err
		}
	}
	return respond.HTML(c, importview.Imports(form, all))
}

func (p Parts) uploadImport(c *fiber.Ctx) error {
	header, file, err := request.LargeFile(c)
	if err != nil {
		return respond.Retry(c, err, p.importsPage)
	}
	defer file.Close()
	id, err := p.Imports.Upload(c.UserContext(), request.Actor(c), header.Filename, file, header.Size)
	if err != nil {
		return respond.Retry(c, err, p.importsPage)
	}
	return respond.SeeOther(c, paths.Item(paths.Imports, id))
}

func (p Parts) importPage(c *fiber.Ctx, form ui.Form) error {
	found, err := p.Imports.Get(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	return respond.HTML(c, importview.Import(form, found))
}

func (p Parts) importChanged(c *fiber.Ctx, err error) error {
	if err != nil {
		return respond.Retry(c, err, p.importPage)
	}
	return respond.SeeOther(c, paths.Item(paths.Imports, request.ID(c)))
}

func (p Parts) reviseImport(c *fiber.Ctx) error {
	form := request.Values(c)
	choices := linkfile.Choices{Columns: map[linkfile.Field]int{}, Domains: map[string]string{}, Order: form.Get("order"), Zone: form.Get("zone")}
	for _, meaning := range linkfile.Mappable() {
		if name := string(meaning.Field); form.Has(name) {
			column, err := strconv.Atoi(form.Get(name))
			if choices.Columns[meaning.Field] = column; err != nil {
				choices.Columns[meaning.Field] = -1
			}
		}
	}
	for name := range form {
		if host, found := strings.CutPrefix(name, importview.DomainField); found {
			choices.Domains[host] = form.Get(name)
		}
	}
	return p.importChanged(c, p.Imports.Revise(c.UserContext(), request.Actor(c), request.ID(c), choices))
}

func (p Parts) startImport(c *fiber.Ctx) error {
	return p.importChanged(c, p.Imports.Start(c.UserContext(), request.Actor(c), request.ID(c), request.Number(c.FormValue("revision"))))
}

func (p Parts) cancelImport(c *fiber.Ctx) error {
	removed, err := p.Imports.Cancel(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil || !removed {
		return p.importChanged(c, err)
	}
	return session.Done(c, paths.Imports, ui.Toast{Message: "The file is removed. No link was changed."})
}

func (p Parts) refusedRows(c *fiber.Ctx) error {
	found, err := p.Imports.Get(c.UserContext(), request.Actor(c), request.ID(c))
	if err != nil {
		return err
	}
	return respond.Stream(c, ui.Download{Name: "refused-rows.csv", ContentType: sheet.CSV.ContentType(), Write: func(ctx context.Context, out io.Writer) error {
		return p.Imports.WriteRefused(ctx, found, out)
	}})
}

func (p Parts) exportLinks(c *fiber.Ctx) error {
	export, err := linkfile.NewExport(p.Links, request.Actor(c), c.Query("format"))
	if err != nil {
		return err
	}
	return respond.Stream(c, ui.Download(export))
}
