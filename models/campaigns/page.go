package campaigns

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/money"
	"shorthop/models/stats"
	"shorthop/models/text"
)

// Campaign is a name that links have, deleted ones too.
type Campaign struct {
	Name string
	Size links.CampaignSize
}

// Row is one of a campaign's links.
type Row struct {
	links.CampaignEntry
	Figures
	Name           string // its channel or creator, or else its title, or else its short link
	Source, Medium string // the destination's UTM parameters
	// OtherDestination is empty for a link that leads to the same page as most of the campaign's.
	OtherDestination string
	// Link is nil unless the row is on the page.
	Link *links.Link
}

// Page is a campaign's figures, with one page of its links that are not deleted.
type Page struct {
	Campaign
	Window
	Rows []Row
	All  []Row // those of every page, in the same order
	// Destination and Domain are those of most links, which further links are likely to share.
	Destination, Domain string

	// Report is the one that the analytics page shows. Without one, NoReport says why, and all figures are 0.
	Report   *stats.Report
	NoReport error
	Sum      Figures // of the whole campaign
	Deleted  Figures // the part of Sum that belongs to no row
}

func rowOrders(currency string) orders[Row] {
	compareText := text.Alphabetical()
	return orders[Row]{
		"name":    func(a, b Row) int { return compareText(a.Name, b.Name) },
		"link":    func(a, b Row) int { return compareText(a.ShortURL, b.ShortURL) },
		"source":  func(a, b Row) int { return compareText(a.Source, b.Source) },
		"medium":  func(a, b Row) int { return compareText(a.Medium, b.Medium) },
		"clicks":  func(a, b Row) int { return cmp.Compare(a.Clicks, b.Clicks) },
		"created": func(a, b Row) int { return cmp.Compare(a.ID, b.ID) },

		"leads":         func(a, b Row) int { return cmp.Compare(a.Leads, b.Leads) },
		"sales":         func(a, b Row) int { return cmp.Compare(a.Sales, b.Sales) },
		"rate":          compareRatios(Figures.ConversionRate),
		"revenue":       func(a, b Row) int { return cmp.Compare(a.Revenue.In(currency), b.Revenue.In(currency)) },
		"cost":          func(a, b Row) int { return compareMoney(a.Cost, b.Cost) },
		"costPerLead":   compareCostPerLead,
		"returnOnSpend": compareRatios(Figures.ReturnOnSpend),
	}
}

// Get returns a page of the campaign that query names, for the query's range. By default the busiest link is first.
func (s *Service) Get(ctx context.Context, actor access.Actor, query stats.Query, view View) (Page, error) {
	campaign, err := s.find(ctx, actor, query.Campaign)
	if err != nil {
		return Page{}, err
	}
	page := Page{Campaign: campaign}
	page.Report, page.NoReport = s.Stats.Report(ctx, actor, query)
	if page.NoReport != nil && fault.All(page.NoReport) == nil {
		return Page{}, page.NoReport
	}
	entries, err := s.Links.CampaignEntries(ctx, actor, campaign.Name)
	if err != nil {
		return Page{}, err
	}
	for _, entry := range entries {
		page.All = append(page.All, newRow(campaign.Name, entry))
	}
	page.Destination = usualDestination(campaign.Name, entries)
	page.Domain = usualDomain(entries)
	markOtherDestinations(page.All, page.Destination)
	if page.Report != nil {
		page.addFigures()
	}

	view.Sort = cmp.Or(view.Sort, "-clicks")
	if _, known := money.Decimals(view.Currency); view.Currency != "" && !known {
		return Page{}, fault.At("currency", "invalid_currency", "The sort %v.", money.ErrCurrency)
	}
	view.Currency = page.revenueCurrency(view.Currency)
	rows, window, err := arrange(page.All, view, rowOrders(view.Currency))
	if err != nil {
		return Page{}, err
	}
	page.Window = window
	page.Rows, err = s.withLinks(ctx, actor, rows)
	return page, err
}

func newRow(campaign string, entry links.CampaignEntry) Row {
	_, bare, _ := strings.Cut(entry.ShortURL, "://")
	row := Row{CampaignEntry: entry, Name: cmp.Or(strings.TrimPrefix(entry.Title, campaign+titleSeparator), bare)}
	if parsed, err := url.Parse(entry.URL); err == nil {
		query := parsed.Query()
		row.Source = query.Get("utm_source")
		row.Medium = query.Get("utm_medium")
	}
	return row
}

// withLinks leaves out a row whose link has been erased meanwhile.
func (s *Service) withLinks(ctx context.Context, actor access.Actor, rows []Row) ([]Row, error) {
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	found, err := s.Links.InOrder(ctx, actor, ids)
	if err != nil {
		return nil, err
	}
	whole := make([]Row, len(found))
	for i, link := range found {
		whole[i] = rows[slices.Index(ids, link.ID)]
		whole[i].Link = link
	}
	return whole, nil
}

func (s *Service) find(ctx context.Context, actor access.Actor, typed string) (Campaign, error) {
	if err := actor.RequireMember(); err != nil {
		return Campaign{}, err
	}
	name, err := text.Line("name", typed, links.MaxCampaign)
	if err != nil {
		return Campaign{}, err
	}
	name, err = s.Links.CampaignName(ctx, actor, name)
	if err != nil {
		return Campaign{}, err
	}
	size, err := s.Links.CampaignSize(ctx, actor, name)
	if err != nil {
		return Campaign{}, err
	}
	if size.Links+size.Deleted == 0 {
		return Campaign{}, fault.Missing("campaign")
	}
	return Campaign{Name: name, Size: size}, nil
}
