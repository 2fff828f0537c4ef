package jobs

import (
	"context"
	"fmt"
	"time"

	"shorthop/models/archive"
)

// Archive keeps the click log from growing for ever.
func Archive(service *archive.Service) Job {
	return Job{
		Name:    "archive",
		Purpose: "Every hour, moves raw clicks past --archive-after-days to the file store, and erases deleted workspaces there.",
		Every:   time.Hour,
		Run: func(ctx context.Context) (string, error) {
			moved, err := service.Run(ctx)
			return fmt.Sprintf("Clicks archived: %d. Segments written: %d. Clicks of deleted workspaces erased: %d.", moved.Clicks, moved.Segments, moved.Erased), err
		},
	}
}
