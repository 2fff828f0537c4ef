package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shorthop/models/accounts"
	"shorthop/models/clicks"
	"shorthop/models/links"
)

// Cleanup removes what has outlived its use.
func Cleanup(links *links.Service, accounts *accounts.Service) Job {
	return Job{
		Name:    "cleanup",
		Purpose: "Every hour, removes links that are past restoring, expired sign-ins and old visitor salts.",
		Every:   time.Hour,
		Run: func(ctx context.Context) (string, error) {
			// One part that fails must not keep the salts from being deleted.
			_, saltErr := clicks.PruneSalts(ctx, links.DB, links.Clock.Now())
			_, changeErr := links.Feed.Prune(ctx)
			sessions, sessionErr := accounts.PruneSessions(ctx)
			cleaned, linkErr := links.CleanUp(ctx)
			return fmt.Sprintf("Deleted links removed: %d. Expired links cleared: %d. Raw clicks removed: %d. Sign-ins removed: %d.",
				cleaned.Deleted, cleaned.Expired, cleaned.Clicks, sessions), errors.Join(saltErr, changeErr, sessionErr, linkErr)
		},
	}
}
