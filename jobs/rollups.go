package jobs

import (
	"context"
	"fmt"
	"time"

	"shorthop/models/clicks"
	"shorthop/models/links"
)

// Digests keeps what reports must read of access_log short.
func Digests(links *links.Service) Job {
	return Job{
		Name:    "digests",
		Purpose: "Every five minutes, sums up the new clicks' visitors, so that dashboards stay fast.",
		Every:   5 * time.Minute,
		Run: func(ctx context.Context) (string, error) {
			days, err := clicks.StoreDigests(ctx, links.DB, links.Clock.Now())
			return fmt.Sprintf("Workspace days summed up: %d.", days), err
		},
	}
}

// RebuildRollups reads all of access_log, so it runs only when asked to.
func RebuildRollups(links *links.Service) Job {
	return Job{
		Name:    "rebuild-rollups",
		Purpose: "On request, recounts every raw click and corrects the rollups that differ.",
		Run: func(ctx context.Context) (string, error) {
			var workspaceDays int64
			linkDays, err := links.RebuildRollups(ctx)
			if err == nil {
				workspaceDays, err = clicks.RebuildWorkspaces(ctx, links.DB)
			}
			return fmt.Sprintf("Link days corrected: %d. Workspace days corrected: %d.", linkDays, workspaceDays), err
		},
	}
}
