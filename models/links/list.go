package links

import (
	"context"
	"math"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/text"
)

// Limits of a list.
const (
	DefaultPageSize = 25
	MaxPageSize     = 100
	// SearchWindow is how many links one page of a search or filter looks at,
	// so that its cost does not grow with the workspace.
	SearchWindow = 20_000
)

// Query asks for one page of the workspace's links, newest first.
type Query struct {
	Search string // part of a code, title or destination, or a whole short URL
	Status Status // empty for all but the deleted
	Cursor string
	Limit  int
}

// Page is part of a list.
type Page struct {
	Links []*Link
	// Next is the cursor of the following page, or "" on the last. A search
	// can have one after a short or empty page: its window ended first.
	Next string
}

// List returns one page. A link whose code is exactly the search comes first,
// however old it is.
func (s *Service) List(ctx context.Context, actor access.Actor, query Query) (Page, error) {
	if err := actor.RequireMember(); err != nil {
		return Page{}, err
	}
	before, err := query.check()
	if err != nil {
		return Page{}, err
	}
	var page Page
	older := func() *gorm.DB { return ownedBy(s.DB.Read(ctx), actor).Where("id < ?", before).Order("id DESC") }
	matches := s.withStatus(older(), query.Status)
	if query.Search != "" {
		code := strings.TrimPrefix(withoutScheme(query.Search), withoutScheme(s.Base.Text)+"/")
		exact, err := s.ByCode(ctx, actor, code)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return Page{}, err
		}
		if err == nil && (exact.Status == query.Status || (query.Status == "" && exact.Status != Deleted)) {
			matches = matches.Where("id <> ?", exact.ID)
			if query.Cursor == "" {
				page.Links = []*Link{&exact}
			}
		}
		matches = matches.Where("(search_text LIKE ? ESCAPE '!' OR url LIKE ? ESCAPE '!')",
			database.Contains(strings.ToLower(code)), database.Contains(destination.Escape(query.Search)))
	}
	var floor []int64
	if query.Search != "" || query.Status != "" {
		if err := older().Offset(SearchWindow).Limit(1).Pluck("id", &floor).Error; err != nil {
			return Page{}, err
		}
	}
	if len(floor) > 0 {
		matches = matches.Where("id > ?", floor[0])
		page.Next = strconv.FormatInt(floor[0]+1, 10)
	}

	room := query.Limit - len(page.Links)
	var found []*Link
	if err := matches.Limit(room + 1).Find(&found).Error; err != nil {
		return Page{}, err
	}
	if len(found) > room {
		page.Next = strconv.FormatInt(found[room].ID+1, 10)
		found = found[:room]
	}
	page.Links = append(page.Links, found...)
	return page, s.describeWithClicks(ctx, found...)
}

func withoutScheme(url string) string {
	return strings.TrimPrefix(strings.TrimPrefix(url, "https://"), "http://")
}

// check tidies q, and returns the id below which its page starts.
func (q *Query) check() (before int64, err error) {
	if q.Search, err = text.Line("q", q.Search, destination.MaxBytes); err != nil {
		return 0, err
	}
	if q.Limit == 0 {
		q.Limit = DefaultPageSize
	}
	if q.Limit < 1 || q.Limit > MaxPageSize {
		return 0, fault.At("limit", "invalid_limit", "A page holds 1 to %d links.", MaxPageSize)
	}
	switch q.Status {
	case "", Active, Paused, Expired, Deleted:
	default:
		return 0, fault.At("status", "invalid_status", "The status must be active, paused, expired or deleted.")
	}
	if q.Cursor == "" {
		return math.MaxInt64, nil
	}
	if before, err = strconv.ParseInt(q.Cursor, 10, 64); err != nil || before < 1 {
		return 0, fault.At("cursor", "invalid_cursor", "That cursor did not come from this list. Start again from its first page.")
	}
	return before, nil
}

func (s *Service) withStatus(tx *gorm.DB, status Status) *gorm.DB {
	switch status {
	case Deleted:
		return tx.Where("deleted_at IS NOT NULL")
	case Expired:
		return tx.Where("deleted_at IS NULL AND expires_at <= ?", s.Clock.Now())
	case Active, Paused:
		return tx.Where("deleted_at IS NULL AND paused = ? AND (expires_at IS NULL OR expires_at > ?)", status == Paused, s.Clock.Now())
	default:
		return tx.Where("deleted_at IS NULL")
	}
}
