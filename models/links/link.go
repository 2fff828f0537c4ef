// Package links holds short links and their codes.
//
// A link belongs to one workspace, and is missing to every other. A code is
// never removed when its link goes: it stays as a tombstone, which only the
// same workspace can use again. Every destination passes checkDestination.
// The package alone writes links and codes.
package links

import (
	"strings"
	"time"

	"shorthop/models/blocklist"
	"shorthop/models/codes"
)

// Status is what a visitor would meet.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Paused  Status = "paused"
	Expired Status = "expired"
	Blocked Status = "blocked"
	Deleted Status = "deleted"
)

// Link is a short link.
type Link struct {
	ID           int64 `gorm:"autoIncrement:false"`
	WorkspaceID  int64
	CreatorID    int64
	DomainID     int64
	Code         string
	FormerCodes  string // space-separated; they still lead here
	URL          string
	Host         string
	ReuseHash    int64 // finds a plain link by its destination; 0 once it has options
	Title        string
	SearchText   string // lower-cased here, as SQLite folds only ASCII
	ForwardQuery bool
	Paused       bool
	Purged       bool // the cleanup job has removed the destination
	ExpiresAt    *time.Time
	DeletedAt    *time.Time
	CleanupFrom  *time.Time // when the time to restore began; nil with nothing to clean up
	CreatedAt    time.Time  `gorm:"autoCreateTime:false"`
	UpdatedAt    time.Time  `gorm:"autoUpdateTime:false"`

	// Filled in by describe.
	ShortURL string           `gorm:"-"`
	Status   Status           `gorm:"-"`
	Block    *blocklist.Block `gorm:"-"`
	Clicks   int64            `gorm:"-"`
	// RestorableUntil is when the cleanup job may purge an expired or deleted link.
	RestorableUntil time.Time `gorm:"-"`
}

// Codes lists every code that leads to the link, the present one first.
func (l *Link) Codes() []string { return append([]string{l.Code}, strings.Fields(l.FormerCodes)...) }

func (l *Link) key(code string) codes.Key { return codes.KeyOf(l.DomainID, code) }

func (l *Link) expired(now time.Time) bool {
	return l.Purged || (l.ExpiresAt != nil && !now.Before(*l.ExpiresAt))
}

// touch brings the derived columns up to date before a write.
func (l *Link) touch(now time.Time) {
	l.UpdatedAt = now
	l.SearchText = strings.ToLower(strings.Join(append(l.Codes(), l.Title), "\n"))
	if l.CleanupFrom = l.DeletedAt; l.DeletedAt == nil {
		l.CleanupFrom = l.ExpiresAt
	}
}
