package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/internal/visitor"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/password"
	"shorthop/models/text"
	"shorthop/models/workspaces"
)

const (
	// SessionLifetime is how long a sign-in lasts.
	SessionLifetime = 30 * 24 * time.Hour
	maxDevices      = 100
)

// Session is one signed-in browser. Its hash names it, and opens nothing.
type Session struct {
	TokenHash   string
	UserID      int64
	WorkspaceID int64
	Agent       string
	Address     string // cut to its /24 or /48
	Data        string
	CreatedAt   time.Time
	UsedAt      time.Time
	ExpiresAt   time.Time
}

// Browser is where a sign-in comes from.
type Browser struct {
	Address netip.Addr
	Agent   string
}

// StartSession signs in a user who has just proved who they are, and returns
// the token for their cookie. It refuses when the password has changed since, or
// a sign-in could outlive the reset that was meant to end it.
func (s *Service) StartSession(ctx context.Context, user User, browser Browser) (string, error) {
	token, now := rand.Text(), s.Clock.Now()
	return token, s.DB.Write(ctx, func(tx *gorm.DB) error {
		if stored, err := userByID(database.Locked(tx), user.ID); err != nil {
			return err
		} else if stored.PasswordHash != user.PasswordHash || (stored.TwoStep && !user.passedSecondStep) {
			return fault.New(fault.Unauthenticated, "unauthenticated", "The account's sign-in has changed. Sign in again.")
		}
		return tx.Create(&Session{
			TokenHash: password.HashToken(token), UserID: user.ID, WorkspaceID: user.WorkspaceID, CreatedAt: now, UsedAt: now, ExpiresAt: now.Add(SessionLifetime),
			Agent: text.Clip(browser.Agent, visitor.MaxAgent), Address: visitor.Truncate(browser.Address).String(),
		}).Error
	})
}

func sessionOf(tx *gorm.DB, token string) *gorm.DB {
	return tx.Model(&Session{}).Where("token_hash = ?", password.HashToken(token))
}

// Session returns who holds token and the data saved with it. An unknown or
// expired token gives a stranger.
func (s *Service) Session(ctx context.Context, token string) (access.Actor, string, error) {
	query := sessionOf(s.DB.Read(ctx), token).Joins("JOIN users ON users.id = sessions.user_id").Where("sessions.expires_at > ?", s.Clock.Now())
	actor, row, err := s.findActor(ctx, query, "sessions.workspace_id", ", sessions.data, sessions.used_at")
	if !actor.SignedIn() || s.checkStanding(actor.UserID) != nil {
		return access.Actor{}, "", err // signing in again tells a suspended user why
	}
	s.touch(ctx, row.UsedAt, 10*time.Minute, func(tx *gorm.DB, now time.Time) error { return sessionOf(tx, token).Update("used_at", now).Error })
	return actor, row.Data, nil
}

// SaveSessionData never creates a row, so it cannot revive a revoked session.
func (s *Service) SaveSessionData(ctx context.Context, token, data string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return sessionOf(tx, token).Update("data", data).Error })
}

// Switch moves one of the actor's browsers to another of their workspaces.
func (s *Service) Switch(ctx context.Context, actor access.Actor, token string, workspaceID int64) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if role, err := workspaces.RoleOf(tx, workspaceID, actor.UserID); err != nil {
			return err
		} else if role == "" {
			return fault.Missing("workspace")
		}
		return errors.Join(update(tx, actor.UserID, map[string]any{"workspace_id": workspaceID}), sessionOf(tx, token).Update("workspace_id", workspaceID).Error)
	})
}

// Devices lists the actor's sessions, the one used last first.
func (s *Service) Devices(ctx context.Context, actor access.Actor) (all []Session, err error) {
	err = s.DB.Read(ctx).Omit("data").Where("user_id = ? AND expires_at > ?", actor.UserID, s.Clock.Now()).Order("used_at DESC").Limit(maxDevices).Find(&all).Error
	return all, err
}

// EndDevice signs one of them out.
func (s *Service) EndDevice(ctx context.Context, actor access.Actor, tokenHash string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return database.Changed(tx.Where("user_id = ? AND token_hash = ?", actor.UserID, text.Clip(tokenHash, 64)).Delete(&Session{}), fault.Missing("device"))
	})
}

// EndSession revokes one token.
func (s *Service) EndSession(ctx context.Context, token string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return sessionOf(tx, token).Delete(&Session{}).Error })
}

// EndSessions signs the actor out on every device.
func (s *Service) EndSessions(ctx context.Context, actor access.Actor) error {
	if err := actor.RequireMember(); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return endSessions(tx, actor.UserID) })
}

func endSessions(tx *gorm.DB, userID int64) error {
	return tx.Where("user_id = ?", userID).Delete(&Session{}).Error
}

// PruneSessions removes the expired ones.
func (s *Service) PruneSessions(ctx context.Context) (int64, error) {
	return s.DB.DeleteAll(ctx, "sessions", "token_hash", "expires_at <= ?", s.Clock.Now())
}
