package bulk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/links/prefix"
	"shorthop/models/workspaces"
)

// maxLinks is how many links one change may have, as they are all noted in one transaction.
const maxLinks = 500_000

// Request asks for a change.
type Request struct {
	Operation links.Operation
	// Selection names the links. A replacement takes only its Filter, and finds its links among those.
	Selection links.Selection
	// Seen, unless empty, is the Hash of what the user was shown. The change is refused when it differs.
	Seen string
}

// Selected describes the links of a selection.
type Selected struct {
	Count      int64
	Hash       string
	EndedTests links.EndedTests
}

// hashOf tells one value from another.
func hashOf(value any) string {
	encoded, _ := json.Marshal(value) // These are plain data, which cannot fail to encode.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:12])
}

// seenHash names what a page shows before a change: its links, and for a replacement the two prefixes.
func seenHash(ids []int64, find, replace string) string { return hashOf([]any{ids, find, replace}) }

// fingerprint is the same when a request is sent again.
func (r Request) fingerprint() string {
	return hashOf([]any{r.Operation, r.Operation.Expiry, r.Selection})
}

// Count says which links a selection has now, and how many of their A/B tests an action would end.
func (s *Service) Count(
	ctx context.Context, actor access.Actor, action links.Action, selection links.Selection,
) (Selected, error) {
	ids, err := s.Links.Select(ctx, actor, selection)
	if err != nil {
		return Selected{}, err
	}
	ended, err := s.Links.TestsEndedBy(ctx, actor, action, ids)
	return Selected{Count: int64(len(ids)), Hash: seenHash(ids, "", ""), EndedTests: ended}, err
}

// Start notes the change and does its first batch. The job does the rest.
// A request that is sent again while its change runs gets that change.
func (s *Service) Start(ctx context.Context, actor access.Actor, request Request) (Change, error) {
	if err := cmp.Or(actor.RequireEditor(), s.Blocks.CheckClient(actor.Client)); err != nil {
		return Change{}, err
	}
	operation, err := s.Links.CheckOperation(actor, request.Operation)
	if err != nil {
		return Change{}, err
	}
	ids, err := s.choose(ctx, actor, operation, request.Selection)
	if err != nil {
		return Change{}, err
	}
	change := Change{
		WorkspaceID: actor.WorkspaceID, UserID: actor.UserID, ActorEmail: actor.Email, Operation: operation,
		Fingerprint: request.fingerprint(), State: Running, Total: int64(len(ids)), CreatedAt: s.Clock.Now(),
	}

	var repeated *Change
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		repeated = nil
		other, err := lockBusy(tx, actor)
		switch {
		case err != nil:
			return err
		case other != nil && other.State == Running && other.Fingerprint == change.Fingerprint:
			repeated = other
			return nil
		case other != nil:
			return errBusy()
		case request.Seen != "" && request.Seen != seenHash(ids, operation.Find, operation.Replace):
			return fault.New(fault.Conflict, "selection_changed",
				"Nothing was changed, as this is no longer what you were shown. Please read it again.")
		}
		return create(tx, &change, ids)
	})
	if err != nil {
		return Change{}, err
	}
	if repeated != nil {
		return *repeated, nil
	}
	return s.firstStep(ctx, actor, change)
}

func (s *Service) choose(
	ctx context.Context, actor access.Actor, operation links.Operation, selection links.Selection,
) (ids []int64, err error) {
	if operation.Action == links.Replace {
		ids, err = s.replaceable(ctx, actor, operation, *cmp.Or(selection.Filter, &links.Query{}))
	} else {
		ids, err = s.Links.Select(ctx, actor, selection)
	}
	if len(ids) > maxLinks {
		return nil, fault.At("", "too_many",
			"One change can have %d links, and these are %d. Narrow them down with a filter.", maxLinks, len(ids))
	}
	return ids, err
}

func (s *Service) replaceable(
	ctx context.Context, actor access.Actor, operation links.Operation, filter links.Query,
) ([]int64, error) {
	move, err := prefix.NewMove(operation.Find, operation.Replace)
	if err != nil {
		return nil, err
	}
	var ids []int64
	err = s.Links.EachReplacement(ctx, actor, move, filter, func(found links.Replacement) {
		ids = append(ids, found.LinkID)
	})
	return ids, err
}

// lockBusy returns the workspace's change that runs, or nil. A workspace has one at a time, as
// a second would choose its links from a half-changed list. No other can start until tx ends.
func lockBusy(tx *gorm.DB, actor access.Actor) (*Change, error) {
	if _, err := workspaces.Lock(tx, actor.WorkspaceID); err != nil {
		return nil, fmt.Errorf("locking the workspace's changes: %w", err)
	}
	var found []Change
	if err := busy(tx).Where("workspace_id = ?", actor.WorkspaceID).Limit(1).Find(&found).Error; err != nil {
		return nil, fmt.Errorf("looking for a change that runs: %w", err)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return &found[0], nil
}

func errBusy() error {
	return fault.New(fault.Conflict, "change_running",
		"Another change to many links is still running in this workspace. Try again when it is done.")
}

func create(tx *gorm.DB, change *Change, ids []int64) error {
	change.ID = 0 // An earlier attempt at the transaction may have set it.
	if err := tx.Create(change).Error; err != nil {
		return fmt.Errorf("storing a change: %w", err)
	}
	items := make([]Item, len(ids))
	for i, id := range ids {
		items[i] = Item{LinkID: id, Outcome: Waiting}
	}
	return storeItems(tx, change.ID, items)
}

// firstStep lets a small change finish within its request.
func (s *Service) firstStep(ctx context.Context, actor access.Actor, change Change) (Change, error) {
	if err := s.step(ctx, actor, change); err != nil && !errors.Is(err, errMoved) {
		return Change{}, err
	}
	return s.Get(ctx, actor, change.ID)
}

// Undo puts back the links of a change that have not changed since. A change that
// still runs stops where it is. Asking a second time does nothing more.
func (s *Service) Undo(ctx context.Context, actor access.Actor, id int64) (Change, error) {
	if err := cmp.Or(actor.RequireEditor(), s.Blocks.CheckClient(actor.Client)); err != nil {
		return Change{}, err
	}
	var (
		change  Change
		started bool
	)
	err := s.DB.Write(ctx, func(tx *gorm.DB) error {
		other, err := lockBusy(tx, actor)
		if err != nil {
			return err
		}
		change, err = take(ownedBy(database.Locked(tx), actor), id)
		if err != nil {
			return err
		}
		started = change.CanUndo()
		if !started {
			return nil
		}
		if other != nil && other.ID != id {
			return errBusy()
		}
		change.State, change.UserID, change.LastLinkID, change.Problem = Undoing, actor.UserID, 0, ""
		return tx.Model(&change).Select("state", "user_id", "last_link_id", "problem").Updates(&change).Error
	})
	if err != nil || !started {
		return change, err
	}
	return s.firstStep(ctx, actor, change)
}
