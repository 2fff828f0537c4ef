// Package abtestview shows a link's A/B tests.
package abtestview

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"shorthop/models/abtests"
	"shorthop/models/links/routing"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

// lateAfter is the delay from which the page says that its figures are behind.
const lateAfter = 5 * time.Second

// Path is the page of a link's tests.
func Path(linkID int64) string { return paths.LinkAction(linkID, "ab-tests") }

// fieldsOf makes a form name its test, so that an old page cannot act on a later one.
func fieldsOf(test abtests.Test) url.Values { return url.Values{"test": {strconv.Itoa(test.Number)}} }

func percent(rate float64) string {
	if rate > 0 && rate < 0.01 {
		return fmt.Sprintf("%.2f%%", 100*rate)
	}
	return fmt.Sprintf("%.1f%%", 100*rate)
}

func intervalWords(variant abtests.Variant) string {
	low, high := variant.Interval()
	return percent(low) + " to " + percent(high)
}

func trafficShare(test abtests.Test, variant abtests.Variant) string {
	total := 0
	for _, one := range test.Variants {
		total += one.Weight
	}
	return ui.TrafficShare(int64(variant.Weight), int64(total))
}

// explanation goes under the verdict.
func explanation(test abtests.Test) string {
	hasConverted := func(variant abtests.Variant) bool { return variant.Converted > 0 }
	switch test.Verdict() {
	case abtests.HasWinner:
		return "The difference is too large to put down to chance, at 95% confidence."
	case abtests.TooEarly:
		if !slices.ContainsFunc(test.Variants, hasConverted) {
			return "No visitor has converted yet. Your site must report its leads or sales to find a winner."
		}
		return "The differences so far could be chance. You can look as often as you like: the test allows for that."
	case abtests.NoWinner:
		if !slices.ContainsFunc(test.Variants, hasConverted) {
			return "No visitor converted, so there was nothing to compare."
		}
		return "The differences could have been chance."
	default:
		if test.Running() {
			return "Clicks only show how the visitors were split. Turn on “Track conversions” in the link's settings, " +
				"and have your site report its leads or sales. The results count from then."
		}
		return "No winner could be found without them. Each variant's clicks are in the link's analytics."
	}
}

// period says when a test ran, and how it ended.
func period(ctx context.Context, test abtests.Test) string {
	started := ui.Date(ctx, test.Started())
	if test.Running() {
		return fmt.Sprintf("Test %d · Running since %s", test.Number, started)
	}
	ending := "Ended by hand"
	switch test.Ending {
	case abtests.Automatically:
		ending = "Ended itself"
	case abtests.ByEdit:
		ending = "Ended by a change of its variants or tracking"
	case abtests.ByExpiry:
		ending = "Ended as the link had expired"
	}
	if test.Kept > 0 {
		ending += ", keeping " + routing.VariantName(test.Kept)
	}
	days := started
	if ended := ui.Date(ctx, test.Ended()); ended != started {
		days += " to " + ended
	}
	return fmt.Sprintf("Test %d · %s · %s", test.Number, days, ending)
}

// bar is a variant's interval and rate, as SVG lengths on a scale that the test's variants share.
type bar struct{ start, width, rate string }

func barOf(test abtests.Test, variant abtests.Variant) bar {
	var scale float64
	for _, one := range test.Variants {
		if _, high := one.Interval(); one.Visitors > 0 {
			scale = max(scale, high)
		}
	}
	length := func(rate float64) string { return fmt.Sprintf("%.1f%%", 100*rate/scale) }
	low, high := variant.Interval()
	return bar{start: length(low), width: length(high - low), rate: length(variant.Rate())}
}
