package resolve

import (
	"encoding/binary"
	"strconv"
	"time"

	"shorthop/models/changes"
	"shorthop/models/codes"
	"shorthop/models/links"
)

// An entry in Redis is a position in the feed, and then a packed links.Group.
// Nothing ever deletes one: a reader passes over those that its journal shows
// to be outdated. Unknown keys are never stored, so a new link needs no change row.
const (
	redisLifetime = 24 * time.Hour
	positionBytes = 8 + 4
)

func redisKey(key codes.Key) string {
	return links.PackFormat + ":" + strconv.FormatInt(key.DomainID, 10) + ":" + key.Folded
}

// readRedis returns the keys that Redis has in their present version.
func (c *Cache) readRedis(keys []codes.Key) groups {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = redisKey(key)
	}
	current := groups{}
	for i, value := range c.Redis.Get(names) {
		if len(value) < positionBytes {
			continue
		}
		entry := []byte(value)
		at := changes.Position{ID: int64(binary.BigEndian.Uint64(entry)), Mark: binary.BigEndian.Uint32(entry[8:])}
		if group, err := links.Unpack(entry[positionBytes:]); err == nil && c.Journal.Current(keys[i], at) {
			current[keys[i]] = group
		}
	}
	c.fromRedis.Add(uint64(len(current)))
	return current
}

// fillRedis stores groups that were read at a position.
func (c *Cache) fillRedis(fresh groups, at changes.Position) {
	if len(fresh) == 0 || !c.Redis.Up() {
		return
	}
	entries := make(map[string][]byte, len(fresh))
	for key, group := range fresh {
		header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(at.ID)), at.Mark)
		// One that has changed since would only take the place of a newer one.
		if entry, err := group.Pack(header); err == nil && c.Journal.Current(key, at) {
			entries[redisKey(key)] = entry
		}
	}
	c.Redis.Set(entries, redisLifetime)
}
