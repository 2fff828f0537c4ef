package abuse

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/accounts"
	"shorthop/models/blocklist"
	"shorthop/models/clicks"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/routing"
	"shorthop/models/text"
)

const (
	// RecentDays is how far back an impact's clicks go.
	RecentDays   = 7
	maxExamples  = 10
	maxProposals = 3
	maxTrends    = 15
)

// Owned is a link with the account that made it, which is the zero User for none.
type Owned struct {
	*links.Link
	Owner accounts.User
}

func (s *Service) withOwners(ctx context.Context, actor access.Actor, found []*links.Link) ([]Owned, error) {
	ids := make([]int64, len(found))
	for i, link := range found {
		ids[i] = link.CreatorID
	}
	users, err := s.accounts.ByID(ctx, actor, ids)
	owned := make([]Owned, len(found))
	for i, link := range found {
		owned[i] = Owned{link, users[link.CreatorID]}
	}
	return owned, err
}

// placesOf puts first the destination that most visitors reach.
func (s *Service) placesOf(link *links.Link) (places []routing.Place) {
	o, main := link.Options, routing.Place{URL: link.URL, Host: link.Host}
	for _, variant := range o.Variants {
		places = append(places, variant.Place)
	}
	if o.Variants == nil {
		places = append(places, main)
	}
	for _, rule := range o.Rules {
		places = append(places, rule.Place)
	}
	// Its status would not say so while it is blocked.
	expired := link.UsedUp() || (link.ExpiresAt != nil && !s.clock.Now().Before(*link.ExpiresAt))
	if o.Fallback.URL != "" && expired {
		places = slices.Insert(places, 0, o.Fallback)
	} else if o.Fallback.URL != "" {
		places = append(places, o.Fallback)
	}
	if o.Variants != nil {
		places = append(places, main) // nobody reaches it, but a block on it stops the link
	}
	return places
}

// Impact is what a block would hit.
type Impact struct {
	Block                 blocklist.Block
	Warning               string
	Links, Owners, Clicks int64
	Examples              []Owned
	Partial               bool // only the newest links were looked at
}

// Preview checks a block and works out its impact. It stores nothing.
func (s *Service) Preview(ctx context.Context, actor access.Actor, draft blocklist.Draft) (impact Impact, err error) {
	if impact.Block, err = s.blocks.Check(actor, draft); err != nil {
		return impact, err
	}
	block := impact.Block
	if impact.Warning = s.blocks.Warning(block); block.Kind == blocklist.Client {
		return impact, nil
	}
	matcher, owners, suffix := blocklist.NewMatcher(s.clock), map[int64]bool{}, ""
	if matcher.Add(&block); block.Kind != blocklist.Network {
		suffix, _, _ = strings.Cut(strings.TrimPrefix(block.Value, "*."), "/")
	}
	var ids []int64
	impact.Partial, err = s.links.Scan(ctx, actor, suffix, func(reach links.Reach) {
		if slices.ContainsFunc(reach.Places, func(place routing.Place) bool {
			return matcher.Match(place.Host, place.URL) != nil && (block.Exception || s.blocks.ExceptionFor(place.Host, place.URL) == nil)
		}) {
			ids, owners[reach.CreatorID] = append(ids, reach.LinkID), true
		}
	})
	if impact.Links, impact.Owners = int64(len(ids)), int64(len(owners)); err != nil {
		return impact, err
	}
	today := s.clock.Now().UnixMilli() / clicks.DayMillis
	if impact.Clicks, err = (clicks.Scope{LinkIDs: ids}).Clicks(s.db.Read(ctx), today-RecentDays+1, today); err != nil {
		return impact, err
	}
	slices.Sort(ids)
	found, err := s.links.AnyByID(ctx, actor, ids[max(0, len(ids)-maxExamples):]...)
	if err == nil {
		impact.Examples, err = s.withOwners(ctx, actor, found)
	}
	return impact, err
}

// Case is all that an admin needs to judge one link.
type Case struct {
	Owned
	Suspension *blocklist.Block
	Places     []routing.Place
	Reports    []Report      // the open ones on it, or on its destination
	Others     []*links.Link // its owner's newest
	Proposals  []Impact      // a block for each site that it leads to: of one URL, where the site is shared
}

