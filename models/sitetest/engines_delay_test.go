package sitetest

import (
	"strconv"
	"testing"
	"time"

	"shorthop/internal/testkit"
)

func TestClicksThatWaitInKafkaMakeTheFiguresLate(t *testing.T) {
	t.Parallel()
	k := newTopic(t)
	s := newShop(t, k.flags()...)
	s.spool(30, 1)
	s.Settle()
	s.Clock.Set(s.Clock.Now().Add(10 * time.Minute))
	seconds, err := strconv.Atoi(s.user.API("GET", "/stats", nil).Has("totalClicks", "0").Get("delaySeconds"))
	testkit.Must(t, err)
	testkit.Equal(t, "minutes behind, with no consumer", seconds/60, 10)

	s.consume()
	k.awaitCommitted(30)
	s.user.API("GET", "/stats", nil).Has("totalClicks", "30", "delaySeconds", "0")
}
