package clicks

import (
	"context"
	"sync/atomic"
	"time"

	"shorthop/internal/clock"
)

const (
	// lookEvery is short, so that a burst is seen before a large batch starts.
	lookEvery = 100 * time.Millisecond
	// burstRate is the fewest clicks a second that can be a burst. It keeps a
	// slow moment of the database from making ordinary traffic look like one.
	burstRate = 20_000
	// burstQueue is how many links and requests must be waiting for the database at one moment.
	burstQueue = 8
	// burstBatch is stored at a time in a burst: few enough that visitors do not queue behind it.
	burstBatch = 500
	// burstRest is how many times as long as such a batch took ingest then rests.
	burstRest = 40
)

// Burst tells other background work that ingest is holding back for visitors.
type Burst struct{ on atomic.Bool }

// Set starts or ends it.
func (b *Burst) Set(on bool) { b.on.Store(on) }

// Outwait returns once there is no burst, or ctx has ended.
func (b *Burst) Outwait(ctx context.Context) {
	for b.on.Load() {
		if !clock.Sleep(ctx, lookEvery) {
			return
		}
	}
}

// pacer lets redirects go first in a burst. When clicks arrive half again as
// fast as they can be stored, the backlog grows whatever ingest does, and its
// work only takes processor time from visitors. When people queue for the
// database, it takes that from them too. So it slows to a trickle, and catches
// up afterwards.
type pacer struct {
	speed     float64 // clicks stored a second, while storing
	restUntil time.Time

	looked    time.Time
	appended  uint64
	fastSince time.Time
	calmAfter time.Time
	burst     bool
}

// look notes how many clicks have been spooled so far, and how many wait for
// the database. Once a quarter of the spool is used, keeping clicks matters more than speed.
func (p *pacer) look(now time.Time, appended uint64, awaited int, backlog, room int64) {
	if elapsed := now.Sub(p.looked); elapsed >= lookEvery {
		if awaited >= burstQueue || float64(appended-p.appended)/elapsed.Seconds() > max(1.5*p.speed, burstRate) {
			if p.looked.After(p.calmAfter) {
				p.fastSince = p.looked
			}
			// A dip does not end a long burst, and a blip does not hold ingest up for long.
			p.calmAfter = now.Add(min(now.Sub(p.fastSince), time.Second))
		}
		p.looked, p.appended = now, appended
	}
	p.burst = now.Before(p.calmAfter) && backlog < room/4
}

func (p *pacer) resting(now time.Time) bool { return p.burst && now.Before(p.restUntil) }

// stored notes a batch that has just ended. A small one says little of speed.
func (p *pacer) stored(now time.Time, clicks uint64, took time.Duration) {
	if clicks > burstBatch {
		p.speed = (p.speed + float64(clicks)/took.Seconds()) / 2
	}
	if p.burst {
		p.restUntil = now.Add(burstRest * took)
	}
}
