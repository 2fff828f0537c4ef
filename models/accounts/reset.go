package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/ratelimit"
	"shorthop/internal/visitor"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/text"
)

const (
	// ResetPath is where a reset link leads.
	ResetPath      = "/app/reset"
	mailedLifetime = time.Hour
	// An admin's link is passed on by hand, which takes longer.
	handedLifetime = 24 * time.Hour
)

// admit lets a stranger's client make one more request of a kind.
func (s *Service) admit(ctx context.Context, client netip.Addr, limiter *ratelimit.Limiter, what string) error {
	if err := s.Blocks.CheckClient(client); err != nil {
		return err
	}
	if wait := limiter.Take(visitor.ClientKey(client)); wait > 0 {
		s.Blocks.OverLimit(ctx, client)
		return fault.TooMany(what, wait)
	}
	return nil
}

// RequestReset mails a link to an address that has an account. For any other it
// answers the same, and makes the same commit.
func (s *Service) RequestReset(ctx context.Context, client netip.Addr, email string) error {
	email, err := text.Email(email)
	if err != nil {
		return err
	} else if !s.Mail.On() {
		return fault.At("", "no_mail", "This site sends no mail. Ask its admin for a reset link.")
	}
	if err := s.admit(ctx, client, s.resets, "requests"); err != nil || s.mails.Take("reset "+email) > 0 {
		return err
	}
	token := rand.Text()
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		user, err := userByEmail(tx, email)
		if err := errors.Join(err, s.issue(tx, token, ticket{Purpose: forReset, UserID: user.ID}, mailedLifetime)); err != nil || user.ID == 0 {
			return err
		}
		return s.Mail.Queue(tx, email, "Reset your Shorthop password", "Open this link within an hour to choose a new password:\n\n"+
			s.BaseURL+ResetPath+"?token="+token+"\n\nIf you did not ask for it, ignore this. Your password stays as it is.\n", mailedLifetime)
	})
}

// ResetLink gives an admin a link to pass on. It takes the place of any earlier one.
func (s *Service) ResetLink(ctx context.Context, actor access.Actor, userID int64) (string, error) {
	token := rand.Text()
	return s.BaseURL + ResetPath + "?token=" + token, s.administer(ctx, actor, userID, "user.reset_link", func(tx *gorm.DB, _ User) error {
		return errors.Join(dropTickets(tx, userID, forReset), s.issue(tx, token, ticket{Purpose: forReset, UserID: userID}, handedLifetime))
	})
}

// CheckReset returns the user whose password a link may set.
func (s *Service) CheckReset(ctx context.Context, token string) (User, error) {
	t, err := s.peek(ctx, forReset, token)
	if err != nil {
		return User{}, err
	}
	return userByID(s.DB.Read(ctx), t.UserID)
}

// Reset spends a link, and ends every sign-in. It signs nobody in, so a second step still applies.
func (s *Service) Reset(ctx context.Context, token, next string) error {
	user, err := s.CheckReset(ctx, token)
	if err != nil {
		return err
	}
	return s.setPassword(ctx, &user, next, func(tx *gorm.DB) error {
		// The link came by mail or from an admin, either of which vouches for the address.
		return errors.Join(s.spend(tx, forReset, token), update(tx, user.ID, map[string]any{"confirmed": true}))
	})
}
