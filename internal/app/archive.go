package app

import (
	"context"

	"shorthop/jobs"
	"shorthop/models/archive"
)

func (a *App) openArchive() error {
	a.Archive = archive.New(archive.Parts{
		DB: a.DB, Clock: a.Clock, Warehouse: a.Warehouse, Store: a.Store, Log: a.Log, AfterDays: a.Config.Archive.AfterDays,
		// Through its job, so that a run that began before the rows left cannot store its digests after ours.
		Digest: func(ctx context.Context) error {
			_, err := a.Jobs.RunNow(ctx, "digests")
			return err
		},
	})
	a.Links.Archive, a.Scrubber.Expected = a.Archive, a.Archive.Files
	a.Jobs.Jobs = append(a.Jobs.Jobs, jobs.Archive(a.Archive))
	return nil
}
