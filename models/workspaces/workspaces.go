// Package workspaces holds the owners of links, and who belongs to each.
//
// A workspace always has an owner, and an account always a workspace. A deleted
// one has no members, and waits for the jobs that stop and erase it. The package alone
// writes workspaces, members and invitations, and it deletes a leaver's api_keys.
package workspaces

import (
	"context"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/internal/ratelimit"
	"shorthop/models/abuse/blocklist"
	"shorthop/models/access"
	"shorthop/models/audit"
	"shorthop/models/changes"
	"shorthop/models/fault"
	"shorthop/models/mail"
	"shorthop/models/text"
)

const (
	// PageSize is how many workspaces All returns at most.
	PageSize = 100
	maxName  = 100
	maxOwned = 100
)

// Workspace owns links.
type Workspace struct {
	ID        int64
	Name      string
	Sample    bool // its links and clicks were generated
	Deleted   bool
	StoppedAt *time.Time // when a deleted one's links stopped
	CreatedAt time.Time
	// CountScanners is set when its audience works on cloud desktops, which look like mail scanners.
	CountScanners bool
}

// Service runs the operations on workspaces.
type Service struct {
	db      *database.DB
	clock   *clock.Clock
	audit   *audit.Log
	blocks  *blocklist.Service
	feed    *changes.Feed
	mail    *mail.Outbox
	baseURL string
	invites *ratelimit.Limiter
	holders []Holder

	signature func(workspaceID int64) string
}

// Parts is what the operations on workspaces use.
type Parts struct {
	DB      *database.DB
	Clock   *clock.Clock
	Audit   *audit.Log
	Blocks  *blocklist.Service
	Feed    *changes.Feed
	Mail    *mail.Outbox
	Limits  *ratelimit.Shared
	BaseURL string // where invitations lead
	// Holders are the later features whose things end with a member's role.
	Holders []Holder
	// Signature is the brand and domain that a workspace's mails bear, or empty.
	Signature func(workspaceID int64) string
}

// New makes the service.
func New(p Parts) *Service {
	return &Service{
		db: p.DB, clock: p.Clock, audit: p.Audit, feed: p.Feed, mail: p.Mail, baseURL: p.BaseURL, holders: p.Holders,
		invites: p.Limits.Limiter("invitations", invitationsPerHour, time.Hour), signature: p.Signature,
		blocks: p.Blocks,
	}
}

// CreateWithin stores a workspace within tx, with a user as its owner.
func (s *Service) CreateWithin(tx *gorm.DB, workspace *Workspace, userID int64) error {
	workspace.ID, workspace.CreatedAt = 0, s.clock.Now()
	if err := tx.Create(workspace).Error; err != nil {
		return err
	}
	return tx.Create(&Member{WorkspaceID: workspace.ID, UserID: userID, Role: access.Owner}).Error
}

func checkName(name string) (string, error) {
	name, err := text.Line("workspaceName", name, maxName)
	if err == nil && name == "" {
		err = fault.At("workspaceName", "invalid_text", "Give the workspace a name, such as your team's or your client's.")
	}
	return name, err
}

// Create makes another workspace for the actor.
func (s *Service) Create(ctx context.Context, actor access.Actor, name string) (workspace Workspace, err error) {
	if err := actor.RequireMember(); err != nil {
		return workspace, err
	}
	workspace.Name, err = checkName(name)
	if err != nil {
		return workspace, err
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		var owned int64
		if err := tx.Model(&Member{}).Where("user_id = ? AND role = ?", actor.UserID, access.Owner).Count(&owned).Error; err != nil {
			return err
		} else if owned >= maxOwned {
			return fault.At("workspaceName", "too_many", "You can own at most %d workspaces.", maxOwned)
		}
		return s.CreateWithin(tx, &workspace, actor.UserID)
	})
	return workspace, err
}

// Rename names the actor's workspace.
func (s *Service) Rename(ctx context.Context, actor access.Actor, name string) error {
	return s.asOwner(ctx, actor, func(tx *gorm.DB) error {
		name, err := checkName(name)
		if err != nil {
			return err
		}
		return tx.Model(&Workspace{}).Where("id = ?", actor.WorkspaceID).Update("name", name).Error
	})
}

// Lock makes the writes that take it for one workspace take turns, until tx ends.
// It returns the workspace's name, or "" once it is deleted.
func Lock(tx *gorm.DB, id int64) (name string, err error) {
	var workspace Workspace
	err = database.Locked(tx).Select("name", "deleted").Where("id = ?", id).Find(&workspace).Error
	if err != nil || workspace.Deleted {
		return "", err
	}
	return workspace.Name, nil
}

// lockExisting takes the same lock for a change to the members, and refuses a deleted workspace.
func lockExisting(tx *gorm.DB, id int64) (workspace Workspace, err error) {
	err = database.Locked(tx).Where("id = ? AND deleted = ?", id, false).Take(&workspace).Error
	if database.IsMissing(err) {
		err = fault.Missing("workspace")
	}
	return workspace, err
}

