package clicks

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"gorm.io/gorm"

	"shorthop/internal/database"
)

const (
	// maxDigestLinks is how many of a day's links a workspace's digest lists: the most clicked.
	maxDigestLinks = 250_000
	// digestBatch is how many links' digests are in memory, and in one statement.
	digestBatch = 200
)

// Visitors counts distinct visitors in at most 64 KB. It is all but exact up to
// 20,000, and then has a standard error of 0.4%.
type Visitors struct{ *hyperloglog.Sketch }

// NewVisitors starts at none.
func NewVisitors() Visitors { return Visitors{hyperloglog.New16()} }

// Add notes a click's visitor. Adding one again changes nothing.
func (v Visitors) Add(visitor int64) { v.InsertHash(uint64(visitor)) }

// Count is how many there are.
func (v Visitors) Count() int64 { return int64(v.Estimate()) }

// digest holds what is too large to rewrite with each batch of clicks: a day's
// visitors and, for a workspace, its clicks by link. A job stores it, and a
// reader adds the raw clicks since. When the two do not add up to the rollup,
// clicks came late or were erased, and the day is read again.
type digest struct {
	clicks, untilMs int64 // it has counted so many clicks, all before this instant
	visitors        Visitors
	links           map[int64]int64
}

func newDigest(day int64) *digest {
	return &digest{untilMs: day * DayMillis, visitors: NewVisitors()}
}

// load leaves d empty when the stored sketch is damaged.
func (d *digest) load(clicks, untilMs int64, sketch []byte) bool {
	if d.visitors.UnmarshalBinary(sketch) != nil {
		return false
	}
	d.clicks, d.untilMs = clicks, untilMs
	return true
}

// row is the columns clicks, until_ms, visitors and sketch.
func (d *digest) row() ([]any, error) {
	count := d.visitors.Count()
	sketch, err := d.visitors.MarshalBinary()
	return []any{d.clicks, d.untilMs, count, sketch}, err
}

// addsUp reports whether a digest that has counted so many clicks, the latest
// of them just now, has all that its rollup has. ClickHouse gets a batch before
// the rollups do, so some of the latest may be extra.
func addsUp(counted, latest, rolledUp int64) bool {
	return rolledUp <= counted && counted-latest <= rolledUp
}

// linkDigests returns the digests of rollups of one day, brought up to untilMs.
func linkDigests(tx *gorm.DB, raw Warehouse, rollups []Rollup, untilMs int64) (map[int64]*digest, error) {
	day, all := rollups[0].Day, map[int64]*digest{}
	for _, r := range rollups {
		all[r.LinkID] = newDigest(day)
	}
	var (
		link, clicks, until int64
		sketch              sql.RawBytes
	)
	stored := tx.Table("link_digests").Select("link_id, clicks, until_ms, sketch").Where("day = ? AND link_id IN ?", day, database.Numbers(slices.Collect(maps.Keys(all))))
	err := database.Each(stored, []any{&link, &clicks, &until, &sketch}, func() error {
		// A digest that is ahead of our clock cannot give clicks back, so its day is counted again.
		if until > untilMs {
			clicks, until = 0, day*DayMillis
		}
		all[link].load(clicks, until, slices.Clone(sketch))
		return nil
	})
	// The first round reads on from where each digest ends, and the second the whole day.
	for round := 0; round < 2 && err == nil; round++ {
		rollups = slices.DeleteFunc(slices.Clone(rollups), func(r Rollup) bool { return all[r.LinkID].clicks == r.Clicks })
		if len(rollups) == 0 {
			break
		}
		spans := make([]span, len(rollups))
		for i, r := range rollups {
			spans[i] = span{r.WorkspaceID, r.LinkID, all[r.LinkID].untilMs}
		}
		latest, later := map[int64]int64{}, map[int64]int64{}
		err = raw.eachVisit(tx, day, spans, func(link, at, visitor int64) {
			all[link].visitors.Add(visitor)
			if latest[link]++; at >= untilMs {
				later[link]++
			}
		})
		rollups = slices.DeleteFunc(rollups, func(r Rollup) bool {
			d := all[r.LinkID]
			counted := d.clicks + latest[r.LinkID]
			done := addsUp(counted, latest[r.LinkID], r.Clicks) || d.untilMs == day*DayMillis
			if d.clicks, d.untilMs = 0, day*DayMillis; done {
				d.clicks, d.untilMs = max(counted, r.Clicks)-later[r.LinkID], untilMs
			}
			return done
		})
	}
	return all, err
}

