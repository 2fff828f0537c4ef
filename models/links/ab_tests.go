package links

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/changes"
)

// TestKeeper keeps the A/B tests of links.
type TestKeeper interface {
	Eraser
	// LinkChanged runs in the transaction that alters a link, before the history has that change.
	LinkChanged(tx *gorm.DB, actor access.Actor, before, after *Link) error
	// KeepResults runs before the clicks of expired links are erased.
	KeepResults(ctx context.Context, linkIDs []int64) error
}

// EndsTest reports whether an edit ends a running A/B test. If the link keeps variants, the next one starts from zero.
func EndsTest(before, after *Link) bool {
	was, is := before.Options, after.Options
	if was.Variants == nil {
		return false
	}
	return !slices.Equal(was.Variants, is.Variants) || was.TrackConversions != is.TrackConversions
}

func (r Result) endsTest() bool { return r.after != nil && EndsTest(r.before, r.after) }

// EndedTests is the running A/B tests that a change would end or restart.
type EndedTests struct {
	Count     int64
	ShortURLs []string // of the first few
}

// Add counts the test of one link.
func (e *EndedTests) Add(shortURL string) {
	const maxNamed = 10
	e.Count++
	if len(e.ShortURLs) < maxNamed {
		e.ShortURLs = append(e.ShortURLs, shortURL)
	}
}

// TestsEndedBy finds the tests that an action would end on these links.
// A replacement's are found by EachReplacement.
func (s *Service) TestsEndedBy(ctx context.Context, actor access.Actor, action Action, ids []int64) (EndedTests, error) {
	var ended EndedTests
	if action != Track && action != Untrack {
		return ended, nil
	}
	alter, err := s.alterationOf(ctx, actor, Operation{Action: action}, ids)
	if err != nil {
		return ended, err
	}
	for some := range slices.Chunk(ids, database.BatchSize) {
		query := s.db.Read(ctx).Where("options LIKE ?", database.Contains(`"variants":`))
		tested, err := loadByID(query, actor, some)
		if err != nil {
			return ended, err
		}
		results, err := alterCopies(s.db.Read(ctx), &changes.Set{}, slices.Sorted(maps.Keys(tested)), tested, alter)
		if err != nil {
			return ended, err
		}
		for _, result := range results {
			if result.endsTest() {
				ended.Add(s.ShortURL(result.before.DomainID, result.before.Code))
			}
		}
	}
	return ended, nil
}

// UnchangedSince is the time from which a link is known to have had its present values in these fields.
func UnchangedSince(tx *gorm.DB, link *Link, fields ...string) (time.Time, error) {
	var history []Revision
	if err := tx.Omit("previous").Where("link_id = ?", link.ID).Order("revision DESC").Find(&history).Error; err != nil {
		return time.Time{}, fmt.Errorf("reading the link's history: %w", err)
	}
	isOfFields := func(change Change) bool { return slices.Contains(fields, change.Field) }
	for i, revision := range history {
		earlierAreForgotten := i == len(history)-1 && revision.Revision > 1
		if earlierAreForgotten || slices.ContainsFunc(revision.Changes, isOfFields) {
			return revision.CreatedAt, nil
		}
	}
	return link.CreatedAt, nil
}

// endTestOfExpired ends the A/B test of an expired link, whose variants the cleanup is about to remove.
func (s *Service) endTestOfExpired(tx *gorm.DB, id int64) error {
	link, err := take(tx, id)
	if err != nil {
		return err
	}
	purged := link
	purged.Purged = true
	purged.URL = ""
	purged.Options.Variants = nil
	return s.tests.LinkChanged(tx, access.Automatic(), &link, &purged)
}
