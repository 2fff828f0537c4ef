package clicks

import "gorm.io/gorm"

// recount works a day's rollup out afresh. It folds its smallest values as it
// grows, so that a day of endless referrers takes bounded memory.
type recount struct {
	clicks, bots int64
	tally        Tally
	limit        int
	listed       Tally // values that keep their place, however small
	folded       bool
}

func (r *recount) add(key Key, count int64) {
	if r.tally[key] += count; len(r.tally) > 50*r.limit {
		r.fold()
		r.folded = true
	}
}

// fold leaves each dimension its limit of values.
func (r *recount) fold() {
	var kept [Dimensions]int
	keys := r.tally.ranked()
	for _, listed := range []bool{true, false} {
		for _, key := range keys {
			if key.IsTime() || key.Value == Overflow || (r.listed[key] > 0) != listed {
				continue
			}
			if kept[key.Dimension]++; kept[key.Dimension] > r.limit {
				r.tally[Key{key.Dimension, Overflow}] += r.tally[key]
				delete(r.tally, key)
			}
		}
	}
}

// recountWith returns the rollup of what read adds. A dimension with over limit
// values keeps those that are listed, and then the most clicked.
func recountWith(limit int, listed Tally, read func(*recount) error) (Rollup, error) {
	r := recount{tally: Tally{}, limit: limit, listed: listed}
	if err := read(&r); err != nil {
		return Rollup{}, err
	}
	if r.fold(); r.folded && listed == nil {
		// A value that was folded and came again is short of clicks, so count the chosen ones once more.
		return recountWith(limit, r.tally, read)
	}
	packed, err := r.tally.mergeInto("", limit, nil)
	return Rollup{Clicks: r.clicks, Bots: r.bots, Tally: string(packed)}, err
}

func (r *recount) addVisit(v visit) {
	if r.tally.addTime(v.atMs, v.visitor == 0, v.scan); v.visitor != 0 {
		r.clicks++
	} else {
		r.bots++
	}
}

func (r *recount) addTraits(c *Click, count int64) { c.EachTrait(func(key Key) { r.add(key, count) }) }

func recountLinkDay(tx *gorm.DB, raw Warehouse, workspaceID, linkID, day int64, listed Tally) (Rollup, error) {
	return recountWith(MaxValues, listed, func(r *recount) error { return raw.recount(tx, workspaceID, linkID, day, r) })
}

func (at workspaceDay) sumLinks(tx *gorm.DB, listed Tally) (Rollup, error) {
	return recountWith(maxWorkspaceValues, listed, func(r *recount) error {
		return eachRollup(at.in(tx, "link_days"), "link_id", func(link Rollup) error {
			r.clicks, r.bots = r.clicks+link.Clicks, r.bots+link.Bots
			_ = EachCount(link.Tally, r.add) // what is left of a damaged one is better than nothing
			return nil
		})
	})
}
