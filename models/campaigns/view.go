package campaigns

import (
	"maps"
	"slices"
	"strings"

	"shorthop/models/fault"
)

const maxPageSize = 500

// View asks for one page of a table.
type View struct {
	Sort  string // a column's key, after a minus for the largest first; empty for the table's default
	Page  int    // from 1; one out of range is the nearest that exists
	Limit int    // the rows on a page
	// Currency is the only one that counts in a sort by revenue. Empty is the one with the most sales.
	Currency string
}

// Window is the page that a view led to.
type Window struct {
	View
	Total int // the rows on all pages
}

// Pages is at least 1.
func (w Window) Pages() int { return max(1, (w.Total+w.Limit-1)/w.Limit) }

// Span is the index of the page's first row, and of the one after its last.
func (w Window) Span() (from, until int) {
	return (w.Page - 1) * w.Limit, min(w.Page*w.Limit, w.Total)
}

// orders has, by a column's key, how two rows compare in it.
type orders[Row any] map[string]func(a, b Row) int

// arrange sorts rows in place, and returns the page that view asks for. Equal rows keep their order.
func arrange[Row any](rows []Row, view View, by orders[Row]) ([]Row, Window, error) {
	key, descending := strings.CutPrefix(view.Sort, "-")
	compare := by[key]
	if compare == nil {
		keys := strings.Join(slices.Sorted(maps.Keys(by)), ", ")
		const unknown = "Sort by one of %s. A minus before it reverses the order."
		return nil, Window{}, fault.At("sort", "invalid_sort", unknown, keys)
	}
	if view.Limit < 1 || view.Limit > maxPageSize {
		return nil, Window{}, fault.At("limit", "invalid_limit", "A page holds 1 to %d rows.", maxPageSize)
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		if descending {
			return compare(b, a)
		}
		return compare(a, b)
	})
	window := Window{View: view, Total: len(rows)}
	window.Page = min(max(view.Page, 1), window.Pages())
	from, until := window.Span()
	return rows[from:until], window, nil
}
