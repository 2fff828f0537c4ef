package jobs

import (
	"context"
	"fmt"
	"time"

	"shorthop/models"
	"shorthop/models/mail"
)

// Mail sends what is in the outbox.
func Mail(outbox *mail.Outbox) Job {
	return Job{
		Name:    "mail",
		Purpose: "Sends mail within seconds, and tries again while its link still works.",
		Every:   time.Second,
		Needed:  outbox.Due,
		Run: func(ctx context.Context) (string, error) {
			sent, err := outbox.Send(ctx)
			return fmt.Sprintf("Mails sent: %d.", sent), err
		},
	}
}

// Erase removes all that deleted workspaces held. Their codes stay as tombstones.
func Erase(s models.Services) Job {
	return Job{
		Name:    "erase",
		Purpose: "Stops the links of a deleted workspace within seconds, and then removes all of its data.",
		Every:   5 * time.Second,
		Needed: func(ctx context.Context) (bool, error) {
			ids, err := s.Workspaces.Deleted(ctx)
			return len(ids) > 0, err
		},
		Run: func(ctx context.Context) (string, error) {
			erased := 0
			ids, err := s.Workspaces.Deleted(ctx)
			for i := 0; i < len(ids) && err == nil; i++ {
				var done bool
				if done, err = erase(ctx, s, ids[i]); done {
					erased++
				}
			}
			return fmt.Sprintf("Workspaces erased: %d of %d.", erased, len(ids)), err
		},
	}
}

func erase(ctx context.Context, s models.Services, id int64) (done bool, err error) {
	for _, step := range []func(context.Context, int64) error{s.Stats.EraseWorkspace, s.Domains.EraseWorkspace, s.Campaigns.EraseWorkspace, s.QR.EraseWorkspace} {
		if err := step(ctx, id); err != nil {
			return false, err
		}
	}
	// Links that have just stopped are erased by the next run, when their last clicks have left the spools.
	if stopped, err := s.Links.Condemn(ctx, id); err != nil || stopped > 0 {
		return false, err
	}
	if _, err := s.Links.CleanUp(ctx); err != nil {
		return false, err
	}
	err = s.Workspaces.Forget(ctx, id)
	return err == nil, err
}
