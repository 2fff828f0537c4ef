package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/session"
	"shorthop/models/fault"
	"shorthop/models/workspaces"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// requireWorkspace lets a request through only when its address names one of the user's
// workspaces. An address that names none is sent on to one that does.
func (p Parts) requireWorkspace(c *fiber.Ctx) error {
	if request.Workspace(c) != 0 {
		return c.Next()
	}
	if request.NamedWorkspace(c) != 0 {
		return fault.New(fault.NotFound, "not_found", "There is no such workspace, or you are not a member of it.")
	}
	// A form or a fragment belongs to an open page, whose workspace must never be guessed.
	if !request.OpensPage(c) {
		return session.ErrStalePage
	}
	workspaceID, err := p.workspaceOfBookmark(c)
	if err != nil {
		return err
	}
	address := c.Path()
	if address+"/" == paths.Home {
		address = paths.Home
	}
	if paths.In(workspaceID, address) == address {
		return fiber.ErrNotFound // it only looks like a workspace's, or a stranger's page
	}
	if query := c.Request().URI().QueryString(); len(query) > 0 {
		address += "?" + string(query)
	}
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.Redirect(paths.In(workspaceID, address), http.StatusFound)
}

// workspaceOfBookmark is the workspace of the link that the address names, when that
// is one of the user's. For any other address it is the one that they opened last.
func (p Parts) workspaceOfBookmark(c *fiber.Ctx) (int64, error) {
	last := request.Actor(c).WorkspaceID
	rest, namesLink := strings.CutPrefix(c.Path(), paths.Links+"/")
	if !namesLink {
		return last, nil
	}
	linkID, _, _ := strings.Cut(rest, "/")
	holder, err := p.Links.WorkspaceOf(c.UserContext(), request.Number(linkID))
	if err != nil {
		return 0, err
	}
	mine := ui.FrameOf(c.UserContext()).Workspaces
	if slices.ContainsFunc(mine, func(workspace workspaces.Membership) bool { return workspace.ID == holder }) {
		return holder, nil
	}
	return last, nil
}
