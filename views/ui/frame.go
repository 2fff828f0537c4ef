// Package ui is the design system: the layout and the controls that every page uses.
package ui

import (
	"context"
	"net/url"
	"time"

	"shorthop/models/access"
	"shorthop/models/links"
	"shorthop/models/workspaces"
)

// CSRFField is the form field that carries Frame.CSRF.
const CSRFField = "csrf"

// ZoneField is the form field that carries the time zone of the page that the form is on.
const ZoneField = "pageZone"

// Frame is what every page knows of its request.
type Frame struct {
	Actor   access.Actor
	CSRF    string
	Path    string
	BaseURL string
	Now     time.Time
	Swapped bool // htmx will put this into a page that is already open
	Toast   Toast

	Workspaces []workspaces.Membership // the actor's
	Domains    []string                // those that the workspace can make links on, besides the shared one
	Defaults   links.Defaults          // of the workspace's new links
	// Uncertified is those of Domains whose links cannot open, for want of a certificate.
	Uncertified []string
}

// Toast is a passing message, shown once on the next page.
type Toast struct {
	Message string
	Undo    string     `json:",omitempty"` // the form that takes the action back
	Fields  url.Values `json:",omitempty"` // and what to post to it
}

type frameKey struct{}

// WithFrame hands frame to the views that render under the returned context.
func WithFrame(ctx context.Context, frame Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, frame)
}

// FrameOf is the zero Frame outside the browser app.
func FrameOf(ctx context.Context) Frame {
	frame, _ := ctx.Value(frameKey{}).(Frame)
	return frame
}

// CanEdit reports whether the page should offer ways to change links.
func CanEdit(ctx context.Context) bool { return FrameOf(ctx).Actor.CanEdit() }

// Zone is the viewer's.
func (f Frame) Zone() *time.Location {
	if f.Actor.Zone == nil {
		return time.UTC
	}
	return f.Actor.Zone
}

// Tab is one link in a row of tabs.
type Tab struct {
	Label, Path string
}
