// Package bulkview holds the pages that change many links at once: find and replace, and actions on a selection.
package bulkview

import (
	"context"
	"strings"
	"time"

	"shorthop/models/bulk"
	"shorthop/models/links"
	"shorthop/views/ui"
)

// wording is how the pages speak of an action. In both texts, %s stands for the links.
type wording struct{ order, done string }

var wordings = map[links.Action]wording{
	links.Pause:       {"Pause %s", "Paused %s"},
	links.Resume:      {"Resume %s", "Resumed %s"},
	links.Archive:     {"Archive %s", "Archived %s"},
	links.Unarchive:   {"Unarchive %s", "Unarchived %s"},
	links.Delete:      {"Delete %s", "Deleted %s"},
	links.Restore:     {"Restore %s", "Restored %s"},
	links.AddTags:     {"Tag %s", "Tagged %s"},
	links.DropTags:    {"Remove tags from %s", "Untagged %s"},
	links.SetExpiry:   {"Set the expiry of %s", "Set the expiry of %s"},
	links.SetCampaign: {"Set the campaign of %s", "Set the campaign of %s"},
	links.SetUTM:      {"Add UTM parameters to %s", "Added UTM parameters to %s"},
	links.Track:       {"Track conversions on %s", "Turned on conversion tracking for %s"},
	links.Untrack:     {"Stop tracking conversions on %s", "Turned off conversion tracking for %s"},
	links.Replace:     {"Replace in %s", "Replaced destinations in %s"},
}

// Offers reports whether an action can be done to a selection.
func Offers(action links.Action) bool {
	_, known := wordings[action]
	return known && action != links.Replace
}

func order(action links.Action, count int64) string {
	return strings.Replace(wordings[action].order, "%s", ui.Count(count, "link"), 1)
}

// Done says what an action did to some links, such as "3 links" or "/summer".
func Done(action links.Action, which string) string {
	return strings.Replace(wordings[action].done, "%s", which, 1) + "."
}

// Summary says what a change that has ended did.
func Summary(change bulk.Change) string {
	var sentences []string
	if change.State == bulk.Undone {
		sentences = append(sentences, "Put back "+ui.Count(change.Restored, "link")+".")
		if change.Kept > 0 {
			sentences = append(sentences, ui.Count(change.Kept, "link")+" could not be put back.")
		}
		return strings.Join(sentences, " ")
	}
	if change.Changed > 0 || change.Unchanged == 0 {
		sentences = append(sentences, Done(change.Operation.Action, ui.Count(change.Changed, "link")))
	}
	if change.Unchanged > 0 {
		sentences = append(sentences, ui.Count(change.Unchanged, "link")+" needed no change.")
	}
	if change.Refused > 0 {
		sentences = append(sentences, ui.Count(change.Refused, "link")+" could not be changed.")
	}
	return strings.Join(sentences, " ")
}

// SummaryWithDate is Summary for the list, whose rows do not show the expiry that was set.
func SummaryWithDate(ctx context.Context, change bulk.Change) string {
	if change.Operation.Action != links.SetExpiry {
		return Summary(change)
	}
	return Summary(change) + " " + values(ctx, change.Operation) + "."
}

// title names a change in a list, and on its page.
func title(change bulk.Change) string {
	if operation := change.Operation; operation.Action == links.Replace {
		return "Replace " + operation.Find + " with " + operation.Replace
	}
	return order(change.Operation.Action, change.Total)
}

// values says what an operation sets, or is empty when its title says it all.
func values(ctx context.Context, operation links.Operation) string {
	switch operation.Action {
	case links.AddTags, links.DropTags:
		return strings.Join(operation.Tags, ", ")
	case links.SetCampaign:
		if *operation.Campaign == "" {
			return "No campaign"
		}
		return *operation.Campaign
	case links.SetExpiry:
		if operation.ExpiresAt == nil {
			return "Never expires"
		}
		return "Expires " + ui.Date(ctx, operation.ExpiresAt.Add(-time.Millisecond))
	case links.SetUTM:
		var pairs []string
		for _, part := range operation.UTM.Parts() {
			if *part.Value != "" {
				pairs = append(pairs, "utm_"+part.Name+"="+*part.Value)
			}
		}
		return strings.Join(pairs, ", ")
	}
	return ""
}

func testedLinks(tests links.EndedTests) string {
	var names []string
	for _, shortURL := range tests.ShortURLs {
		names = append(names, ui.Bare(shortURL))
	}
	list := strings.Join(names, ", ")
	if unnamed := tests.Count - int64(len(names)); unnamed > 0 {
		list += " and " + ui.Number(unnamed) + " more"
	}
	return list
}

// filterWords lists a filter's conditions.
func filterWords(filter links.Query) []string {
	var words []string
	for _, condition := range []struct{ name, value string }{
		{"Search", filter.Search}, {"Status", string(filter.Status)}, {"Tag", filter.Tag},
		{"Campaign", filter.Campaign}, {"Domain", filter.Domain},
	} {
		if condition.value != "" {
			words = append(words, condition.name+": "+condition.value)
		}
	}
	if filter.IDs != nil {
		words = append(words, "Ticked: "+ui.Count(int64(len(*filter.IDs)), "link"))
	}
	if filter.Creator != 0 {
		words = append(words, "Made by one member")
	}
	return words
}

// outcomeWords names an outcome, and says what it means.
var outcomeWords = map[bulk.Outcome]struct{ name, meaning string }{
	bulk.Changed:   {"Changed", "Each link’s history has its earlier values."},
	bulk.Unchanged: {"Needed no change", "These were already so."},
	bulk.Refused:   {"Refused", "These stayed as they were."},
	bulk.Waiting:   {"Not reached", "The change ended before it came to these."},
	bulk.Restored:  {"Put back", "These are as they were before the change."},
	bulk.Kept:      {"Not put back", "The undo left these as they are. Each link’s history can take it further back."},
}

// Outcomes lists those that a change's links have, the ones that need attention first.
func Outcomes(change bulk.Change) []bulk.Outcome {
	var present []bulk.Outcome
	first := []bulk.Outcome{bulk.Refused, bulk.Changed}
	if change.State == bulk.Undone {
		first = []bulk.Outcome{bulk.Kept, bulk.Restored, bulk.Refused}
	} else {
		first = append(first, bulk.Kept, bulk.Restored)
	}
	for _, outcome := range append(first, bulk.Unchanged, bulk.Waiting) {
		if change.Count(outcome) > 0 {
			present = append(present, outcome)
		}
	}
	return present
}