// digest returns the day's, brought up to untilMs. clicks is what its rollup has.
func (at workspaceDay) digest(tx *gorm.DB, raw Warehouse, clicks, untilMs int64) (*digest, error) {
	var stored struct {
		Clicks, UntilMs int64
		Links, Sketch   []byte
	}
	if err := at.in(tx, "workspace_digests").Limit(1).Scan(&stored).Error; err != nil {
		return nil, err
	}
	if stored.UntilMs > untilMs {
		return at.digestFromLinks(tx, raw, untilMs)
	}
	d := newDigest(at.Day)
	if d.links = map[int64]int64{}; d.load(stored.Clicks, stored.UntilMs, stored.Sketch) {
		eachPackedLink(stored.Links, func(link, count int64) { d.links[link] = count })
	}
	var latest, later int64
	err := raw.eachVisit(tx, at.Day, []span{{at.WorkspaceID, 0, d.untilMs}}, func(link, atMs, visitor int64) {
		latest++
		if d.visitors.Add(visitor); atMs >= untilMs {
			later++
		} else {
			d.clicks++
			d.links[link]++
		}
	})
	if d.untilMs = untilMs; err != nil || addsUp(d.clicks+later, latest, clicks) {
		return d, err
	}
	return at.digestFromLinks(tx, raw, untilMs)
}

func (at workspaceDay) digestFromLinks(tx *gorm.DB, raw Warehouse, untilMs int64) (*digest, error) {
	d := &digest{untilMs: untilMs, visitors: NewVisitors(), links: map[int64]int64{}}
	for after := int64(0); ; {
		var rollups []Rollup
		err := at.in(tx, "link_days").Select("workspace_id, link_id, day, clicks").Where("link_id > ? AND clicks > 0", after).Order("link_id").Limit(digestBatch).Scan(&rollups).Error
		if err != nil || len(rollups) == 0 {
			return d, err
		}
		if err := d.addLinks(tx, raw, rollups); err != nil {
			return nil, err
		}
		after = rollups[len(rollups)-1].LinkID
	}
}

func (d *digest) addLinks(tx *gorm.DB, raw Warehouse, rollups []Rollup) error {
	parts, err := linkDigests(tx, raw, rollups, d.untilMs)
	if err != nil {
		return err
	}
	for link, part := range parts {
		d.clicks, d.links[link] = d.clicks+part.clicks, part.clicks
		if err := d.visitors.Merge(part.visitors.Sketch); err != nil {
			return err
		}
	}
	return nil
}

// packLinks writes uvarints: for each link, its id less the one before, and its clicks.
func packLinks(links map[int64]int64) []byte {
	ids := slices.Collect(maps.Keys(links))
	if len(ids) > maxDigestLinks {
		slices.SortFunc(ids, func(a, b int64) int { return cmp.Compare(links[b], links[a]) })
		ids = ids[:maxDigestLinks]
	}
	slices.Sort(ids)
	packed, before := []byte{}, int64(0)
	for _, id := range ids {
		if links[id] > 0 {
			packed, before = binary.AppendUvarint(binary.AppendUvarint(packed, uint64(id-before)), uint64(links[id])), id
		}
	}
	return packed
}

// eachPackedLink stops at any damage. A report shows the clicks of the rest as other links'.
func eachPackedLink(packed []byte, visit func(linkID, clicks int64)) {
	for id := int64(0); ; {
		step, idSize := binary.Uvarint(packed)
		if idSize <= 0 {
			return
		}
		count, countSize := binary.Uvarint(packed[idSize:])
		if countSize <= 0 {
			return
		}
		id, packed = id+int64(step), packed[idSize+countSize:]
		visit(id, int64(count))
	}
}
