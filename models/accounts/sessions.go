package accounts

import (
	"context"
	"crypto/rand"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 30 * 24 * time.Hour

type session struct {
	TokenHash string
	UserID    int64
	Data      string
	CreatedAt time.Time
	ExpiresAt time.Time
}

// StartSession signs in a user whose password was just checked or set, and
// returns the token for their cookie. It refuses when the password has changed
// since, or a sign-in could outlive the reset that was meant to end it.
func (s *Service) StartSession(ctx context.Context, user User) (string, error) {
	token, now := rand.Text(), s.clock.Now()
	return token, s.db.Write(ctx, func(tx *gorm.DB) error {
		if stored, err := userByID(database.Locked(tx), user.ID); err != nil {
			return err
		} else if stored.PasswordHash != user.PasswordHash {
			return fault.New(fault.Unauthenticated, "unauthenticated", "The password has changed. Sign in again.")
		}
		return tx.Create(&session{TokenHash: hashToken(token), UserID: user.ID, CreatedAt: now, ExpiresAt: now.Add(SessionLifetime)}).Error
	})
}

// Session returns who holds token and the data saved with it. An unknown or
// expired token gives a stranger.
func (s *Service) Session(ctx context.Context, token string) (actor access.Actor, data string, err error) {
	query := s.db.Read(ctx).Table("sessions").Joins("JOIN users ON users.id = sessions.user_id").
		Where("sessions.token_hash = ? AND sessions.expires_at > ?", hashToken(token), s.clock.Now())
	if actor, data, err = findActor(query, "users.workspace_id", "sessions.data"); s.checkStanding(actor.UserID) != nil {
		return access.Actor{}, "", err // signing in again tells them why
	}
	return actor, data, err
}

// SaveSessionData never creates a row, so it cannot revive a revoked session.
func (s *Service) SaveSessionData(ctx context.Context, token, data string) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Model(&session{}).Where("token_hash = ?", hashToken(token)).Update("data", data).Error
	})
}

// EndSession revokes one token.
func (s *Service) EndSession(ctx context.Context, token string) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Where("token_hash = ?", hashToken(token)).Delete(&session{}).Error
	})
}

// EndSessions signs the actor out on every device.
func (s *Service) EndSessions(ctx context.Context, actor access.Actor) error {
	if err := actor.RequireMember(); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error { return endSessions(tx, actor.UserID) })
}

func endSessions(tx *gorm.DB, userID int64) error {
	return tx.Where("user_id = ?", userID).Delete(&session{}).Error
}

// PruneSessions removes the expired ones.
func (s *Service) PruneSessions(ctx context.Context) (int64, error) {
	return s.db.DeleteAll(ctx, "sessions", "token_hash", "expires_at <= ?", s.clock.Now())
}