// Recheck returns the actor with the role that they have now, which then holds until tx ends.
// What they set up in tx therefore cannot slip past their removal.
func Recheck(tx *gorm.DB, actor access.Actor) (access.Actor, error) {
	if _, err := lockExisting(tx, actor.WorkspaceID); err != nil {
		return actor, err
	}
	role, err := RoleOf(tx, actor.WorkspaceID, actor.UserID)
	actor.Role = role
	return actor, err
}

var errNoLongerOwner = fault.New(fault.Forbidden, "forbidden", "You are no longer an owner of this workspace.")

// asOwner checks the role again under the lock: two owners may be demoting each other.
func (s *Service) asOwner(ctx context.Context, actor access.Actor, write func(tx *gorm.DB) error) error {
	if err := actor.RequireOwner(); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := requireStillOwner(tx, actor); err != nil {
			return err
		}
		return write(tx)
	})
}

func requireStillOwner(tx *gorm.DB, actor access.Actor) error {
	present, err := Recheck(tx, actor)
	if err == nil && present.Role != access.Owner {
		return errNoLongerOwner
	}
	return err
}

// Summary is a workspace with what it holds.
type Summary struct {
	Workspace
	Role                            access.Role // of the user who was asked about
	Members, Owners, Links, Domains int64
	Owner                           string // one owner's email
}

func summaries(query *gorm.DB, columns string) (all []Summary, err error) {
	const of = " WHERE workspace_id = workspaces.id"
	err = query.Table("workspaces").Where("deleted = ?", false).Select("workspaces.*, " + columns +
		"(SELECT COUNT(*) FROM members" + of + ") AS members, (SELECT COUNT(*) FROM members" + of + " AND role = 'owner') AS owners, " +
		"(SELECT COUNT(*) FROM links" + of + ") AS links, (SELECT COUNT(*) FROM domains" + of + " AND NOT removed) AS domains, " +
		"(SELECT MIN(email) FROM users WHERE id IN (SELECT user_id FROM members" + of + " AND role = 'owner')) AS owner").Scan(&all).Error
	return all, err
}

// Of sums up a user's workspaces, by name. Callers authorise.
func Of(tx *gorm.DB, userID int64) ([]Summary, error) {
	theirs := tx.Joins("JOIN members AS m ON m.workspace_id = workspaces.id AND m.user_id = ?", userID)
	all, err := summaries(theirs.Order("workspaces.id"), "m.role, ")
	text.SortByName(all, func(summary Summary) string { return summary.Name })
	return all, err
}

// Membership is a workspace that a user belongs to.
type Membership struct {
	ID     int64 // the workspace's
	Name   string
	Sample bool
	Role   access.Role
}

// Mine lists the actor's workspaces, by name.
func (s *Service) Mine(ctx context.Context, actor access.Actor) ([]Membership, error) {
	return byName(s.db.Read(ctx), actor)
}

// Editable is Mine for the workspaces in which the actor can make links.
func (s *Service) Editable(ctx context.Context, actor access.Actor) ([]Membership, error) {
	return byName(s.db.Read(ctx).Where("members.role IN ?", []access.Role{access.Editor, access.Owner}), actor)
}

// byName lists those of the actor's workspaces that query finds.
func byName(query *gorm.DB, actor access.Actor) (all []Membership, err error) {
	err = query.Table("workspaces").Select("workspaces.id, workspaces.name, workspaces.sample, members.role").
		Joins("JOIN members ON members.workspace_id = workspaces.id AND members.user_id = ?", actor.UserID).
		Order("workspaces.id").
		Scan(&all).Error
	text.SortByName(all, func(membership Membership) string { return membership.Name })
	return all, err
}

// Summary is that of the actor's workspace, or for an admin of any.
func (s *Service) Summary(ctx context.Context, actor access.Actor, id int64) (Summary, error) {
	if err := actor.RequireAdmin(); err != nil && (id != actor.WorkspaceID || actor.Role == "") {
		return Summary{}, err
	}
	found, err := summaries(s.db.Read(ctx).Where("workspaces.id = ?", id), "")
	if err == nil && len(found) == 0 {
		return Summary{}, fault.Missing("workspace")
	} else if err != nil {
		return Summary{}, err
	}
	return found[0], nil
}

// All returns to an admin the newest workspaces whose name holds search, or those older than the id before.
func (s *Service) All(ctx context.Context, actor access.Actor, search string, before int64) ([]Summary, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	return summaries(database.Newest(s.db.Read(ctx), before, PageSize).Where("?", database.Holds(s.db.Read(ctx), search, "name")), "")
}

// Names returns to an admin the names of workspaces, by id.
func (s *Service) Names(ctx context.Context, actor access.Actor, ids []int64) (map[int64]string, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var w Workspace
	names := map[int64]string{}
	return names, database.Each(s.db.Read(ctx).Model(&w).Select("id, name").Where("id IN ?", database.Numbers(ids)), []any{&w.ID, &w.Name}, func() error {
		names[w.ID] = w.Name
		return nil
	})
}
