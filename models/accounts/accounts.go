// Package accounts holds users and the ways they prove who they are.
//
// Emails are stored lower-cased. Passwords, session tokens and API keys are
// stored only as hashes. The package alone writes users, sessions and api_keys.
package accounts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/internal/ratelimit"
	"shorthop/models/access"
	"shorthop/models/audit"
	"shorthop/models/blocklist"
	"shorthop/models/captcha"
	"shorthop/models/fault"
	"shorthop/models/password"
)

const signUpsPerHour = 10

// User is an account.
type User struct {
	ID           int64
	Email        string
	PasswordHash string
	Admin        bool
	TimeZone     string // an IANA name; empty until chosen, which reads as UTC
	WorkspaceID  int64
	CreatedAt    time.Time
}

// Service runs the operations on accounts.
type Service struct {
	db       *database.DB
	clock    *clock.Clock
	audit    *audit.Log
	blocks   *blocklist.Service
	captcha  *captcha.Service
	hasher   *password.Hasher
	throttle *password.Throttle
	signUps  *ratelimit.Limiter
}

// New makes the service.
func New(db *database.DB, clock *clock.Clock, audit *audit.Log, blocks *blocklist.Service, captcha *captcha.Service, hasher *password.Hasher) *Service {
	return &Service{
		db: db, clock: clock, audit: audit, blocks: blocks, captcha: captcha, hasher: hasher,
		throttle: password.NewThrottle(clock), signUps: ratelimit.New(signUpsPerHour, time.Hour, clock),
	}
}

// checkStanding refuses a user whom an admin has suspended, and tells them why.
func (s *Service) checkStanding(userID int64) error {
	block := s.blocks.OnAccount(userID)
	if block == nil {
		return nil
	}
	message := "An admin has suspended this account."
	if block.Reason != "" {
		message += " Reason: " + block.Reason
	}
	return fault.New(fault.Forbidden, "account_suspended", message)
}

// ByEmail returns an account to an admin.
func (s *Service) ByEmail(ctx context.Context, actor access.Actor, email string) (User, error) {
	if err := actor.RequireAdmin(); err != nil {
		return User{}, err
	}
	return existingUser(s.db.Read(ctx), email)
}

// ByID returns to an admin those of the accounts that exist.
func (s *Service) ByID(ctx context.Context, actor access.Actor, ids []int64) (map[int64]User, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var found []User
	err := s.db.Read(ctx).Select("id, email, admin, created_at").Where("id IN ?", database.Numbers(ids)).Find(&found).Error
	users := map[int64]User{}
	for _, user := range found {
		users[user.ID] = user
	}
	return users, err
}

// ActAs lets an admin or the operator work with a user's rights.
func (s *Service) ActAs(ctx context.Context, actor access.Actor, email string) (access.Actor, error) {
	if err := actor.RequireAdmin(); err != nil {
		return access.Actor{}, err
	}
	user, err := existingUser(s.db.Read(ctx), email)
	if err != nil {
		return access.Actor{}, err
	}
	member, _, err := findActor(s.db.Read(ctx).Table("users").Where("users.id = ?", user.ID), "users.workspace_id", "''")
	return member, err
}

// userByEmail returns the zero User when there is none.
func userByEmail(tx *gorm.DB, email string) (User, error) {
	var user User
	err := tx.Where("email = ?", normalEmail(email)).Limit(1).Find(&user).Error
	return user, err
}

func existingUser(tx *gorm.DB, email string) (User, error) {
	user, err := userByEmail(tx, email)
	if err == nil && user.ID == 0 {
		err = fault.New(fault.NotFound, "not_found", "No account has the email "+normalEmail(email)+".")
	}
	return user, err
}

func userByID(tx *gorm.DB, id int64) (User, error) {
	var user User
	err := tx.Where("id = ?", id).Take(&user).Error
	return user, err
}

// findActor completes a query that picks one row of users, in the workspace
// that a column names. It also returns the column extra. With no row, the actor
// is a stranger. Every request starts here, so it is one query.
func findActor(query *gorm.DB, workspace, extra string) (access.Actor, string, error) {
	var row struct {
		UserID, WorkspaceID    int64
		Email, TimeZone, Extra string
		Role                   access.Role
		Admin, Sample          bool
	}
	err := query.Joins("JOIN members ON members.user_id = users.id AND members.workspace_id = " + workspace).
		Joins("JOIN workspaces ON workspaces.id = members.workspace_id").
		Select("members.user_id, members.workspace_id, members.role, users.email, users.admin, users.time_zone, workspaces.sample, " + extra + " AS extra").
		Scan(&row).Error
	if err != nil || row.UserID == 0 {
		return access.Actor{}, "", err
	}
	zone, err := time.LoadLocation(row.TimeZone)
	if err != nil {
		zone = time.UTC // a zone dropped from the tz database must not lock its user out
	}
	return access.Actor{UserID: row.UserID, Email: row.Email, Admin: row.Admin, WorkspaceID: row.WorkspaceID, Role: row.Role, Sample: row.Sample, Zone: zone}, row.Extra, nil
}

// hashToken needs no salt or stretching: tokens are long and random.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Colleagues lists the members of the actor's workspace.
func (s *Service) Colleagues(ctx context.Context, actor access.Actor) ([]User, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	var users []User
	err := s.db.Read(ctx).Select("users.id, users.email").Joins("JOIN members ON members.user_id = users.id").
		Where("members.workspace_id = ?", actor.WorkspaceID).Order("users.email").Find(&users).Error
	return users, err
}
