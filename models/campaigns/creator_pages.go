package campaigns

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/stats"
	"shorthop/models/text"
)

// CreatorPages is a campaign's creators, by name, with the pages of their own results.
type CreatorPages struct {
	Campaign string
	All      []stats.CreatorPage
}

// Made lists the creators who have a page.
func (c CreatorPages) Made() []stats.CreatorPage {
	return slices.DeleteFunc(slices.Clone(c.All), func(page stats.CreatorPage) bool { return page.Share == nil })
}

// Behind counts the creators who have no page, or whose links have changed since it was made.
func (c CreatorPages) Behind() (count int64) {
	for _, page := range c.All {
		if !page.IsCurrent() {
			count++
		}
	}
	return count
}

// CreatorPagesOf finds the pages of a campaign that Get has read.
func (s *Service) CreatorPagesOf(ctx context.Context, actor access.Actor, page Page) (CreatorPages, error) {
	all, err := s.Stats.CreatorPages(ctx, actor, creatorsAmong(page.All))
	return CreatorPages{Campaign: page.Name, All: all}, err
}

// CreatorPages finds the pages of the campaign with this name.
func (s *Service) CreatorPages(ctx context.Context, actor access.Actor, name string) (CreatorPages, error) {
	page, err := s.withoutFigures(ctx, actor, name)
	if err != nil {
		return CreatorPages{}, err
	}
	return s.CreatorPagesOf(ctx, actor, page)
}

// ShareWithCreators gives each of a campaign's creators a page of their own results, and returns how many are new.
func (s *Service) ShareWithCreators(
	ctx context.Context, actor access.Actor, name string, options stats.CreatorOptions,
) (int, error) {
	if err := actor.RequireEditor(); err != nil {
		return 0, err
	}
	page, err := s.withoutFigures(ctx, actor, name)
	if err != nil {
		return 0, err
	}
	creators := creatorsAmong(page.All)
	if len(creators) == 0 {
		return 0, fault.New(fault.Invalid, "no_creators", "This campaign has no creators. Add some with Add links.")
	}
	return s.Stats.ShareWithCreators(ctx, actor, page.Name, creators, options)
}

func (s *Service) withoutFigures(ctx context.Context, actor access.Actor, name string) (Page, error) {
	campaign, err := s.find(ctx, actor, name)
	if err != nil {
		return Page{}, err
	}
	entries, err := s.Links.CampaignEntries(ctx, actor, campaign.Name)
	page := Page{Campaign: campaign}
	for _, entry := range entries {
		page.All = append(page.All, newRow(campaign.Name, entry))
	}
	return page, err
}

// creatorsAmong groups the creators' links by their utm_source. A creator is named after their oldest link.
func creatorsAmong(rows []Row) []stats.Creator {
	oldestFirst := slices.SortedFunc(slices.Values(rows), func(a, b Row) int { return cmp.Compare(a.ID, b.ID) })
	var creators []stats.Creator
	places := map[string]int{}
	for _, row := range oldestFirst {
		if !strings.EqualFold(row.Medium, creatorMedium) || isBlank(row.Source) {
			continue
		}
		source := strings.ToLower(row.Source)
		place, seen := places[source]
		if !seen {
			place = len(creators)
			places[source] = place
			creators = append(creators, stats.Creator{Source: source, Name: row.Name})
		}
		creators[place].Links = append(creators[place].Links, row.ID)
	}
	text.SortByName(creators, func(creator stats.Creator) string { return creator.Name })
	return creators
}
