package statsview

import (
	"fmt"
	"math"

	"shorthop/models/stats"
)

// figure is one of the headline's.
type figure struct {
	id, name    string
	now, before int64
}

func headline(r *stats.Report) []figure {
	return []figure{
		{"clicks", "Clicks", r.Clicks, r.Before.Clicks}, {"visitors", "Unique visitors", r.Visitors, r.Before.Visitors},
		{"scans", "QR scans", r.Scans, r.Before.Scans}, {"bots", "Bot hits", r.Bots, r.Before.Bots},
	}
}

// change is empty when there is nothing to compare with. More bots are neither good nor bad.
func (f figure) change() (text, trend string) {
	if f.before == 0 {
		return "", ""
	}
	percent := math.Round(100 * float64(f.now-f.before) / float64(f.before))
	switch {
	case percent > 0:
		text, trend = fmt.Sprintf("+%.0f%%", percent), "active"
	case percent < 0:
		text, trend = fmt.Sprintf("−%.0f%%", -percent), "blocked"
	default:
		text = "±0%"
	}
	if f.id == "bots" {
		trend = ""
	}
	return text, trend
}
