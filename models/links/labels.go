package links

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/text"
)

// LabelKind is a way to group links. link_labels indexes links by both.
type LabelKind string

// The kinds of label.
const (
	Tag      LabelKind = "tag"
	Campaign LabelKind = "campaign"
)

const (
	maxTags   = 20
	maxTag    = 50
	maxLabels = 500 // that Labels lists
)

// NormalTag lower-cases a tag, so that Spring and spring are one.
func NormalTag(tag string) string { return strings.ToLower(strings.Join(strings.Fields(tag), " ")) }

// checkTags also splits at commas, which is how people type several.
func checkTags(typed []string) ([]string, error) {
	var tags []string
	for tag := range strings.SplitSeq(strings.Join(typed, ","), ",") {
		tag, err := text.Line("tags", tag, maxTag)
		if err != nil {
			return nil, err
		}
		if tag = NormalTag(tag); tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
		if len(tags) > maxTags {
			return nil, fault.At("tags", "too_many", "A link can have at most %d tags.", maxTags)
		}
	}
	slices.Sort(tags)
	return tags, nil
}

// storeLabels indexes links that have no rows in link_labels. A deleted link gets none.
func storeLabels(tx *gorm.DB, all ...*Link) error {
	var values []any
	for _, link := range all {
		if link.DeletedAt != nil {
			continue
		}
		for _, tag := range link.Tags {
			values = append(values, link.ID, string(Tag), tag, link.WorkspaceID)
		}
		if link.Campaign != "" {
			values = append(values, link.ID, string(Campaign), link.Campaign, link.WorkspaceID)
		}
	}
	return database.Bulk{Table: "link_labels", Columns: []string{"link_id", "kind", "label", "workspace_id"}}.Exec(tx, values)
}

func labelsOf(tx *gorm.DB, actor access.Actor, kind LabelKind) *gorm.DB {
	return tx.Table("link_labels").Where("workspace_id = ? AND kind = ?", actor.WorkspaceID, string(kind))
}

// labelled is a subquery for the ids of the links with a label.
func labelled(tx *gorm.DB, actor access.Actor, kind LabelKind, label string) *gorm.DB {
	return labelsOf(tx, actor, kind).Where("label = ?", label).Select("link_id")
}

// Labelled returns the ids of up to limit links with a tag, a campaign or both.
func (s *Service) Labelled(ctx context.Context, actor access.Actor, tag, campaign string, limit int) (ids []int64, err error) {
	query := labelled(s.DB.Read(ctx), actor, Campaign, campaign)
	if byTag := labelled(s.DB.Read(ctx), actor, Tag, tag); campaign == "" {
		query = byTag
	} else if tag != "" {
		query = query.Where("link_id IN (?)", byTag)
	}
	err = query.Order("link_id").Limit(limit).Scan(&ids).Error
	return ids, err
}

// LabelNames lists the workspace's tags or campaigns by name.
func (s *Service) LabelNames(ctx context.Context, actor access.Actor, kind LabelKind) ([]string, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	var names []string
	err := labelsOf(s.DB.Read(ctx), actor, kind).Distinct("label").Order("label").Limit(maxLabels).Pluck("label", &names).Error
	return names, err
}

// Label is a tag or a campaign, with its figures.
type Label struct {
	Name   string `json:"name"`
	Links  int64  `json:"links"`
	Clicks int64  `json:"totalClicks"`
}

// Labels lists the workspace's tags or campaigns, the one with the newest link first.
func (s *Service) Labels(ctx context.Context, actor access.Actor, kind LabelKind) ([]Label, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	labels := []Label{}
	err := labelsOf(s.DB.Read(ctx), actor, kind).Joins("LEFT JOIN link_totals ON link_totals.link_id = link_labels.link_id").
		Select("label AS name, COUNT(*) AS links, COALESCE(SUM(clicks), 0) AS clicks").
		Group("label").Order("MAX(link_labels.link_id) DESC").Limit(maxLabels).Scan(&labels).Error
	return labels, err
}
