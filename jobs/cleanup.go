package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shorthop/models"
	"shorthop/models/clicks"
)

// Cleanup removes what has outlived its use.
func Cleanup(s models.Services) Job {
	return Job{
		Name:    "cleanup",
		Purpose: "Every hour, removes deleted workspaces, links that are past restoring, expired sign-ins, invitations and blocks, and old visitor salts.",
		Every:   time.Hour,
		Run: func(ctx context.Context) (string, error) {
			// One part that fails must not keep the others from running.
			_, err := clicks.PruneSalts(ctx, s.Links.DB, s.Links.Clock.Now())
			for _, prune := range []func(context.Context) (int64, error){
				s.Links.Feed.Prune, s.Blocks.Prune, s.Captcha.Prune, s.Abuse.Prune, s.Accounts.PruneTickets, s.Workspaces.Prune, s.Mail.Prune,
				s.Imports.Prune, s.Webhooks.Prune,
			} {
				_, pruneErr := prune(ctx)
				err = errors.Join(err, pruneErr)
			}
			sessions, sessionErr := s.Accounts.PruneSessions(ctx)
			cleaned, linkErr := s.Links.CleanUp(ctx)
			return fmt.Sprintf("Deleted links removed: %d. Expired links cleared: %d. Raw clicks removed: %d. Sign-ins removed: %d.",
				cleaned.Deleted, cleaned.Expired, cleaned.Clicks, sessions), errors.Join(err, sessionErr, linkErr, eraseWorkspaces(ctx, s))
		},
	}
}
