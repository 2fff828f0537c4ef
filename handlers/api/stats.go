package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"shorthop/models/access"
	"shorthop/models/clicks"
	"shorthop/models/stats"
)

const (
	maxRows = clicks.MaxValues
	other   = "(other)"
)

// Stats are the figures of a range. Each breakdown adds up to totalClicks: the
// value "(none)" is unknown or direct, and "(other)" is all that is not listed.
type Stats struct {
	ShortURL         string           `json:"shortUrl"`
	From             string           `json:"from"`
	To               string           `json:"to"`
	Zone             string           `json:"tz"`
	TotalClicks      int64            `json:"totalClicks" doc:"People who were redirected."`
	QRScans          int64            `json:"qrScans" doc:"The clicks that came from the QR code."`
	BotHits          int64            `json:"botHits" doc:"Crawlers, link previews, prefetches and empty user agents."`
	ClicksByDay      []DayClicks      `json:"clicksByDay" nullable:"false" doc:"Every day of the range, the empty ones too."`
	ClicksByCountry  []CountryClicks  `json:"clicksByCountry" nullable:"false"`
	ClicksByReferrer []ReferrerClicks `json:"clicksByReferrer" nullable:"false"`
	ClicksByDevice   []DeviceClicks   `json:"clicksByDevice" nullable:"false"`
	ClicksByOS       []OSClicks       `json:"clicksByOs" nullable:"false"`
	ClicksByBrowser  []BrowserClicks  `json:"clicksByBrowser" nullable:"false"`
}

type (
	// DayClicks is a row of Stats.
	DayClicks struct {
		Date   string `json:"date" format:"date"`
		Clicks int64  `json:"clicks"`
	}
	// CountryClicks is a row of Stats.
	CountryClicks struct {
		Value  string `json:"country" doc:"ISO 3166-1 alpha-2."`
		Clicks int64  `json:"clicks"`
	}
	// ReferrerClicks is a row of Stats.
	ReferrerClicks struct {
		Value  string `json:"referrer" doc:"A host, without www."`
		Clicks int64  `json:"clicks"`
	}
	// DeviceClicks is a row of Stats.
	DeviceClicks struct {
		Value  string `json:"device"`
		Clicks int64  `json:"clicks"`
	}
	// OSClicks is a row of Stats.
	OSClicks struct {
		Value  string `json:"os"`
		Clicks int64  `json:"clicks"`
	}
	// BrowserClicks is a row of Stats.
	BrowserClicks struct {
		Value  string `json:"browser"`
		Clicks int64  `json:"clicks"`
	}
)

// StatsQuery is a range and its filters.
type StatsQuery struct {
	From string `query:"from" doc:"The first date, as YYYY-MM-DD. The default is all time."`
	To   string `query:"to" doc:"The last date."`
	Zone string `query:"tz" default:"UTC" doc:"The IANA time zone of the dates."`

	filters stats.Filters
}

// Resolve is for huma. The filters come from stats.Facets, as on the pages.
func (q *StatsQuery) Resolve(ctx huma.Context) []error {
	q.filters = stats.FiltersFrom(ctx.Query)
	return nil
}

func filterParameters() []*huma.Param {
	var parameters []*huma.Param
	for _, facet := range stats.Facets() {
		parameters = append(parameters, &huma.Param{
			Name: facet.Name, In: "query", Schema: &huma.Schema{Type: huma.TypeString},
			Description: "Narrows every figure to this value, or to " + stats.None + ".",
		})
	}
	return parameters
}

type linkStatsInput struct {
	LinkPath
	StatsQuery
}

func (p Parts) registerStats(api huma.API) {
	route(api, http.MethodGet, "/urls/{shortCode}/stats", huma.Operation{OperationID: "linkStats", Summary: "Read a link's figures", Parameters: filterParameters()}, p.linkStats)
}

func (p Parts) linkStats(ctx context.Context, actor access.Actor, in *linkStatsInput) (*reply[Stats], error) {
	link, err := p.find(ctx, actor, in.LinkPath)
	if err != nil {
		return nil, err
	}
	report, err := p.Stats.OfLink(ctx, actor, link.ID, stats.Query{From: in.From, To: in.To, Zone: in.Zone, Grain: stats.Day, Filters: in.filters})
	if err != nil {
		return nil, err
	}
	body := Stats{
		ShortURL: link.ShortURL, From: report.First.Format(time.DateOnly), To: report.Last.Format(time.DateOnly), Zone: report.Zone.String(),
		TotalClicks: report.Clicks, QRScans: report.Scans, BotHits: report.Bots, ClicksByDay: []DayClicks{},
		ClicksByCountry: rows[CountryClicks](report, clicks.Country), ClicksByReferrer: rows[ReferrerClicks](report, clicks.Referrer),
		ClicksByDevice: rows[DeviceClicks](report, clicks.Device), ClicksByOS: rows[OSClicks](report, clicks.OS),
		ClicksByBrowser: rows[BrowserClicks](report, clicks.Browser),
	}
	for _, point := range report.Timeline {
		body.ClicksByDay = append(body.ClicksByDay, DayClicks{point.Start.Format(time.DateOnly), point.Clicks})
	}
	return &reply[Stats]{body}, nil
}

// rows gives a breakdown the JSON names of R, which is a stats.Row with other tags.
func rows[R any](report *stats.Report, dimension clicks.Dimension) []R {
	all := []R{}
	for _, row := range report.Top(dimension, maxRows) {
		if row.Value = cmp.Or(row.Value, stats.None); row.Value == clicks.Overflow {
			row.Value = other
		}
		named, _ := reflect.TypeAssert[R](reflect.ValueOf(row).Convert(reflect.TypeFor[R]()))
		all = append(all, named)
	}
	return all
}
