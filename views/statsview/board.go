// Package statsview draws a report.
package statsview

import (
	"cmp"
	"net/url"

	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/stats"
	"shorthop/views/charts"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// Board is a dashboard's content.
type Board struct {
	Path     string
	Query    stats.Query
	Report   *stats.Report // nil when the query has Problems
	Problems fault.Problems
}

// parameters is the whole view, which lives in the URL.
func (b Board) parameters() url.Values {
	parameters := url.Values{"range": {b.Query.Preset}, "from": {b.Query.From}, "to": {b.Query.To}}
	for name, value := range b.Query.Filters {
		parameters.Set(name, value)
	}
	return parameters
}

// with is this view's address with one parameter changed, or removed by "".
func (b Board) with(name, value string) string {
	parameters := b.parameters()
	parameters.Set(name, value)
	return paths.With(b.Path, parameters)
}

func (b Board) withoutRange() url.Values {
	parameters := b.parameters()
	for _, name := range []string{"range", "from", "to"} {
		parameters.Del(name)
	}
	return parameters
}

func (b Board) presets() (tabs []ui.Tab, current string) {
	for _, preset := range stats.Presets() {
		parameters := b.withoutRange()
		parameters.Set("range", preset.Name)
		tabs = append(tabs, ui.Tab{Label: preset.Label, Path: paths.With(b.Path, parameters)})
		if preset.Name == b.Query.Preset {
			current = preset.Label
		}
	}
	return tabs, current
}

// filterTo is where a click on a row leads: to its filter, or away from it when it is set.
func (b Board) filterTo(facet stats.Facet, value string) string {
	if b.Query.Filters[facet.Name] != "" {
		return b.with(facet.Name, "")
	}
	return b.with(facet.Name, cmp.Or(value, stats.None))
}

func (b Board) timeline() charts.Option {
	labels, counts := make([]string, len(b.Report.Timeline)), make([]int64, len(b.Report.Timeline))
	for i, point := range b.Report.Timeline {
		labels[i], counts[i] = pointLabel(b.Report.Period, point.Start), point.Clicks
	}
	return charts.Timeline(labels, charts.Series{Name: "Clicks", Counts: counts})
}

func (b Board) world() charts.Option {
	var places []charts.Place
	for _, row := range b.Report.Top(clicks.Country, clicks.MaxValues) {
		places = append(places, charts.Place{Code: row.Value, Name: label(clicks.Country, row.Value), Clicks: row.Clicks, Link: b.filterTo(facetOf(clicks.Country), row.Value)})
	}
	return charts.World(places)
}

func facetOf(dimension clicks.Dimension) stats.Facet {
	for _, facet := range stats.Facets() {
		if facet.Dimension == dimension {
			return facet
		}
	}
	return stats.Facet{Dimension: dimension}
}
