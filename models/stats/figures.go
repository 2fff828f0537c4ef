package stats

import (
	"strings"

	"shorthop/models/clicks"
)

// What one report keeps apart, which bounds its memory. The rest is "other".
const (
	maxValues = 10_000
	maxLinks  = 500_000
)

// figures is what has been counted so far.
type figures struct {
	Totals
	traits [clicks.Dimensions]map[string]int64
	links  map[int64]int64
	days   []int64 // those with any row
}

func newFigures() figures {
	f := figures{links: map[int64]int64{}}
	for i := range f.traits {
		f.traits[i] = map[string]int64{}
	}
	return f
}

func (f *figures) addTrait(key clicks.Key, count int64) {
	values := f.traits[key.Dimension]
	if len(values) >= maxValues && values[key.Value] == 0 {
		key.Value = clicks.Overflow
	}
	values[key.Value] += count
}

func (f *figures) addLink(id, count int64) {
	if len(f.links) < maxLinks || f.links[id] > 0 {
		f.links[id] += count
	}
}

// merge uses other up.
func (f *figures) merge(other *figures) {
	f.add(other.Totals)
	f.days = append(f.days, other.days...)
	for dimension, values := range other.traits {
		for value, count := range values {
			// The value points into a whole tally, which must not be kept for it.
			f.addTrait(clicks.Key{Dimension: clicks.Dimension(dimension), Value: strings.Clone(value)}, count)
		}
	}
	if len(other.links) > len(f.links) {
		f.links, other.links = other.links, f.links
	}
	for id, count := range other.links {
		f.addLink(id, count)
	}
}

func (t *Totals) add(other Totals) {
	t.Clicks, t.Visitors, t.Scans, t.Bots = t.Clicks+other.Clicks, t.Visitors+other.Visitors, t.Scans+other.Scans, t.Bots+other.Bots
}
