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
	"shorthop/models/fault"
	"shorthop/models/password"
	"shorthop/models/workspaces"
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
	hasher   *password.Hasher
	throttle *password.Throttle
	signUps  *ratelimit.Limiter
}

// New makes the service.
func New(db *database.DB, clock *clock.Clock, audit *audit.Log, hasher *password.Hasher) *Service {
	return &Service{db: db, clock: clock, audit: audit, hasher: hasher, throttle: password.NewThrottle(clock), signUps: ratelimit.New(signUpsPerHour, time.Hour, clock)}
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
	return actorIn(s.db.Read(ctx), user, user.WorkspaceID)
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

func actorIn(tx *gorm.DB, user User, workspaceID int64) (access.Actor, error) {
	membership, err := workspaces.MembershipOf(tx, workspaceID, user.ID)
	if err != nil {
		return access.Actor{}, err
	}
	zone, err := time.LoadLocation(user.TimeZone)
	if err != nil {
		zone = time.UTC // a zone dropped from the tz database must not lock its user out
	}
	return access.Actor{UserID: user.ID, Email: user.Email, Admin: user.Admin, WorkspaceID: workspaceID, Role: membership.Role, Sample: membership.Sample, Zone: zone}, nil
}

// hashToken needs no salt or stretching: tokens are long and random.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
