// Package overview sums up all of a user's workspaces on one page. It writes no table.
package overview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/expiring"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/stats"
	"shorthop/models/workspaces"
)

// PageSize is how many workspaces one page has.
const PageSize = 100

// Presets lists the names of the ranges on offer.
func Presets() []string { return []string{"7d", "30d", "90d"} }

// Service makes the overview.
type Service struct {
	Workspaces *workspaces.Service
	Links      *links.Service
	Expiring   *expiring.Service
	Stats      *stats.Service
}

// Client is one of the user's workspaces.
type Client struct {
	workspaces.Membership
	stats.Glance
	Broken   int64
	Expiring int64 // links that still get clicks, and expire within a month
}

// Page is some of the user's workspaces, by name.
type Page struct {
	Clients []Client
	Preset  string
	Skipped int64 // how many come before them
	Total   int64
}

// List returns the actor's workspaces after the first skip.
func (s *Service) List(ctx context.Context, actor access.Actor, preset string, skip int64) (Page, error) {
	if err := actor.RequireMember(); err != nil {
		return Page{}, err
	}
	if !slices.Contains(Presets(), preset) {
		return Page{}, fault.At("range", "invalid_range", "The range must be 7d, 30d or 90d.")
	}
	all, err := s.Workspaces.Mine(ctx, actor)
	if err != nil {
		return Page{}, fmt.Errorf("list the user's workspaces: %w", err)
	}
	page := Page{Preset: preset, Total: int64(len(all))}
	page.Skipped = max(0, min(skip, page.Total-1))
	for _, membership := range all[page.Skipped:min(page.Skipped+PageSize, page.Total)] {
		page.Clients = append(page.Clients, Client{Membership: membership})
	}
	// The whole page takes one report's turn, and has one report's time limit.
	err = s.Stats.InTurn(ctx, actor.WorkspaceID, func(ctx context.Context) error { return s.addFigures(ctx, actor, page) })
	return page, err
}

func (s *Service) addFigures(ctx context.Context, actor access.Actor, page Page) error {
	ids := make([]int64, len(page.Clients))
	for i, client := range page.Clients {
		ids[i] = client.ID
	}
	glances, err := s.Stats.Glances(ctx, actor, ids, page.Preset)
	if err != nil {
		return err
	}
	broken, brokenErr := countByWorkspace(s.Links.BrokenIn(ctx, ids))
	soon, soonErr := countByWorkspace(s.Expiring.OpenIn(ctx, ids))
	if err := errors.Join(brokenErr, soonErr); err != nil {
		return fmt.Errorf("count the links that need attention: %w", err)
	}
	for i := range page.Clients {
		client := &page.Clients[i]
		client.Glance, client.Broken, client.Expiring = *glances[client.ID], broken[client.ID], soon[client.ID]
	}
	return nil
}

// countByWorkspace takes a query that has the table links in it.
func countByWorkspace(query *gorm.DB) (map[int64]int64, error) {
	counts := map[int64]int64{}
	var id, count int64
	query = query.Select("links.workspace_id, COUNT(*)").Group("links.workspace_id")
	err := database.Each(query, []any{&id, &count}, func() error {
		counts[id] = count
		return nil
	})
	return counts, err
}
