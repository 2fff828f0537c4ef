package bulk

import (
	"context"
	"slices"
	"strings"

	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/links/prefix"
)

// Preview is what a replacement would do.
type Preview struct {
	Find, Replace string // tidied
	Selected             // the links that match, the refused ones too
	Destinations  int64  // that would change
	Refused       int64
	// Page is part of the matching links. Those that would be refused come first.
	Page []links.Replacement
	Twin links.Twin
}

// Preview changes nothing. Its Page starts offset links into the list.
func (s *Service) Preview(
	ctx context.Context, actor access.Actor, find, replace string, filter links.Query, offset int,
) (Preview, error) {
	if err := actor.RequireEditor(); err != nil {
		return Preview{}, err
	}
	move, err := prefix.NewMove(find, replace)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Find: move.Find(), Replace: move.Replace()}
	var (
		ids               []int64
		refused, accepted []links.Replacement
	)
	end := offset + PageSize
	err = s.Links.EachReplacement(ctx, actor, move, filter, func(found links.Replacement) {
		ids = append(ids, found.LinkID)
		if found.EndsTest {
			preview.EndedTests.Add(found.ShortURL)
		}
		group := &accepted
		if found.Err != nil {
			preview.Refused++
			group = &refused
		} else {
			preview.Destinations += int64(len(found.Moved))
		}
		if len(*group) < end {
			*group = append(*group, found)
		}
	})
	if err != nil {
		return Preview{}, err
	}
	listed := slices.Concat(refused, accepted)
	preview.Page = listed[min(offset, len(listed)):min(end, len(listed))]
	preview.Count = int64(len(ids))
	preview.Hash = seenHash(ids, preview.Find, preview.Replace)
	preview.Twin, err = s.Links.TwinOf(ctx, actor, move, filter)
	return preview, err
}

// Reason words a link's refusal, and is empty for nil. It says each cause once, however many destinations have it.
func Reason(err error) string {
	var reasons []string
	for _, problem := range fault.All(err) {
		message := problem.Message
		if problem.Kind == fault.NotFound {
			message = "This link is deleted."
		}
		if !slices.Contains(reasons, message) {
			reasons = append(reasons, message)
		}
	}
	return strings.Join(reasons, " ")
}
