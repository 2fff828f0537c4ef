package clicks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"gorm.io/gorm"

	"shorthop/internal/database"
)

// maxKinds is how many different clicks sift keeps apart. Past that, it reads each one's traits.
const maxKinds = 30_000

// visit is when a click came, and from whom.
type visit struct {
	linkID, atMs int64
	visitor      int64 // 0 for a bot
	scan         bool
}

// textTraitColumns are textTraits' columns. After the first, they are in the order of their dimensions.
var textTraitColumns = []string{
	"bot", "country", "device", "os", "browser", "language", "referrer", "source",
	"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content",
}

func (c *Click) textTraits() []*string {
	return []*string{
		&c.Bot, &c.Country, &c.Device, &c.OS, &c.Browser, &c.Language, &c.Referrer, &c.Source,
		&c.UTMSource, &c.UTMMedium, &c.UTMCampaign, &c.UTMTerm, &c.UTMContent,
	}
}

// traitFields points to the variant, and then to the text traits.
func (c *Click) traitFields() []any {
	fields := []any{&c.Variant}
	for _, trait := range c.textTraits() {
		fields = append(fields, trait)
	}
	return fields
}

// kind is the same for clicks with the same traits, and odd for a QR scan.
func (c *Click) kind() int64 {
	packed := append(make([]byte, 0, 256), byte(c.Variant))
	for _, trait := range c.textTraits() {
		packed = append(append(packed, *trait...), 0)
	}
	kind := int64(xxhash.Sum64(packed)>>1) &^ 1
	if c.QR {
		kind++
	}
	return kind
}

// sift streams the selected rows. each gets every one. alike, unless
// nil, then gets each distinct set of traits with how many clicks have it. Most
// clicks are like others, and the database spends its time by the column, so
// only one of each kind is read whole. It must run in a snapshot, or under the link's lock.
func (s Selection) sift(tx *gorm.DB, each func(visit), alike func(c *Click, count int64)) error {
	type example struct{ linkID, atMs, count int64 }
	var (
		v     visit
		kind  int64
		kinds = map[int64]*example{}
	)
	query := s.raw(tx).Session(&gorm.Session{})
	columns, fields := "at_ms, visitor, kind", []any{&v.atMs, &v.visitor, &kind}
	if !s.Whole && len(s.LinkIDs) == 1 {
		v.linkID = s.LinkIDs[0]
	} else {
		columns, fields = columns+", link_id", append(fields, &v.linkID)
	}
	err := database.EachOfMany(query.Select(columns), fields, func() error {
		v.scan = kind&1 == 1
		each(v)
		if known := kinds[kind]; known != nil {
			known.count++
		} else if alike != nil && len(kinds) < maxKinds {
			kinds[kind] = &example{v.linkID, v.atMs, 1}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(kinds) == maxKinds {
		return eachTraits(query, func(_ int64, c *Click) { alike(c, 1) })
	}
	for some := range slices.Chunk(slices.Collect(maps.Values(kinds)), digestBatch) {
		moments := map[int64][]string{}
		for _, e := range some {
			moments[e.linkID] = append(moments[e.linkID], fmt.Sprint(e.atMs))
		}
		var rows []string
		for link, all := range moments {
			rows = append(rows, fmt.Sprintf("(link_id = %d AND at_ms IN (%s))", link, strings.Join(all, ",")))
		}
		examples := query.Session(&gorm.Session{NewDB: true}).Table("access_log").Where("(" + strings.Join(rows, " OR ") + ")")
		err := eachTraits(examples, func(kind int64, c *Click) {
			if e := kinds[kind]; e != nil {
				alike(c, e.count)
				delete(kinds, kind)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func eachTraits(query *gorm.DB, visit func(kind int64, c *Click)) error {
	var (
		c    Click
		kind int64
	)
	query = query.Select("kind, variant, " + strings.Join(textTraitColumns, ", "))
	return database.Each(query, append([]any{&kind}, c.traitFields()...), func() error {
		visit(kind, &c)
		return nil
	})
}
