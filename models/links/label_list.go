package links

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/text"
)

const (
	// MaxLabelPage is how many tags or campaigns one page can hold.
	MaxLabelPage = 500
	// MaxOffered is how many tags or campaigns a picker lists. With more, it searches.
	MaxOffered = 100
)

// Label is a tag or a campaign, with its figures.
type Label struct {
	Name         string `json:"name"`
	Links        int64  `json:"links" doc:"Those that are not deleted."`
	DeletedLinks int64  `json:"deletedLinks" doc:"Those that are deleted and not yet erased."`
	Clicks       int64  `json:"totalClicks" doc:"Of both."`
}

// LabelQuery asks for one page of the workspace's tags or campaigns.
type LabelQuery struct {
	Kind   LabelKind
	Search string // part of a name, in any letter case
	Cursor string
	Limit  int // 0 is MaxLabelPage
}

// LabelPage is part of a list of tags or campaigns.
type LabelPage struct {
	Labels []Label
	Total  int64  // on all pages
	Next   string // the cursor of the following page, or "" on the last
}

// labelCursor is a label's place in the list. Tags can share their newest link, so the name breaks ties.
type labelCursor struct {
	newestLink int64
	name       string
}

func (c labelCursor) String() string {
	return fmt.Sprintf("%d.%s", c.newestLink, base64.RawURLEncoding.EncodeToString([]byte(c.name)))
}

func (c labelCursor) before(other labelCursor) bool {
	if c.newestLink != other.newestLink {
		return c.newestLink > other.newestLink
	}
	return c.name < other.name
}

func parseLabelCursor(cursor string) (labelCursor, error) {
	if cursor == "" {
		return labelCursor{newestLink: math.MaxInt64}, nil
	}
	id, encodedName, _ := strings.Cut(cursor, ".")
	newestLink, idErr := strconv.ParseInt(id, 10, 64)
	name, nameErr := base64.RawURLEncoding.DecodeString(encodedName)
	if idErr != nil || nameErr != nil || len(name) == 0 {
		return labelCursor{}, errCursor()
	}
	return labelCursor{newestLink, string(name)}, nil
}

// check tidies q, and returns the place after which its page starts.
func (q *LabelQuery) check() (labelCursor, error) {
	var c checker
	c.line(&q.Search, &q.Search, "q", MaxCampaign)
	q.Search = NameKey(q.Search)
	if q.Limit == 0 {
		q.Limit = MaxLabelPage
	}
	if q.Limit < 1 || q.Limit > MaxLabelPage {
		c = append(c, fault.At("limit", "invalid_limit", "A page holds 1 to %d %ss.", MaxLabelPage, q.Kind))
	}
	after, err := parseLabelCursor(q.Cursor)
	return after, errors.Join(append(c, err)...)
}

// labelFigures is a query for each label's name, links, deleted links, clicks and newest link.
func labelFigures(tx *gorm.DB, workspaceID int64, kind LabelKind) *gorm.DB {
	return labelsOf(tx, workspaceID, kind).
		Joins("JOIN links ON links.id = link_labels.link_id").
		Joins("LEFT JOIN link_totals ON link_totals.link_id = link_labels.link_id").
		Select("label, COUNT(*) - COUNT(deleted_at), COUNT(deleted_at), COALESCE(SUM(clicks), 0), " +
			"MAX(CASE WHEN deleted_at IS NULL THEN links.id ELSE 0 END) AS newest_link").
		Group("label").
		Order("newest_link DESC, label")
}

// Labels lists the tags or campaigns that have a link that is not deleted, the one with the newest link first.
//
// The database must group all of the workspace's labels to order them. So one pass over its answer
// gives the total and the page, and searches in every script, which SQLite's LIKE does not.
func (s *Service) Labels(ctx context.Context, actor access.Actor, query LabelQuery) (LabelPage, error) {
	if err := actor.RequireMember(); err != nil {
		return LabelPage{}, err
	}
	last, err := query.check()
	if err != nil {
		return LabelPage{}, err
	}
	grouped := labelFigures(s.db.Read(ctx), actor.WorkspaceID, query.Kind)

	var (
		page       LabelPage
		label      Label
		newestLink int64
	)
	fields := []any{&label.Name, &label.Links, &label.DeletedLinks, &label.Clicks, &newestLink}
	err = database.Each(grouped, fields, func() error {
		if label.Links == 0 || !strings.Contains(NameKey(label.Name), query.Search) {
			return nil
		}
		page.Total++
		place := labelCursor{newestLink, label.Name}
		if !last.before(place) {
			return nil
		}
		if len(page.Labels) == query.Limit {
			page.Next = last.String()
			return nil
		}
		page.Labels = append(page.Labels, label)
		last = place
		return nil
	})
	if err != nil {
		return LabelPage{}, fmt.Errorf("list %ss: %w", query.Kind, err)
	}
	return page, nil
}

// LabelNames lists the names that a picker offers, deleted links' too.
// More than MaxOffered means that there may be others, which SearchLabels finds.
func (s *Service) LabelNames(ctx context.Context, actor access.Actor, kind LabelKind) ([]string, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	var names []string
	err := labelNames(s.db.Read(ctx), actor.WorkspaceID, kind).Limit(MaxOffered + 1).Scan(&names).Error
	if err != nil {
		return nil, fmt.Errorf("list the names of %ss: %w", kind, err)
	}
	slices.SortStableFunc(names, text.Alphabetical())
	return names, nil
}

// SearchLabels returns up to MaxOffered names that hold typed, in any letter case.
func (s *Service) SearchLabels(ctx context.Context, actor access.Actor, kind LabelKind, typed string) ([]string, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	typed = NameKey(typed)
	var names []string
	err := eachName(labelNames(s.db.Read(ctx), actor.WorkspaceID, kind), func(name string) {
		if len(names) < MaxOffered && strings.Contains(NameKey(name), typed) {
			names = append(names, name)
		}
	})
	slices.SortStableFunc(names, text.Alphabetical())
	return names, err
}
