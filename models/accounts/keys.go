package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"gorm.io/gorm"

	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/text"
)

const (
	keyPrefix  = "shk_" // lets secret scanners and people recognise a key
	maxKeyName = 100
	maxKeys    = 100
)

// APIKey lets a program act as its user.
type APIKey struct {
	ID          int64
	TokenHash   string
	Hint        string // the key's first characters
	Name        string
	UserID      int64
	WorkspaceID int64
	CreatedAt   time.Time
}

func keysOf(tx *gorm.DB, actor access.Actor) *gorm.DB {
	return tx.Model(&APIKey{}).Where("user_id = ?", actor.UserID)
}

// AddKey makes a key and returns it. It cannot be read again.
func (s *Service) AddKey(ctx context.Context, actor access.Actor, name string) (string, error) {
	if err := actor.RequireMember(); err != nil {
		return "", err
	}
	name, err := text.Line("name", name, maxKeyName)
	if err != nil {
		return "", err
	}
	token := keyPrefix + strings.ToLower(rand.Text())
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		var held int64
		if err := keysOf(tx, actor).Count(&held).Error; err != nil {
			return err
		}
		if held >= maxKeys {
			return fault.At("name", "too_many_keys", "You have %d keys, which is the limit. Revoke one first.", maxKeys)
		}
		return tx.Create(&APIKey{
			TokenHash: hashToken(token), Hint: token[:len(keyPrefix)+4], Name: cmp.Or(name, "Unnamed key"),
			UserID: actor.UserID, WorkspaceID: actor.WorkspaceID, CreatedAt: s.clock.Now(),
		}).Error
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// Keys lists the actor's keys, newest first.
func (s *Service) Keys(ctx context.Context, actor access.Actor) ([]APIKey, error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	var keys []APIKey
	err := keysOf(s.db.Read(ctx), actor).Order("id DESC").Find(&keys).Error
	return keys, err
}

// RevokeKey ends one of the actor's keys at once.
func (s *Service) RevokeKey(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.RequireMember(); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		result := keysOf(tx, actor).Where("id = ?", id).Delete(&APIKey{})
		if result.Error == nil && result.RowsAffected == 0 {
			return fault.Missing("key")
		}
		return result.Error
	})
}

// ActorForKey returns who an API key acts as.
func (s *Service) ActorForKey(ctx context.Context, token string) (access.Actor, error) {
	query := s.db.Read(ctx).Table("api_keys").Joins("JOIN users ON users.id = api_keys.user_id").Where("api_keys.token_hash = ?", hashToken(token))
	actor, _, err := findActor(query, "api_keys.workspace_id", "''")
	if err == nil && !actor.SignedIn() {
		err = fault.New(fault.Unauthenticated, "unauthenticated", "Send a valid API key as “Authorization: Bearer KEY”.")
	}
	return actor, cmp.Or(err, s.checkStanding(actor.UserID))
}
