package clicks

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/internal/spool"
)

const (
	// ingestEvery lets clicks gather: larger batches share more rollup writes.
	ingestEvery  = 400 * time.Millisecond
	retryAfter   = time.Second
	batchTimeout = 2 * time.Minute
	// MySQL takes a whole segment at once. SQLite has one writer, which people
	// who edit links must get their turn at.
	mysqlBatch  = 50_000
	sqliteBatch = 5_000
)

// errMoved means that a commit whose reply was lost had gone through.
var errMoved = errors.New("the checkpoint has moved")

type checkpoint struct {
	SegmentID int64 `gorm:"primaryKey;autoIncrement:false"`
	Position  int64
}

func (checkpoint) TableName() string { return "spool_checkpoints" }

// Ingester moves clicks from one spool into the database.
type Ingester struct {
	DB       *database.DB
	Spool    *spool.Spool
	Enricher *Enricher
	Log      *slog.Logger

	working          sync.Mutex
	stored, rejected atomic.Uint64
	failing          atomic.Bool
}

// IngestStats are counted since the server started.
type IngestStats struct {
	Stored   uint64
	Rejected uint64 // whole records that could not be read, or that the database refused
	Failing  bool   // the last attempt stored nothing
}

// Stats reports how ingest is doing.
func (in *Ingester) Stats() IngestStats {
	return IngestStats{Stored: in.stored.Load(), Rejected: in.rejected.Load(), Failing: in.failing.Load()}
}

// Run ingests until ctx ends. Whatever fails is tried again.
func (in *Ingester) Run(ctx context.Context) {
	var (
		pace pacer
		due  time.Time
	)
	for pause := time.Duration(0); clock.Sleep(ctx, pause); {
		started, queue, stored, limit := time.Now(), in.Spool.Stats(), in.stored.Load(), in.batchSize()
		if pace.look(started, queue.Appended, queue.BacklogBytes, queue.MaxBytes); pace.resting(started) || started.Before(due) {
			pause = lookEvery
			continue
		} else if pace.burst {
			limit = burstBatch
		}
		more, err := in.step(ctx, limit)
		pace.stored(time.Now(), in.stored.Load()-stored, time.Since(started))
		if ctx.Err() != nil {
			return
		}
		if wasFailing := in.failing.Swap(err != nil); err != nil && !wasFailing {
			in.Log.Error("cannot store clicks; they wait in the spool", "error", err)
		} else if err == nil && wasFailing {
			in.Log.Info("storing clicks again")
		}
		if pause = 0; err != nil {
			due = time.Now().Add(retryAfter)
		} else if !more {
			due = time.Now().Add(ingestEvery)
		}
	}
}

// Drain stores all that the spool holds.
func (in *Ingester) Drain(ctx context.Context) error {
	for {
		if _, waiting := in.Spool.Head(); !waiting {
			return nil
		}
		if _, err := in.step(ctx, in.batchSize()); err != nil {
			return err
		}
	}
}

func (in *Ingester) batchSize() int {
	if in.DB.Engine() == "SQLite" {
		return sqliteBatch
	}
	return mysqlBatch
}

// step stores one batch, and reports whether a full one is likely to follow.
func (in *Ingester) step(ctx context.Context, limit int) (more bool, err error) {
	in.working.Lock()
	defer in.working.Unlock()
	head, waiting := in.Spool.Head()
	if !waiting {
		return false, nil
	}
	ctx, cancel := in.DB.Guard(ctx, batchTimeout)
	defer cancel()
	if head.Drained {
		return true, in.retire(ctx, head.ID)
	}
	var at checkpoint
	if err := in.DB.Read(ctx).Where("segment_id = ?", head.ID).Limit(1).Find(&at).Error; err != nil {
		return false, err
	}
	batch, err := in.Spool.Read(head.ID, at.Position, limit)
	if err != nil {
		return false, err
	}
	if err := in.commit(ctx, at.Position, batch); errors.Is(err, errMoved) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	in.Spool.Acknowledge(batch)
	next, waiting := in.Spool.Head()
	return batch.More || (waiting && next.Drained), nil
}

// retire removes the file before its checkpoint. The other way round, a crash
// in between would have the segment read again from its start.
func (in *Ingester) retire(ctx context.Context, segmentID int64) error {
	if err := in.Spool.Remove(segmentID); err != nil {
		return err
	}
	return in.DB.Write(ctx, func(tx *gorm.DB) error {
		return tx.Where("segment_id = ?", segmentID).Delete(&checkpoint{}).Error
	})
}

func (in *Ingester) commit(ctx context.Context, from int64, batch spool.Batch) error {
	clicks, err := in.Enricher.enrich(ctx, batch.Records)
	if err != nil {
		return err
	}
	unreadable := len(batch.Records) - len(clicks)
	slices.SortFunc(clicks, compareClicks)
	stored, refused := len(clicks), 0
	write := func(store func(tx *gorm.DB) error) error {
		return in.DB.Write(ctx, func(tx *gorm.DB) error {
			if err := advance(tx, batch.Segment, from, batch.End); err != nil {
				return err
			}
			return store(tx)
		})
	}
	err = write(func(tx *gorm.DB) error { return store(tx, clicks) })
	if database.IsDuplicate(err) || database.IsRejected(err) {
		in.Log.Warn("the database refused a batch of clicks; storing it in parts", "error", err)
		err = write(func(tx *gorm.DB) error {
			fresh, err := withoutStored(tx, clicks)
			if err == nil {
				refused, err = storeAcceptable(tx, fresh)
			}
			stored = len(fresh) - refused
			return err
		})
	}
	if err != nil {
		return err
	}
	in.stored.Add(uint64(stored))
	if unreadable+refused > 0 {
		in.rejected.Add(uint64(unreadable + refused))
		in.Log.Error("skipped clicks that cannot be stored", "unreadable", unreadable, "refused", refused)
	}
	return nil
}

// advance moves a segment's checkpoint, unless another transaction did.
func advance(tx *gorm.DB, segmentID, from, to int64) error {
	if from == 0 {
		if err := database.InsertIfAbsent(tx, &checkpoint{SegmentID: segmentID}); err != nil {
			return err
		}
	}
	result := tx.Model(&checkpoint{}).Where("segment_id = ? AND position = ?", segmentID, from).Update("position", to)
	if result.Error == nil && result.RowsAffected == 0 {
		return errMoved
	}
	return result.Error
}

// storeAcceptable halves clicks until it has found those that the database
// refuses, so that one bad click cannot stall the rest.
func storeAcceptable(tx *gorm.DB, clicks []Click) (refused int, err error) {
	if err := tx.Exec("SAVEPOINT part").Error; err != nil {
		return 0, err
	}
	if err := store(tx, clicks); !database.IsRejected(err) {
		return 0, err
	}
	if err := tx.Exec("ROLLBACK TO SAVEPOINT part").Error; err != nil || len(clicks) == 1 {
		return 1, err
	}
	first, err := storeAcceptable(tx, clicks[:len(clicks)/2])
	if err != nil {
		return 0, err
	}
	second, err := storeAcceptable(tx, clicks[len(clicks)/2:])
	return first + second, err
}
