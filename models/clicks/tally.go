package clicks

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strconv"

	"shorthop/internal/visitor"
)

// Dimension is one way to break clicks down. The numbers are stored, so new
// ones go at the end.
type Dimension uint8

// The first three count by quarter of an hour: the value is one byte, the
// quarter's number in its UTC day. BotKind and PreviewedIn count bots' hits,
// and the others people's clicks.
const (
	ClicksAt Dimension = iota + 1
	BotsAt
	ScansAt
	Country
	Device
	OS
	Browser
	Language
	Referrer
	Source
	UTMSource
	UTMMedium
	UTMCampaign
	UTMTerm
	UTMContent
	Variant
	BotKind
	PreviewedIn
	// Dimensions is one more than the last.
	Dimensions
)

const (
	// MaxValues is how many distinct values one dimension keeps for one link
	// and day. Visitors choose referrers and UTM values, so there must be a limit.
	MaxValues = 250
	// maxWorkspaceValues is the same for a workspace's day.
	maxWorkspaceValues = 1000
	// Overflow stands for the values that found no room. No real value has a
	// control character.
	Overflow = "\x00"
	// None is how filters and the API spell an unknown value, so a click that brings it has none.
	None = "(none)"

	tallyVersion = 1
)

// ErrDamaged means that a stored tally cannot be read.
var ErrDamaged = errors.New("a stored rollup is damaged; the job rebuild-rollups repairs it")

// Key is one value of one dimension.
type Key struct {
	Dimension Dimension
	Value     string
}

// Tally counts the clicks of one UTC day. Unknown values are left out: they
// are what remains of the total.
//
// A whole tally is stored in one row, so a click costs one rollup write where
// a row per dimension would cost a dozen. The stored form is a version byte,
// then for each count its dimension, its value's length, the value, and a uvarint.
type Tally map[Key]int64

// Add counts one click.
func (t Tally) Add(c *Click) {
	t.addTime(c.AtMs, c.Bot != "", c.QR)
	c.EachTrait(func(key Key) { t[key]++ })
}

func (t Tally) addTime(atMs int64, bot, scan bool) {
	quarter := string(rune(atMs % DayMillis / QuarterMillis))
	if bot {
		t[Key{BotsAt, quarter}]++
		return
	}
	if t[Key{ClicksAt, quarter}]++; scan {
		t[Key{ScansAt, quarter}]++
	}
}

// EachTrait visits the keys under which a click counts, but for those of its time.
func (c *Click) EachTrait(visit func(Key)) {
	if c.Bot != "" {
		if visit(Key{BotKind, c.Bot}); c.Bot == visitor.Preview && c.Source != "" {
			visit(Key{PreviewedIn, c.Source})
		}
		return
	}
	if c.Variant != 0 {
		visit(Key{Variant, strconv.FormatInt(c.Variant, 10)})
	}
	for _, key := range [...]Key{
		{Country, c.Country}, {Device, c.Device}, {OS, c.OS}, {Browser, c.Browser}, {Language, c.Language},
		{Referrer, c.Referrer}, {Source, c.Source}, {UTMSource, c.UTMSource}, {UTMMedium, c.UTMMedium},
		{UTMCampaign, c.UTMCampaign}, {UTMTerm, c.UTMTerm}, {UTMContent, c.UTMContent},
	} {
		if key.Value != "" {
			visit(key)
		}
	}
}

// IsTime reports whether the key is a quarter of an hour.
func (k Key) IsTime() bool { return k.Dimension <= ScansAt }

// Millis is when a time key's quarter starts, on a day.
func (k Key) Millis(day int64) int64 { return day*DayMillis + int64(k.Value[0])*QuarterMillis }

// EachCount calls visit for every count in a stored tally. Empty is valid.
func EachCount(stored string, visit func(Key, int64)) error {
	if stored == "" {
		return nil
	}
	if stored[0] != tallyVersion {
		return ErrDamaged
	}
	for rest := stored[1:]; rest != ""; {
		if len(rest) < 3 || len(rest) < 3+int(rest[1]) {
			return ErrDamaged
		}
		end := 2 + int(rest[1])
		key := Key{Dimension(rest[0]), rest[2:end]}
		count, size := binary.Uvarint([]byte(rest[end:min(len(rest), end+binary.MaxVarintLen64)]))
		if size <= 0 || key.Dimension == 0 || key.Dimension >= Dimensions || key.Value == "" {
			return ErrDamaged
		}
		visit(key, int64(count))
		rest = rest[end+size:]
	}
	return nil
}

// mergeInto returns stored with t added, and uses t up. A dimension keeps limit
// values. added, unless nil, gets t's counts under the keys that they went to.
// A negative count takes away, from the overflow where its value is not listed.
func (t Tally) mergeInto(stored string, limit int, added Tally) ([]byte, error) {
	merged := append(make([]byte, 0, len(stored)+16*len(t)), tallyVersion)
	var (
		values   [Dimensions]int
		overflow [Dimensions]int64
	)
	write := func(key Key, count int64) {
		merged = append(append(merged, byte(key.Dimension), byte(len(key.Value))), key.Value...)
		merged = binary.AppendUvarint(merged, uint64(count))
	}
	keep := func(key Key, count, more int64) {
		if count += more; !key.IsTime() && (key.Value == Overflow || values[key.Dimension] == limit || count < 0) {
			overflow[key.Dimension] += count
			key.Value = Overflow
		} else if count > 0 {
			values[key.Dimension]++
			write(key, count)
		}
		if added != nil && more != 0 {
			added[key] += more
		}
	}
	err := EachCount(stored, func(key Key, count int64) {
		more, found := t[key]
		if keep(key, count, more); found {
			delete(t, key)
		}
	})
	fresh := maps.Keys(t)
	if slices.Max(values[:])+len(t) > limit {
		fresh = slices.Values(t.ranked())
	}
	for key := range fresh {
		keep(key, 0, t[key])
	}
	for dimension, count := range overflow {
		if count > 0 {
			write(Key{Dimension(dimension), Overflow}, count)
		}
	}
	return merged, err
}

// ranked lists the keys by count and then by value, so that the same ones always find room.
func (t Tally) ranked() []Key {
	return slices.SortedFunc(maps.Keys(t), func(a, b Key) int { return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a.Value, b.Value)) })
}

// decode reads a stored tally.
func decode(stored string) (Tally, error) {
	t := Tally{}
	return t, EachCount(stored, func(key Key, count int64) { t[key] += count })
}
