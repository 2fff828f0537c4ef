package handlers_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/clicks"
)

func rawOfDay(t *testing.T, site *testkit.Site, day int64) (all []clicks.Click) {
	t.Helper()
	testkit.Must(t, site.Warehouse.EachOfDay(t.Context(), day, func(c *clicks.Click) error {
		all = append(all, *c)
		return nil
	}))
	return all
}

func TestADayLeavesTheWarehouseAndComesBack(t *testing.T) {
	testkit.EachWarehouse(t, func(t *testing.T, flags ...string) {
		site, user := newSite(t, flags...)
		ctx, other, noon := t.Context(), site.User(), site.Clock.Now().Truncate(day).Add(-36*time.Hour)
		old := noon.UnixMilli() / clicks.DayMillis
		user.Shorten("one", "https://example.com/")
		other.Shorten("two", "https://example.com/")
		crowd(t, site, user, "one", noon, 5100) // over a page, in one millisecond
		crowd(t, site, other, "two", noon.Add(-time.Hour), 20)
		crowd(t, site, user, "one", noon.Add(-3*day), 2)
		crowd(t, site, user, "one", noon.Add(day), 3)
		days, err := site.Warehouse.DaysBefore(ctx, old+1)
		testkit.Must(t, err)
		testkit.Equal(t, "days", fmt.Sprint(days), fmt.Sprint([]int64{old - 3, old}))

		taken := rawOfDay(t, site, old)
		testkit.Equal(t, "rows", len(taken), 5120)
		testkit.Equal(t, "in order", slices.IsSortedFunc(taken, func(a, b clicks.Click) int {
			return cmp.Or(cmp.Compare(a.WorkspaceID, b.WorkspaceID), cmp.Compare(a.AtMs, b.AtMs), cmp.Compare(a.ID, b.ID))
		}), true)
		crowd(t, site, user, "one", noon, 4)
		whole := rawOfDay(t, site, old)
		for range 2 {
			site.RemoveRaw(taken)
			testkit.Equal(t, "the late clicks", len(rawOfDay(t, site, old)), 4)
		}
		for range 2 {
			testkit.Must(t, site.Warehouse.Restore(ctx, taken))
			testkit.Equal(t, "the day is as it was", slices.Equal(rawOfDay(t, site, old), whole), true)
		}
		for _, filter := range []string{"", "country=DE"} {
			user.API("GET", "/stats?range=7d&"+filter, nil).Has("totalClicks", "5109")
		}
	})
}
