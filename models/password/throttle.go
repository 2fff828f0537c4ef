package password

import (
	"time"

	"shorthop/internal/ratelimit"
	"shorthop/models/fault"
)

// Wrong guesses allowed in one period. The limit per target is the loosest,
// so that one stranger cannot lock its owner out.
const (
	throttlePeriod = 15 * time.Minute
	perPair        = 10
	perClient      = 30
	perTarget      = 100
)

// Throttle limits wrong guesses by client, by target, and by the two together.
type Throttle struct {
	pair, client, target *ratelimit.Limiter
}

// NewThrottle makes a throttle for one kind of password, which name tells from the others.
func NewThrottle(limits *ratelimit.Shared, name string) *Throttle {
	return &Throttle{
		pair:   limits.Limiter(name+"-pair", perPair, throttlePeriod),
		client: limits.Limiter(name+"-client", perClient, throttlePeriod),
		target: limits.Limiter(name+"-target", perTarget, throttlePeriod),
	}
}

// Try runs guess unless too many have failed. Only a wrong guess counts.
func (t *Throttle) Try(client, target string, guess func() (bool, error)) (right bool, err error) {
	buckets := []struct {
		limiter *ratelimit.Limiter
		key     string
	}{{t.pair, client + " " + target}, {t.client, client}, {t.target, target}}
	for _, bucket := range buckets {
		if wait := bucket.limiter.Take(bucket.key); wait > 0 {
			return false, fault.TooMany("attempts", wait)
		}
		defer func() {
			if right || err != nil {
				bucket.limiter.Refund(bucket.key)
			}
		}()
	}
	return guess()
}
