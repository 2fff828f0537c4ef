package jobs

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"shorthop/models/links"
	"shorthop/models/settings"
)

const (
	walkBatch  = 100
	walkAtOnce = 4
	// settling lets links that were made together all commit: ids commit out of order.
	settling = 3 * time.Second
)

// walk visits the working links in order of id, a few at a time, and counts
// those for which visit reports true. It keeps its place in a setting, so a run
// that was killed goes on where it stopped.
func walk(ctx context.Context, service *links.Service, place string, visit func(context.Context, *links.Link) (bool, error)) (int64, error) {
	after, err := keptPlace(ctx, service, place)
	var counted atomic.Int64
	for err == nil {
		batch, last, listErr := service.Working(ctx, after, service.Clock.Now().Add(-settling), walkBatch)
		if listErr != nil || last == after {
			return counted.Load(), listErr
		}
		group, visiting := errgroup.WithContext(ctx)
		group.SetLimit(walkAtOnce)
		for _, link := range batch {
			group.Go(func() error {
				counts, err := visit(visiting, link)
				if counts {
					counted.Add(1)
				}
				return err
			})
		}
		if after, err = last, group.Wait(); err == nil {
			err = keepPlace(ctx, service, place, after)
		}
	}
	return counted.Load(), err
}

func keptPlace(ctx context.Context, service *links.Service, place string) (int64, error) {
	stored, err := settings.Get(service.DB.Read(ctx), place)
	id, _ := strconv.ParseInt(stored, 10, 64) // 0 when it is not set
	return id, err
}

func keepPlace(ctx context.Context, service *links.Service, place string, id int64) error {
	return service.DB.Write(ctx, func(tx *gorm.DB) error { return settings.Set(tx, place, strconv.FormatInt(id, 10)) })
}
