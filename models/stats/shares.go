package stats

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/text"
)

const (
	maxShares    = 500
	maxShareName = 100
)

// Share lets anyone who has its token read one report. The token is stored as it
// is, so that its link can be copied again: it opens nothing that the database does not.
type Share struct {
	ID          int64
	WorkspaceID int64
	Token       string
	Name        string
	Query       string // as a URL's
	CreatedAt   time.Time
}

// TableName is for GORM.
func (Share) TableName() string { return "shared_reports" }

// Base is what was shared.
func (s Share) Base() Query {
	values, _ := url.ParseQuery(s.Query) // we encoded it
	return QueryFrom(values)
}

func sharesOf(tx *gorm.DB, actor access.Actor) *gorm.DB {
	return tx.Model(&Share{}).Where("workspace_id = ?", actor.WorkspaceID)
}

// Share makes a report link. Its scope and filters are fixed, and its range is where a reader starts.
func (s *Service) Share(ctx context.Context, actor access.Actor, name string, query Query) (Share, error) {
	if err := actor.RequireEditor(); err != nil {
		return Share{}, err
	}
	name, err := text.Line("name", name, maxShareName)
	if err != nil {
		return Share{}, err
	}
	asked, err := s.check(ctx, actor, query)
	if err != nil {
		return Share{}, err
	}
	asked.Query.Zone = asked.Zone.String()
	share := Share{
		WorkspaceID: actor.WorkspaceID, Token: strings.ToLower(rand.Text()), Name: cmp.Or(name, text.Clip(asked.Title(), maxShareName)),
		Query: asked.Query.Values().Encode(), CreatedAt: s.clock.Now(),
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		var held int64
		if err := sharesOf(tx, actor).Count(&held).Error; err != nil {
			return err
		}
		if held >= maxShares {
			return fault.At("name", "too_many", "A workspace can have at most %d report links. Revoke one first.", maxShares)
		}
		return tx.Create(&share).Error
	})
	return share, err
}

// Title names the scope.
func (a *Selection) Title() string {
	var codes []string
	for _, link := range a.Links {
		codes = append(codes, "/"+link.Code)
	}
	return cmp.Or(strings.Join(codes, ", "), a.Query.Campaign, a.Query.Tag, "All links")
}

// Shares lists the workspace's report links, newest first.
func (s *Service) Shares(ctx context.Context, actor access.Actor) ([]Share, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	var shares []Share
	err := sharesOf(s.db.Read(ctx), actor).Order("id DESC").Find(&shares).Error
	return shares, err
}

// Revoke ends a report link at once.
func (s *Service) Revoke(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.RequireEditor(); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		result := sharesOf(tx, actor).Where("id = ?", id).Delete(&Share{})
		if result.Error == nil && result.RowsAffected == 0 {
			return fault.Missing("report")
		}
		return result.Error
	})
}

// Shared answers the holder of a token. They may choose the range and narrow
// the report, and never widen it or see single clicks.
func (s *Service) Shared(ctx context.Context, token string, wanted Query) (Share, *Report, error) {
	errGone := fault.New(fault.NotFound, "not_found", "This report link is wrong or was revoked. Ask whoever shared it for a new one.")
	var share Share
	if err := s.db.Read(ctx).Where("token = ?", text.Clip(token, 64)).Take(&share).Error; database.IsMissing(err) {
		return share, nil, errGone
	} else if err != nil {
		return share, nil, err
	}
	query := share.Base()
	if query.Links != nil && slices.ContainsFunc(wanted.Links, func(id int64) bool { return !slices.Contains(query.Links, id) }) {
		return share, nil, fault.Missing("link")
	}
	if wanted.Links != nil {
		query.Links = wanted.Links
	}
	if wanted.HasRange() {
		query.Preset, query.From, query.To, query.Grain = wanted.Preset, wanted.From, wanted.To, ""
	}
	maps.Copy(wanted.Filters, query.Filters)
	query.Zone, query.Grain, query.Filters, query.Seen = cmp.Or(wanted.Zone, query.Zone), cmp.Or(wanted.Grain, query.Grain), wanted.Filters, wanted.Seen
	report, err := s.Report(ctx, access.Actor{WorkspaceID: share.WorkspaceID, Role: access.Viewer, Zone: time.UTC}, query)
	if err == nil && slices.ContainsFunc(report.Links, func(link links.Link) bool { return link.Status == links.Deleted }) {
		return share, nil, fault.Missing("link")
	}
	return share, report, err
}
