// Package overviewview holds the page on which a member of several workspaces sees them all.
package overviewview

import (
	"fmt"
	"slices"
	"strings"

	"shorthop/models/overview"
	"shorthop/models/stats"
	"shorthop/views/locale"
	"shorthop/views/paths"
	"shorthop/views/statsview"
	"shorthop/views/ui"
)

// The size of a sparkline's drawing, which its viewBox repeats.
const (
	sparkWidth  = 120
	sparkHeight = 28
)

// sparkPoints scales each workspace's line to its own busiest day.
func sparkPoints(byDay []int64) string {
	most := float64(max(1, slices.Max(byDay)))
	points := make([]string, len(byDay))
	for i, count := range byDay {
		x := sparkWidth * float64(i) / float64(len(byDay)-1)
		y := 1 + (sparkHeight-2)*(1-float64(count)/most)
		points[i] = fmt.Sprintf("%.1f,%.0f", x, y)
	}
	return strings.Join(points, " ")
}

func sumOf(clients []overview.Client) (sum overview.Client) {
	for _, client := range clients {
		sum.Clicks += client.Clicks
		sum.Before += client.Before
		sum.Sample = sum.Sample || client.Sample
	}
	return sum
}

func pagePath(preset string, skip int64) string {
	return fmt.Sprintf("%s?range=%s&skip=%d", paths.AllClients, preset, max(0, skip))
}

// ranges returns the choices of range, and the label of the page's own.
func ranges(page overview.Page) (tabs []ui.Tab, current string) {
	for _, preset := range stats.Presets() {
		label := statsview.PresetLabel(locale.English(), preset)
		if slices.Contains(overview.Presets(), preset.Name) {
			tabs = append(tabs, ui.Tab{Label: label, Path: pagePath(preset.Name, page.Skipped)})
		}
		if preset.Name == page.Preset {
			current = label
		}
	}
	return tabs, current
}
