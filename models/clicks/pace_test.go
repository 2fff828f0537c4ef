package clicks

import (
	"testing"
	"time"
)

func TestIngestRestsOnlyInABurstAndWhileTheSpoolHasRoom(t *testing.T) {
	var (
		pace     pacer
		now      = time.Unix(1_000_000, 0)
		appended uint64
	)
	for _, c := range []struct {
		what    string
		rate    uint64
		backlog int64
		rests   bool
	}{
		{"at the start", 0, 0, false},
		{"a little behind", 15_000, 10, false},
		{"in a burst", 60_000, 10, true},
		{"in a burst, with a quarter of the spool used", 60_000, 25, false},
		{"in another burst", 60_000, 10, true},
		{"just after it", 100, 10, false},
	} {
		now, appended = now.Add(time.Second), appended+c.rate
		pace.look(now, appended, c.backlog, 100)
		pace.stored(now, 2_000, 200*time.Millisecond)
		if pace.resting(now) != c.rests || pace.resting(now.Add(3*time.Second)) {
			t.Errorf("%s: resting is %v", c.what, pace.resting(now))
		}
	}
}
