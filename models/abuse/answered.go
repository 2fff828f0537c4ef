package abuse

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/blocklist"
	"shorthop/models/destination"
	"shorthop/models/links"
)

// answered finds the open reports that a decision closes, and the exceptions that keep others open.
func (s *Service) answered(ctx context.Context, actor access.Actor, decision Decision, blocks []blocklist.Block) (ids []int64, exceptions []string, err error) {
	matcher, suspended := blocklist.NewMatcher(s.clock), map[string]bool{}
	for _, block := range blocks {
		if matcher.Add(&block); block.Kind == blocklist.Account {
			suspended[block.Value] = true
		}
	}
	var r Report
	byLink := map[int64][]int64{}
	err = database.Each(open(s.db.Read(ctx)).Select("id, link_id, creator_id, url"), []any{&r.ID, &r.LinkID, &r.CreatorID, &r.URL}, func() error {
		chosen := slices.Contains(decision.LinkIDs, r.LinkID) && decision.Action != Suspend
		if parsed, err := destination.Parse("", r.URL); chosen || suspended[strconv.FormatInt(r.CreatorID, 10)] ||
			(err == nil && matcher.Match(parsed.Host, parsed.Text) != nil) {
			byLink[r.LinkID] = append(byLink[r.LinkID], r.ID)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if decision.Action == BlockDomain || decision.Action == BlockURL {
		found, err := s.links.AnyByID(ctx, actor, slices.AppendSeq(slices.Clone(decision.LinkIDs), maps.Keys(byLink))...)
		if err != nil {
			return nil, nil, err
		}
		for _, link := range found {
			if works, spared := s.survives(link, matcher); works {
				delete(byLink, link.ID)
				exceptions = append(exceptions, spared...)
			}
		}
	}
	return slices.Concat(slices.Collect(maps.Values(byLink))...), slices.Compact(slices.Sorted(slices.Values(exceptions))), nil
}

// survives reports whether a link will work in spite of new blocks, and by which exceptions.
func (s *Service) survives(link *links.Link, blocks *blocklist.Matcher) (works bool, exceptions []string) {
	for _, place := range s.placesOf(link) {
		if blocks.Match(place.Host, place.URL) == nil {
			continue
		}
		exception := s.blocks.ExceptionFor(place.Host, place.URL)
		if exception == nil {
			return false, nil
		}
		exceptions = append(exceptions, exception.Value)
	}
	return link.Status != links.Blocked && link.Status != links.Deleted, exceptions
}
