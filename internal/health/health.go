// Package health follows whether an engine answers, so that nobody queues behind a frozen one.
package health

import (
	"context"
	"sync"
	"time"

	"shorthop/internal/clock"
)

// State is up until a probe fails. Its zero value is ready.
type State struct {
	mu    sync.Mutex
	alive context.Context //nolint:containedctx // it is the state, and belongs to no request
	fail  context.CancelCauseFunc
}

// Alive lasts as long as the engine keeps answering. Its cause is the failed probe's error.
func (s *State) Alive() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive == nil {
		s.alive, s.fail = context.WithCancelCause(context.Background())
	}
	return s.alive
}

// Up reports whether the engine answered its last probe.
func (s *State) Up() bool { return s.Alive().Err() == nil }

// Set notes a probe's result, and reports whether that changed the state. Only one goroutine may call it.
func (s *State) Set(failure error) bool {
	if s.Up() == (failure == nil) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure == nil {
		s.alive = nil
	} else {
		s.fail(failure)
	}
	return true
}

// Watch probes until ctx ends. changed hears of each failure after a success, and with nil of each recovery.
func (s *State) Watch(ctx context.Context, every time.Duration, probe func(context.Context) error, changed func(failure error)) {
	for pause := time.Duration(0); clock.Sleep(ctx, pause); pause = every {
		if err := probe(ctx); ctx.Err() == nil && s.Set(err) {
			changed(err)
		}
	}
}