// Review gathers a link's case.
func (s *Service) Review(ctx context.Context, actor access.Actor, linkID int64) (c Case, err error) {
	found, err := s.links.AnyByID(ctx, actor, linkID)
	if err == nil && len(found) == 0 {
		err = fault.Missing("link")
	}
	if err != nil {
		return c, err
	}
	owned, err := s.withOwners(ctx, actor, found)
	if err != nil {
		return c, err
	}
	c = Case{Owned: owned[0], Suspension: s.blocks.OnAccount(found[0].CreatorID), Places: s.placesOf(found[0])}
	if err := database.Newest(open(s.db.Read(ctx)), 0, PageSize).Where("(link_id = ? OR site = ?)", linkID, destination.Site(c.Places[0].Host)).Find(&c.Reports).Error; err != nil {
		return c, err
	}
	if c.Owner.ID != 0 {
		if c.Others, _, err = s.links.Survey(ctx, actor, links.Survey{Creator: &c.CreatorID}); err != nil {
			return c, err
		}
		c.Others = slices.DeleteFunc(c.Others, func(other *links.Link) bool { return other.ID == linkID })
	}
	// The owner may have changed the destination since it was reported.
	for _, report := range c.Reports {
		if parsed, err := destination.Parse("", report.URL); err == nil && report.LinkID == linkID && !slices.ContainsFunc(c.Places, func(p routing.Place) bool { return p.URL == report.URL }) {
			c.Places = append(c.Places, routing.Place{URL: parsed.Text, Host: parsed.Host})
		}
	}
	c.Proposals, err = s.propose(ctx, actor, c.Places)
	return c, err
}

func (s *Service) propose(ctx context.Context, actor access.Actor, places []routing.Place) (proposals []Impact, err error) {
	var tried []blocklist.Draft
	for _, place := range places {
		draft := blocklist.Draft{Kind: blocklist.Domain, Value: destination.Site(place.Host)}
		if blocklist.IsShared(draft.Value) {
			draft = blocklist.Draft{Kind: blocklist.URL, Value: strings.TrimRight(place.URL, "*")}
		}
		if slices.Contains(tried, draft) || len(proposals) == maxProposals || place.URL == "" || s.blocks.Match(place.Host, place.URL) != nil {
			continue
		}
		tried = append(tried, draft)
		if impact, err := s.Preview(ctx, actor, draft); err == nil {
			proposals = append(proposals, impact)
		} else if !fault.Is(err, fault.Invalid) {
			return nil, err
		}
	}
	return proposals, nil
}

// Search finds links of all workspaces by part of a destination, by code, by
// their maker's email, or by the word "anonymous".
func (s *Service) Search(ctx context.Context, actor access.Actor, typed string, before int64) (found []Owned, next int64, err error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, 0, err
	}
	survey := links.Survey{Before: before}
	if survey.Text, err = text.Line("q", typed, destination.MaxBytes); err != nil {
		return nil, 0, err
	}
	if strings.EqualFold(survey.Text, "anonymous") {
		survey.Text, survey.Creator = "", new(int64)
	} else if user, err := s.accounts.ByEmail(ctx, actor, survey.Text); err == nil {
		survey.Text, survey.Creator = "", &user.ID
	} else if !fault.Is(err, fault.NotFound) {
		return nil, 0, err
	}
	page, next, err := s.links.Survey(ctx, actor, survey)
	if err == nil {
		found, err = s.withOwners(ctx, actor, page)
	}
	return found, next, err
}

// Trend is a site that has got links in the last day.
type Trend struct {
	Site          string
	Links, Clicks int64
	WeekBefore    int64
	New           bool // it had none before
}

// Trends returns the new sites, and those with at least five links and three
// times their daily rate of the week before. The busiest come first.
func (s *Service) Trends(ctx context.Context, actor access.Actor) (trends []Trend, err error) {
	counts, err := s.links.HostCounts(ctx, actor)
	bySite := map[string]links.HostCount{}
	for _, c := range counts {
		site := destination.Site(c.Host)
		sum := bySite[site]
		bySite[site] = links.HostCount{Day: sum.Day + c.Day, Week: sum.Week + c.Week, All: sum.All + c.All, Clicks: sum.Clicks + c.Clicks}
	}
	for site, c := range bySite {
		if c.Day == c.All || (c.Day >= 5 && 7*c.Day >= 3*c.Week) {
			trends = append(trends, Trend{Site: site, Links: c.Day, Clicks: c.Clicks, WeekBefore: c.Week, New: c.Day == c.All})
		}
	}
	slices.SortFunc(trends, func(a, b Trend) int {
		return cmp.Or(cmp.Compare(b.Links, a.Links), cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Site, b.Site))
	})
	return trends[:min(len(trends), maxTrends)], err
}
