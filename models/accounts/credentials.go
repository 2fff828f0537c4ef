package accounts

import (
	"context"
	"net/netip"

	"gorm.io/gorm"

	"shorthop/internal/visitor"
	"shorthop/models/access"
	"shorthop/models/fault"
)

// Credentials are what the sign-in form sends.
type Credentials struct {
	Email    string
	Password string
	TimeZone string // the browser's guess, taken when the user has chosen none
}

// SignIn finds the user that input belongs to. Its answer, its timing and its
// throttle are the same whether or not the email has an account.
func (s *Service) SignIn(ctx context.Context, client netip.Addr, input Credentials) (User, error) {
	if err := s.blocks.CheckClient(client); err != nil {
		return User{}, err
	}
	user, err := userByEmail(s.db.Read(ctx), input.Email)
	if err != nil {
		return User{}, err
	}
	right, err := s.guess(ctx, client, normalEmail(input.Email), input.Password, user.PasswordHash)
	if err != nil {
		return User{}, err
	}
	if !right {
		return User{}, fault.At("", "wrong_credentials", "That email and password do not match.")
	}
	if err := s.checkStanding(user.ID); err != nil {
		return User{}, err
	}
	if zone := knownZone(input.TimeZone); user.TimeZone == "" && zone != "" {
		return user, s.storeZone(ctx, user.ID, zone)
	}
	return user, nil
}

func (s *Service) guess(ctx context.Context, client netip.Addr, email, password, hash string) (bool, error) {
	right, err := s.throttle.Try(visitor.ClientKey(client), email, func() (bool, error) { return s.hasher.Matches(ctx, password, hash) })
	if !right && (err == nil || fault.Is(err, fault.Limited)) {
		s.blocks.FailedSignIn(ctx, client)
	}
	return right, err
}

// ChangePassword sets the actor's password and ends all their sessions. It returns the user, to start a new one.
func (s *Service) ChangePassword(ctx context.Context, actor access.Actor, current, next string) (User, error) {
	if err := actor.RequireMember(); err != nil {
		return User{}, err
	}
	user, err := userByID(s.db.Read(ctx), actor.UserID)
	if err != nil {
		return User{}, err
	}
	right, err := s.guess(ctx, actor.Client, user.Email, current, user.PasswordHash)
	if err != nil {
		return User{}, err
	}
	if !right {
		return User{}, fault.At("currentPassword", "wrong_credentials", "That is not your current password.")
	}
	err = s.setPassword(ctx, &user, next, func(*gorm.DB) error { return nil })
	return user, err
}

// ResetPassword sets someone's password and ends all their sessions.
func (s *Service) ResetPassword(ctx context.Context, actor access.Actor, email, next string) error {
	if err := actor.RequireAdmin(); err != nil {
		return err
	}
	user, err := existingUser(s.db.Read(ctx), email)
	if err != nil {
		return err
	}
	return s.setPassword(ctx, &user, next, func(tx *gorm.DB) error {
		return s.audit.Record(tx, actor, "user.reset_password", user.Email, "")
	})
}

func (s *Service) setPassword(ctx context.Context, user *User, next string, finish func(tx *gorm.DB) error) error {
	if err := checkPassword("newPassword", next); err != nil {
		return err
	}
	hash, err := s.hasher.Hash(ctx, next)
	if err != nil {
		return err
	}
	user.PasswordHash = hash
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := tx.Model(&User{}).Where("id = ?", user.ID).Update("password_hash", hash).Error; err != nil {
			return err
		}
		if err := endSessions(tx, user.ID); err != nil {
			return err
		}
		return finish(tx)
	})
}
