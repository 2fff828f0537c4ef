package abuse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/blocklist"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/text"
)

// Action is what an admin can do about links.
type Action string

// The actions.
const (
	BlockLink   Action = "block-link"
	BlockURL    Action = "block-url"
	BlockDomain Action = "block-domain"
	Suspend     Action = "suspend" // the accounts that made them, and all of their links
	Dismiss     Action = "dismiss"
)

// Decision is one action, which also closes the reports that it answers.
type Decision struct {
	Action  Action
	LinkIDs []int64
	UserIDs []int64 // more accounts to suspend
	Value   string  // the domain or URL to block
	Reason  string
}

// Outcome is what a decision did.
type Outcome struct {
	ID      string // for Undo
	Blocks  []blocklist.Block
	Reports int64
	// Exceptions keep links working that the block would stop. Their reports stay open.
	Exceptions []string
}

// Decide carries a decision out, in one transaction.
func (s *Service) Decide(ctx context.Context, actor access.Actor, decision Decision) (Outcome, error) {
	found, err := s.links.AnyByID(ctx, actor, decision.LinkIDs[:min(len(decision.LinkIDs), links.MaxBatch)]...)
	if err != nil {
		return Outcome{}, err
	}
	if count := len(decision.LinkIDs) + len(decision.UserIDs); count > links.MaxBatch || count+len(decision.Value) == 0 {
		return Outcome{}, fault.At("links", "invalid_selection", "Select from 1 to %d links.", links.MaxBatch)
	} else if len(found) < len(slices.Compact(slices.Sorted(slices.Values(decision.LinkIDs)))) {
		return Outcome{}, fault.Missing("link")
	}
	if decision.Reason, err = text.Line("reason", decision.Reason, blocklist.MaxReason); err != nil {
		return Outcome{}, err
	}
	blocks, err := s.blocksFor(ctx, actor, decision, found)
	if err != nil {
		return Outcome{}, err
	}
	answered, exceptions, err := s.answered(ctx, actor, decision, blocks)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{ID: rand.Text(), Exceptions: exceptions}
	err = s.blocks.Write(ctx, func(tx *gorm.DB) error {
		outcome.Blocks = nil
		for _, block := range blocks {
			block.Reason, block.Decision = decision.Reason, outcome.ID
			if added, err := s.blocks.Store(tx, actor, &block); err != nil {
				return err
			} else if added {
				outcome.Blocks = append(outcome.Blocks, block)
			}
		}
		closed := open(tx).Where("id IN ?", database.Numbers(answered)).Updates(map[string]any{"decision": outcome.ID, "outcome": decision.Action})
		if outcome.Reports = closed.RowsAffected; closed.Error != nil || outcome.Reports == 0 || decision.Action != Dismiss {
			return closed.Error
		}
		return s.audit.Record(tx, actor, "report.dismiss", fmt.Sprintf("%d on %s", outcome.Reports, namesOf(found)), decision.Reason)
	})
	if database.IsDuplicate(err) {
		return Outcome{}, fault.Taken("", "already_blocked", "Another admin has just blocked this.")
	}
	return outcome, err
}

func namesOf(found []*links.Link) string {
	if len(found) == 1 {
		return found[0].ShortURL
	}
	return fmt.Sprint(len(found), " links")
}

func (s *Service) blocksFor(ctx context.Context, actor access.Actor, decision Decision, found []*links.Link) (blocks []blocklist.Block, err error) {
	switch decision.Action {
	case Dismiss:
	case BlockLink:
		for _, link := range found {
			blocks = append(blocks, blocklist.Block{Kind: blocklist.Link, Value: strconv.FormatInt(link.ID, 10), Label: link.ShortURL})
		}
	case BlockDomain, BlockURL:
		kind := map[Action]string{BlockDomain: blocklist.Domain, BlockURL: blocklist.URL}[decision.Action]
		block, err := s.blocks.Check(actor, blocklist.Draft{Kind: kind, Value: decision.Value})
		return []blocklist.Block{block}, err
	case Suspend:
		ids := slices.Clone(decision.UserIDs)
		for _, link := range found {
			ids = append(ids, link.CreatorID)
		}
		users, err := s.accounts.ByID(ctx, actor, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range slices.Sorted(maps.Keys(users)) {
			if users[id].Admin {
				return nil, fault.At("", "is_admin", "%s is an admin, and cannot be suspended.", users[id].Email)
			}
			blocks = append(blocks, blocklist.Block{Kind: blocklist.Account, Value: strconv.FormatInt(id, 10), Label: users[id].Email})
		}
		if blocks == nil {
			return nil, fault.At("", "no_account", "There is no account to suspend. Block the link or its domain.")
		}
	default:
		return nil, fault.At("action", "invalid_action", "The action must be block-link, block-url, block-domain, suspend or dismiss.")
	}
	return blocks, nil
}

// Undo lifts the blocks that a decision made, and opens its reports again.
func (s *Service) Undo(ctx context.Context, actor access.Actor, id string) error {
	if err := actor.RequireAdmin(); err != nil {
		return err
	}
	errGone := fault.Missing("decision left to undo")
	if id = text.Clip(id, 32); id == "" {
		return errGone
	}
	return s.blocks.Write(ctx, func(tx *gorm.DB) error {
		lifted, err := s.blocks.LiftDecision(tx, actor, id)
		reopened := tx.Model(&Report{}).Where("decision = ?", id).Updates(map[string]any{"decision": "", "outcome": ""})
		if err := errors.Join(err, reopened.Error); err != nil {
			return err
		} else if reopened.RowsAffected > 0 {
			return s.audit.Record(tx, actor, "report.reopen", fmt.Sprint(reopened.RowsAffected), "")
		} else if lifted == 0 {
			return errGone
		}
		return nil
	})
}
