package jobs

import (
	"context"
	"fmt"
	"time"

	"shorthop/models/imports"
	"shorthop/models/webhooks"
)

// Imports makes the previews and the links of uploaded files.
func Imports(service *imports.Service) Job {
	return Job{
		Name:    "imports",
		Purpose: "Checks and imports uploaded files of links.",
		Every:   time.Second,
		Needed:  service.Waiting,
		Run: func(ctx context.Context) (string, error) {
			batches, err := service.Work(ctx)
			return fmt.Sprintf("Batches: %d.", batches), err
		},
	}
}

// Webhooks sends what is in their outbox.
func Webhooks(service *webhooks.Service) Job {
	return Job{
		Name:    "webhooks",
		Purpose: "Delivers webhook events within seconds, and tries again for three days.",
		Every:   time.Second,
		Needed:  service.Due,
		Run: func(ctx context.Context) (string, error) {
			delivered, err := service.Send(ctx)
			return fmt.Sprintf("Events delivered: %d.", delivered), err
		},
	}
}

// WatchLinks finds the events that no write to a link marks.
func WatchLinks(service *webhooks.Service) Job {
	return Job{
		Name:    "watch-links",
		Purpose: "Finds links that have expired or are newly blocked, for the webhooks that ask.",
		Every:   time.Second,
		Needed:  service.Watched,
		Run:     func(ctx context.Context) (string, error) { return "Done.", service.Watch(ctx) },
	}
}
