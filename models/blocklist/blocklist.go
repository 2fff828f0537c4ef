// Package blocklist holds the destinations that admins have blocked.
//
// A block never touches a link: it is judged when a link is saved and each time
// it is clicked, so lifting it restores exactly what it stopped. The package
// alone writes blocks.
package blocklist

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/audit"
	"shorthop/models/changes"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/text"
)

const (
	// Domain is the kind of block that covers a host and its subdomains.
	Domain = "domain"
	// PageSize is how many blocks List returns at most.
	PageSize  = 100
	maxReason = 500
)

// Block is one admin's decision.
type Block struct {
	ID        int64
	Kind      string
	Value     string
	Reason    string
	CreatedAt time.Time
}

// Draft asks for a block.
type Draft struct {
	Kind, Value, Reason string
}

// Service manages blocks, and answers from memory whether one applies.
type Service struct {
	DB    *database.DB
	Clock *clock.Clock
	Audit *audit.Log
	Feed  *changes.Feed

	reloading sync.Mutex // keeps a slow, older load from landing last
	domains   atomic.Pointer[map[string]*Block]
}

// Reload reads the blocks into memory.
func (s *Service) Reload(ctx context.Context) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	var blocks []*Block
	if err := s.DB.Read(ctx).Where("kind = ?", Domain).Find(&blocks).Error; err != nil {
		return err
	}
	domains := make(map[string]*Block, len(blocks))
	for _, block := range blocks {
		domains[block.Value] = block
	}
	s.domains.Store(&domains)
	return nil
}

// Match returns the block that covers host, or nil. Reload must have run.
func (s *Service) Match(host string) *Block {
	domains := *s.domains.Load()
	for more := len(domains) > 0; more; _, host, more = strings.Cut(host, ".") {
		if block := domains[host]; block != nil {
			return block
		}
	}
	return nil
}

// Add blocks a domain. It applies to this server's very next request.
func (s *Service) Add(ctx context.Context, actor access.Actor, draft Draft) (Block, error) {
	if err := actor.RequireAdmin(); err != nil {
		return Block{}, err
	}
	if draft.Kind != Domain {
		return Block{}, fault.At("kind", "invalid_kind", "The kind of block must be “domain”.")
	}
	host, hostErr := parseDomain(draft.Value)
	reason, reasonErr := text.Line("reason", draft.Reason, maxReason)
	if err := errors.Join(hostErr, reasonErr); err != nil {
		return Block{}, err
	}
	var block Block
	err := s.Feed.Write(ctx, func(tx *gorm.DB, changed *changes.Set) error {
		block = Block{Kind: Domain, Value: host, Reason: reason, CreatedAt: s.Clock.Now()}
		if err := tx.Create(&block).Error; err != nil {
			return err
		}
		changed.Blocks()
		return s.Audit.Record(tx, actor, "block.add", host, reason)
	})
	if database.IsDuplicate(err) {
		return Block{}, fault.Taken("value", "already_blocked", host+" is already blocked.")
	}
	return block, err
}

// parseDomain also takes a whole URL, since that is what an admin has at hand.
func parseDomain(value string) (string, error) {
	parsed, err := destination.Parse("value", strings.TrimLeft(strings.TrimSpace(value), "*."))
	if err != nil || strings.ContainsAny(parsed.Host, "*,;") {
		return "", fault.At("value", "invalid_domain", "Enter one domain, such as bad.example.")
	}
	return parsed.Host, nil
}

// Lift removes a block.
func (s *Service) Lift(ctx context.Context, actor access.Actor, id int64) (Block, error) {
	if err := actor.RequireAdmin(); err != nil {
		return Block{}, err
	}
	var block Block
	err := s.Feed.Write(ctx, func(tx *gorm.DB, changed *changes.Set) error {
		if err := database.Locked(tx).Where("id = ?", id).Take(&block).Error; err != nil {
			return err
		}
		if err := tx.Where("id = ?", id).Delete(&Block{}).Error; err != nil {
			return err
		}
		changed.Blocks()
		return s.Audit.Record(tx, actor, "block.lift", block.Value, "")
	})
	if database.IsMissing(err) {
		return Block{}, fault.Missing("block")
	}
	return block, err
}

// List returns the newest blocks, or those older than the id before.
func (s *Service) List(ctx context.Context, actor access.Actor, before int64) ([]Block, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var blocks []Block
	err := database.Newest(s.DB.Read(ctx), before, PageSize).Find(&blocks).Error
	return blocks, err
}
