package campaigns

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"shorthop/models/access"
	"shorthop/models/links"
	"shorthop/models/text"
)

// Summary is a campaign in the list of all.
type Summary struct {
	links.CampaignSummary
	LastAdded time.Time // when its newest link was made
}

// List is a page of the workspace's campaigns.
type List struct {
	Window
	Search        string
	Rows          []Summary
	Links, Clicks int64 // on all pages
}

// List returns the campaigns that have search in their names, by default the one with the newest link first.
func (s *Service) List(ctx context.Context, actor access.Actor, search string, view View) (List, error) {
	search, err := text.Line("q", search, links.MaxCampaign)
	if err != nil {
		return List{}, err
	}
	all, err := s.Links.CampaignSummaries(ctx, actor)
	if err != nil {
		return List{}, err
	}
	type row = links.CampaignSummary
	key := links.NameKey(search)
	all = slices.DeleteFunc(all, func(one row) bool { return !strings.Contains(links.NameKey(one.Name), key) })
	list := List{Search: search}
	for _, one := range all {
		list.Links += one.Links
		list.Clicks += one.Clicks
	}

	view.Sort = cmp.Or(view.Sort, "-added")
	compareText := text.Alphabetical()
	all, list.Window, err = arrange(all, view, orders[row]{
		"name":   func(a, b row) int { return compareText(a.Name, b.Name) },
		"links":  func(a, b row) int { return cmp.Compare(a.Links, b.Links) },
		"clicks": func(a, b row) int { return cmp.Compare(a.Clicks, b.Clicks) },
		"added":  func(a, b row) int { return cmp.Compare(a.NewestLink, b.NewestLink) },
	})
	if err != nil {
		return List{}, err
	}

	ids := make([]int64, len(all))
	for i, one := range all {
		ids[i] = one.NewestLink
	}
	newest, err := s.Links.InOrder(ctx, actor, ids)
	if err != nil {
		return List{}, err
	}
	made := map[int64]time.Time{}
	for _, link := range newest {
		made[link.ID] = link.CreatedAt
	}
	for _, one := range all {
		list.Rows = append(list.Rows, Summary{CampaignSummary: one, LastAdded: made[one.NewestLink]})
	}
	return list, nil
}
