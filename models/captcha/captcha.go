// Package captcha makes strangers' browsers prove some work, with Altcha. No
// other host is involved. The package alone writes spent_captchas.
package captcha

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/altcha-org/altcha-lib-go/v2"
	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/models/fault"
	"shorthop/models/settings"
)

const (
	secretSetting = "captcha_secret"
	lifetime      = 30 * time.Minute
	// A browser derives a key for each number up to the one that we drew.
	maxCounter = 1000
	// Cost makes that about a second's work.
	Cost = 2000
)

// Service makes and checks challenges.
type Service struct {
	DB    *database.DB
	Clock *clock.Clock
	// On is false where no browser could solve one: the widget needs our scripts, and HTTPS or localhost.
	On   bool
	Cost int
}

type spent struct {
	Nonce     string `gorm:"primaryKey"`
	ExpiresAt time.Time
}

func (spent) TableName() string { return "spent_captchas" }

func (s *Service) secret(ctx context.Context) (string, error) {
	secret, err := settings.Get(s.DB.Read(ctx), secretSetting)
	if err == nil && secret == "" {
		err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
			secret, err = settings.Ensure(tx, secretSetting, cryptorand.Text())
			return err
		})
	}
	return secret, err
}

// Challenge makes one for the widget.
func (s *Service) Challenge(ctx context.Context) (altcha.Challenge, error) {
	secret, err := s.secret(ctx)
	if err != nil {
		return altcha.Challenge{}, err
	}
	return altcha.CreateChallenge(altcha.CreateChallengeOptions{
		Algorithm: "PBKDF2/SHA-256", DeriveKey: altcha.DeriveKeyPBKDF2(), Cost: s.Cost, Counter: new(maxCounter/4 + rand.IntN(maxCounter*3/4)),
		ExpiresAt: new(s.Clock.Now().Add(lifetime)), HMACSignatureSecret: secret, HMACKeySignatureSecret: "key " + secret,
	})
}

// Check accepts what the widget put in a form, once.
func (s *Service) Check(ctx context.Context, solution string) error {
	if !s.On {
		return nil
	}
	errUnsolved := fault.At("altcha", "captcha_failed", "Wait until the check says “Verified”, and send the form again. It needs JavaScript.")
	var payload altcha.Payload
	if decoded, err := base64.StdEncoding.DecodeString(solution); err != nil || json.Unmarshal(decoded, &payload) != nil {
		return errUnsolved
	}
	secret, err := s.secret(ctx)
	if err != nil {
		return err
	}
	result, err := altcha.VerifySolution(altcha.VerifySolutionOptions{
		Challenge: payload.Challenge, Solution: payload.Solution, DeriveKey: altcha.DeriveKeyPBKDF2(),
		HMACSignatureSecret: secret, HMACKeySignatureSecret: "key " + secret,
	})
	expires := time.Unix(payload.Challenge.Parameters.ExpiresAt, 0).UTC()
	if err != nil || !result.Verified || !s.Clock.Now().Before(expires) {
		return errUnsolved
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) error { return tx.Create(&spent{payload.Challenge.Parameters.Nonce, expires}).Error })
	if database.IsDuplicate(err) {
		return errUnsolved
	}
	return err
}

// Prune forgets the solutions that have expired.
func (s *Service) Prune(ctx context.Context) (int64, error) {
	return s.DB.DeleteAll(ctx, "spent_captchas", "nonce", "expires_at < ?", s.Clock.Now().Add(-time.Minute))
}
