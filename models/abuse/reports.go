package abuse

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/text"
)

const (
	// PageSize is how many groups or reports one call returns at most.
	PageSize   = 100
	maxDetails = 1000
	keptFor    = 180 * 24 * time.Hour
)

// Categories maps what a link can be reported for to the words that people read.
var Categories = map[string]string{
	"phishing": "Phishing or a scam", "malware": "Malware", "spam": "Spam", "illegal": "Illegal content", "other": "Something else",
}

// Report is a visitor's word against a link. Nothing says who they were.
type Report struct {
	ID        int64
	LinkID    int64
	CreatorID int64
	Site      string // of its destination then, by which reports are grouped
	URL       string
	Category  string
	Details   string
	Decision  string // empty while it is open
	Outcome   Action
	CreatedAt time.Time
}

// TableName is for GORM.
func (Report) TableName() string { return "abuse_reports" }

// Complaint is what the form sends.
type Complaint struct {
	Link, Category, Details, Captcha string
}

// Report files a complaint by anyone.
func (s *Service) Report(ctx context.Context, actor access.Actor, complaint Complaint) error {
	details, err := text.Lines("details", complaint.Details, maxDetails)
	if Categories[complaint.Category] == "" {
		err = errors.Join(err, fault.At("category", "invalid_category", "Choose what is wrong with the link."))
	}
	if err != nil {
		return err
	}
	if err := s.admit(ctx, actor, complaint.Captcha, s.reportings, "reports"); err != nil {
		return err
	}
	link, err := s.links.AnyByAddress(ctx, access.Automatic(), strings.TrimSpace(complaint.Link))
	// A paused link must not give itself away, and an expired one may still lead to its fallback.
	if fault.Is(err, fault.NotFound) || (err == nil && (link.Status == links.Paused || link.Status == links.Scheduled || link.Status == links.Deleted)) {
		return fault.At("link", "unknown_link", "No working link on this site has that address.")
	} else if err != nil {
		return err
	}
	main := s.placesOf(link)[0]
	report := Report{
		LinkID: link.ID, CreatorID: link.CreatorID, Site: destination.Site(main.Host), URL: main.URL,
		Category: complaint.Category, Details: details, CreatedAt: s.clock.Now(),
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Create(&report).Error })
}

func open(tx *gorm.DB) *gorm.DB { return tx.Model(&Report{}).Where("decision = ''") }

// Group is the open reports on one destination.
type Group struct {
	Reports, Links int64
	Latest         Report
	Stopped        bool // its latest link is blocked already
}

// Queue returns the groups with the most reports.
func (s *Service) Queue(ctx context.Context, actor access.Actor) ([]Group, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var counted []struct{ LatestID, Reports, Links int64 }
	err := open(s.db.Read(ctx)).Select("MAX(id) AS latest_id, COUNT(*) AS reports, COUNT(DISTINCT link_id) AS links").
		Group("site").Order("reports DESC, latest_id DESC").Limit(PageSize).Scan(&counted).Error
	groups, byLink := make([]Group, len(counted)), map[int64]*Group{}
	for i := 0; i < len(groups) && err == nil; i++ {
		groups[i] = Group{Reports: counted[i].Reports, Links: counted[i].Links}
		err = s.db.Read(ctx).Where("id = ?", counted[i].LatestID).Take(&groups[i].Latest).Error
		byLink[groups[i].Latest.LinkID] = &groups[i]
	}
	if err != nil {
		return nil, err
	}
	found, err := s.links.AnyByID(ctx, actor, slices.Collect(maps.Keys(byLink))...)
	for _, link := range found {
		byLink[link.ID].Stopped = link.Block != nil
	}
	return groups, err
}

// Closed returns the newest reports that were decided, or those older than the id before.
func (s *Service) Closed(ctx context.Context, actor access.Actor, before int64) ([]Report, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var reports []Report
	err := database.Newest(s.db.Read(ctx), before, PageSize).Where("decision <> ''").Find(&reports).Error
	return reports, err
}

// Prune removes old reports that were decided, and those whose link is gone.
func (s *Service) Prune(ctx context.Context) (int64, error) {
	return s.db.DeleteAll(ctx, "abuse_reports", "id",
		"((decision <> '' AND created_at < ?) OR (decision = '' AND NOT EXISTS (SELECT 1 FROM links WHERE links.id = abuse_reports.link_id)))", s.clock.Now().Add(-keptFor))
}
