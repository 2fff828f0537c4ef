package stats

import (
	"fmt"
	"testing"

	"shorthop/models/clicks"
)

func TestAFullBreakdownMakesRoomForALateLargeValue(t *testing.T) {
	r := Report{figures: newFigures()}
	add := func(value string, count int64) {
		r.Clicks += count
		r.addTrait(clicks.Key{Dimension: clicks.Referrer, Value: value}, count)
	}
	for i := range 3 * maxValues {
		if add(fmt.Sprint(i), 1); i == 2*maxValues {
			add("main", 500)
		}
	}
	if got, want := fmt.Sprint(r.Top(clicks.Referrer, 1)), fmt.Sprint([]Row{{"main", 500}, {clicks.Overflow, 3 * maxValues}}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if kept := len(r.traits[clicks.Referrer]); kept > maxValues {
		t.Errorf("%d values are kept", kept)
	}
}
