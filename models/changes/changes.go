// Package changes tells every server about the writes that alter a redirect.
//
// Such a write adds change rows in its own transaction. Their ids come from one
// counter row, which the transaction holds until it commits, so they have no
// gaps and commit in order: a server needs to remember only the last one that
// it saw. The package alone writes changes and change_counter.
package changes

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/models/codes"
)

const (
	pollEvery   = 500 * time.Millisecond
	pollTimeout = 30 * time.Second
	retention   = 24 * time.Hour

	codeKind    = "code"
	blocksKind  = "blocks"
	domainsKind = "domains"
)

type change struct {
	ID        int64 `gorm:"autoIncrement:false"`
	Kind      string
	DomainID  int64
	Code      string
	CreatedAt time.Time
}

// Set collects what one transaction changed.
type Set struct {
	rows  []change
	fresh []codes.Key
}

// Code notes that the codes under key now answer differently.
func (s *Set) Code(key codes.Key) {
	s.rows = append(s.rows, change{Kind: codeKind, DomainID: key.DomainID, Code: key.Folded})
}

// FreshCode notes a key that was unknown until now. It needs no row: other
// servers remember an unknown key for less time than they may take to see a change.
func (s *Set) FreshCode(key codes.Key) { s.fresh = append(s.fresh, key) }

// Blocks notes that the blocks differ.
func (s *Set) Blocks() { s.rows = append(s.rows, change{Kind: blocksKind}) }

// Domains notes that the branded domains differ.
func (s *Set) Domains() { s.rows = append(s.rows, change{Kind: domainsKind}) }

// Feed writes changes, and applies this server's and the others' to its caches.
type Feed struct {
	DB    *database.DB
	Clock *clock.Clock

	Evict         func(codes.Key)
	EvictAll      func()
	ReloadBlocks  func(context.Context) error
	ReloadDomains func(context.Context) error

	seen int64 // touched only by Start, and then by Run
}

// Write runs write in a transaction with the change rows that it notes. They
// apply to this server before Write returns.
func (f *Feed) Write(ctx context.Context, write func(tx *gorm.DB, changed *Set) error) error {
	var changed Set
	err := f.DB.Write(ctx, func(tx *gorm.DB) error {
		changed = Set{}
		if err := write(tx, &changed); err != nil {
			return err
		}
		return f.store(tx, changed.rows)
	})
	if err != nil {
		return err // had it committed all the same, the next poll applies it
	}
	for _, key := range changed.fresh {
		f.Evict(key)
	}
	return f.apply(ctx, changed.rows)
}

func (f *Feed) store(tx *gorm.DB, rows []change) error {
	if len(rows) == 0 {
		return nil
	}
	if err := tx.Exec("UPDATE change_counter SET last_id = last_id + ? WHERE id = 1", len(rows)).Error; err != nil {
		return err
	}
	last, err := lastID(tx)
	if err != nil {
		return err
	}
	now := f.Clock.Now()
	for i := range rows {
		rows[i].ID, rows[i].CreatedAt = last-int64(len(rows)-1-i), now
	}
	return tx.CreateInBatches(rows, database.RowsPerInsert(tx)).Error
}

func lastID(tx *gorm.DB) (last int64, err error) {
	err = tx.Raw("SELECT last_id FROM change_counter WHERE id = 1").Scan(&last).Error
	return last, err
}

func (f *Feed) apply(ctx context.Context, rows []change) error {
	blocks, domains := false, false
	for _, row := range rows {
		switch row.Kind {
		case codeKind:
			f.Evict(codes.Key{DomainID: row.DomainID, Folded: row.Code})
		case domainsKind:
			domains = true
		default:
			blocks = true
		}
	}
	var err error
	if blocks {
		err = f.ReloadBlocks(ctx)
	}
	if domains {
		err = errors.Join(err, f.ReloadDomains(ctx))
	}
	return err
}

// Start drops what is cached, loads the blocks and domains, and follows from the present change.
func (f *Feed) Start(ctx context.Context) error {
	last, err := lastID(f.DB.Read(ctx))
	if err != nil {
		return err
	}
	f.EvictAll()
	if err := errors.Join(f.ReloadBlocks(ctx), f.ReloadDomains(ctx)); err != nil {
		return err
	}
	f.seen = last
	return nil
}

// Run applies the changes of other servers and commands until ctx ends.
func (f *Feed) Run(ctx context.Context, log *slog.Logger) {
	for clock.Sleep(ctx, pollEvery) {
		if err := f.poll(ctx); err != nil && !database.IsUnavailable(err) {
			log.Error("cannot read link changes", "error", err)
		}
	}
}

func (f *Feed) poll(ctx context.Context) error {
	ctx, cancel := f.DB.Guard(ctx, pollTimeout)
	defer cancel()
	for {
		last, err := lastID(f.DB.Read(ctx))
		if err != nil || last == f.seen {
			return err
		}
		var rows []change
		if err := f.DB.Read(ctx).Where("id > ?", f.seen).Order("id").Limit(database.BatchSize).Find(&rows).Error; err != nil {
			return err
		}
		// Rows were pruned before we saw them, or the database was restored.
		if len(rows) == 0 || rows[len(rows)-1].ID != f.seen+int64(len(rows)) {
			return f.Start(ctx)
		}
		if err := f.apply(ctx, rows); err != nil {
			return err
		}
		f.seen += int64(len(rows))
	}
}

// Prune removes old change rows.
func (f *Feed) Prune(ctx context.Context) (int64, error) {
	return f.DB.DeleteAll(ctx, "changes", "id", "created_at < ?", f.Clock.Now().Add(-retention))
}
