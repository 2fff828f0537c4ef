// Package abuse is the admins' console: visitors' reports, what a block would
// hit, and decisions that can be undone. It also guards what strangers may do.
// The package alone writes abuse_reports.
package abuse

import (
	"context"
	"time"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/internal/ratelimit"
	"shorthop/internal/visitor"
	"shorthop/models/access"
	"shorthop/models/accounts"
	"shorthop/models/audit"
	"shorthop/models/blocklist"
	"shorthop/models/captcha"
	"shorthop/models/fault"
	"shorthop/models/links"
)

// What one stranger may do.
const (
	AnonymousDays    = 30
	anonymousPerHour = 10
	reportsPerHour   = 20
)

// Service runs the operations.
type Service struct {
	db       *database.DB
	clock    *clock.Clock
	audit    *audit.Log
	accounts *accounts.Service
	blocks   *blocklist.Service
	captcha  *captcha.Service
	links    *links.Service

	shortenings, reportings *ratelimit.Limiter
}

// New makes the service.
func New(links *links.Service, accounts *accounts.Service, audit *audit.Log, captcha *captcha.Service, limits *ratelimit.Shared) *Service {
	return &Service{
		db: links.DB, clock: links.Clock, audit: audit, accounts: accounts, blocks: links.Blocks, captcha: captcha, links: links,
		shortenings: limits.Limiter("anonymous", anonymousPerHour, time.Hour), reportings: limits.Limiter("reports", reportsPerHour, time.Hour),
	}
}

// admit lets a stranger do one more of something.
func (s *Service) admit(ctx context.Context, actor access.Actor, solution string, limiter *ratelimit.Limiter, what string) error {
	if err := s.blocks.CheckClient(actor.Client); err != nil {
		return err
	}
	if err := s.captcha.Check(ctx, solution); err != nil {
		return err
	}
	if wait := limiter.Take(visitor.ClientKey(actor.Client)); wait > 0 {
		s.blocks.OverLimit(ctx, actor.Client)
		return fault.TooMany(what, wait)
	}
	return nil
}

// CheckAnonymous refuses when strangers may not shorten.
func (s *Service) CheckAnonymous() error {
	if !s.blocks.Policy().AnonymousShortening {
		return fault.New(fault.Unauthenticated, "unauthenticated", "Sign in first.")
	}
	return nil
}

// Shorten makes a plain, short-lived link for a stranger. It belongs to no
// workspace, so only admins can see it.
func (s *Service) Shorten(ctx context.Context, stranger access.Actor, url, solution string) (links.Link, error) {
	if err := s.CheckAnonymous(); err != nil {
		return links.Link{}, err
	}
	if err := s.admit(ctx, stranger, solution, s.shortenings, "links"); err != nil {
		return links.Link{}, err
	}
	nobody := access.Actor{Role: access.Editor, Client: stranger.Client, Zone: time.UTC}
	link, _, err := s.links.Create(ctx, nobody, links.Draft{URL: &url, Expiry: &links.Expiry{Days: new(AnonymousDays)}})
	return link, err
}
