package resolve

import (
	"context"
	"errors"
	"maps"
	"time"

	"shorthop/internal/database"
	"shorthop/models/changes"
	"shorthop/models/codes"
	"shorthop/models/fault"
	"shorthop/models/links"
)

const (
	loadTimeout = 2 * time.Second
	// replicaTimeout is what a frozen replica costs a miss, until a probe finds it out.
	replicaTimeout = 500 * time.Millisecond

	// A shard that is away fails or holds up a whole query. For apartFor after
	// that, each key has a query of its own, and maxApart of them run at once.
	apartFor = 10 * time.Second
	maxApart = 16
)

type groups = map[codes.Key]links.Group

// load serves waiting keys until there are none. Those that gather during one
// query share the next, so a cold start or a flood costs few round trips.
func (c *Cache) load() {
	for batch := c.nextBatch(); batch != nil; batch = c.nextBatch() {
		if c.Redis.Up() {
			batch = c.landFound(batch, c.readRedis(keysOf(batch)))
		}
		if len(batch) == 0 {
			continue
		}
		if time.Now().UnixMilli() >= c.apartUntil.Load() {
			batch = c.loadTogether(batch)
		}
		for _, f := range batch {
			go c.loadApart(f)
		}
	}
}

// loadTogether asks a replica, and then the primary, which alone can say that
// a key is unknown. It returns the flights that must be tried one by one.
func (c *Cache) loadTogether(batch []*flight) (again []*flight) {
	var position changes.Position
	fresh, several := groups{}, len(batch) > 1
	if c.Journal != nil {
		position = c.Journal.Position() // before any read, so that what is read is no older
		defer func() { c.fillRedis(fresh, position) }()
		fresh = c.readReplica(keysOf(batch))
		if batch = c.landFound(batch, fresh); len(batch) == 0 {
			return nil
		}
	}
	asked := time.Now()
	ctx, cancel := c.db.Guard(context.Background(), loadTimeout)
	defer cancel()
	found, err := c.links.Lookup(ctx, keysOf(batch))
	if database.IsShardAway(err) || errors.Is(err, context.DeadlineExceeded) {
		if c.apartUntil.Store(time.Now().Add(apartFor).UnixMilli()); several {
			return batch
		}
	}
	if err == nil {
		c.fromPrimary.Add(uint64(len(batch)))
	}
	c.land(batch, found, asked, err)
	if c.Redis.Up() {
		maps.Copy(fresh, found)
	}
	return nil
}

func (c *Cache) loadApart(f *flight) {
	ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	if c.apart.Acquire(ctx, 1) != nil {
		c.land([]*flight{f}, nil, time.Time{}, fault.Away())
		return
	}
	defer c.apart.Release(1)
	c.loadTogether([]*flight{f})
}

// readReplica returns the keys that a replica has in their present version.
func (c *Cache) readReplica(keys []codes.Key) groups {
	timeout := replicaTimeout
	if !c.db.Up() {
		timeout = loadTimeout // there is nobody else to ask
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	current := groups{}
	// After any failure the primary is asked, and the probes report a replica that is away.
	_ = c.db.OnReplica(ctx, func(ctx context.Context) error {
		reached, err := changes.LastID(c.db.Read(ctx)) // first, so that the links are no older
		if err != nil {
			return err
		}
		found, err := c.links.Lookup(ctx, keys)
		for key, group := range found {
			if c.Journal.Unchanged(key, reached) {
				current[key] = group
			}
		}
		return err
	})
	c.fromReplica.Add(uint64(len(current)))
	return current
}

// landFound lands the flights whose key is in found, and returns the rest.
func (c *Cache) landFound(batch []*flight, found groups) (rest []*flight) {
	var landing []*flight
	for _, f := range batch {
		if _, has := found[f.key]; has {
			landing = append(landing, f)
		} else {
			rest = append(rest, f)
		}
	}
	c.land(landing, found, time.Time{}, nil)
	return rest
}

func keysOf(batch []*flight) []codes.Key {
	keys := make([]codes.Key, len(batch))
	for i, f := range batch {
		keys[i] = f.key
	}
	return keys
}
