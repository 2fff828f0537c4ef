package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shorthop/models"
	"shorthop/models/archive"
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

// eraseAfter lets a deleted workspace's last clicks leave the spools, and its last writes commit.
const eraseAfter = time.Hour

// StopDeleted makes a deleted workspace's links, domains and report links stop. Cleanup erases the rest.
func StopDeleted(s models.Services) Job {
	return Job{
		Name:    "stop-deleted",
		Purpose: "Stops the links, domains and report links of a deleted workspace within seconds.",
		Every:   5 * time.Second,
		Needed: func(ctx context.Context) (bool, error) {
			ids, err := s.Workspaces.ToStop(ctx)
			return len(ids) > 0, err
		},
		Run: func(ctx context.Context) (string, error) {
			ids, failures := s.Workspaces.ToStop(ctx)
			for _, id := range ids {
				err := stop(ctx, s, id, eraseAfter)
				if err == nil {
					err = s.Workspaces.MarkStopped(ctx, id)
				}
				failures = errors.Join(failures, err)
			}
			return fmt.Sprintf("Workspaces: %d.", len(ids)), failures
		},
	}
}

// stop keeps the workspace's links, deleted, for keep, and removes its other data.
func stop(ctx context.Context, s models.Services, id int64, keep time.Duration) error {
	return errors.Join(s.Domains.EraseWorkspace(ctx, id), s.Stats.EraseWorkspace(ctx, id), s.Campaigns.EraseWorkspace(ctx, id),
		s.QR.EraseWorkspace(ctx, id), s.Imports.EraseWorkspace(ctx, id), s.Webhooks.EraseWorkspace(ctx, id), s.Links.Condemn(ctx, id, keep))
}

// eraseWorkspaces stops each again, for what was being written at its deletion, and then removes it whole.
func eraseWorkspaces(ctx context.Context, s models.Services) error {
	ids, failures := s.Workspaces.StoppedFor(ctx, eraseAfter)
	for _, id := range ids {
		err := stop(ctx, s, id, 0)
		if err == nil {
			_, err = s.Links.CleanUp(ctx)
		}
		if err == nil {
			err = s.Stats.EraseWorkspace(ctx, id) // removing its links has touched its sums
		}
		if err == nil {
			err = archive.EraseWorkspace(ctx, s.Links.DB, id)
		}
		if err == nil {
			err = s.Workspaces.Forget(ctx, id)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
