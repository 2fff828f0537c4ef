package jobs

import (
	"context"
	"fmt"
	"time"

	"shorthop/internal/clock"
	"shorthop/models/archive"
)

const archiveJob = "archive"

// Archive keeps the click log from growing for ever.
func Archive(service *archive.Service) Job {
	return Job{
		Name:    archiveJob,
		Purpose: "Every hour, moves raw clicks past --archive-after-days to the file store, and erases deleted workspaces there.",
		Every:   time.Hour,
		Run: func(ctx context.Context) (string, error) {
			moved, err := service.Run(ctx)
			return fmt.Sprintf("Clicks archived: %d. Segments written: %d. Clicks of deleted workspaces erased: %d.", moved.Clicks, moved.Segments, moved.Erased), err
		},
	}
}

// HoldingArchive runs work under the archive job's lease, and returns what it
// returns. It calls waiting once if the job is running.
func (r *Runner) HoldingArchive(ctx context.Context, waiting func(), work func(context.Context) (string, error)) (string, error) {
	for first := true; ; first = false {
		if result, ran, err := r.attempt(ctx, Job{Name: archiveJob, Run: work}, true); ran || err != nil {
			return result, err
		}
		if first {
			waiting()
		}
		if !clock.Sleep(ctx, 250*time.Millisecond) {
			return "", ctx.Err()
		}
	}
}
