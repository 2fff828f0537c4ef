package clicks

import (
	"context"
	"time"

	"shorthop/internal/clock"
	"shorthop/internal/kafka"
)

// commitTimeout lets the offsets of a stored batch commit during a shutdown.
const commitTimeout = 10 * time.Second

// Consumer moves clicks from Kafka into the store.
type Consumer struct {
	*Store
	Group *kafka.Group

	progress
}

// Run consumes until ctx ends. A batch is tried until it is stored, and only then are its offsets committed.
func (c *Consumer) Run(ctx context.Context) {
	for ctx.Err() == nil {
		messages := c.Group.Poll(ctx, c.batchSize())
		if len(messages) == 0 || !c.store(ctx, c.decode(messages)) {
			continue
		}
		committing, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		if err := c.Group.Commit(committing, messages); err != nil {
			c.Log.Warn("cannot commit offsets; the clicks may come again, and will count once", "error", err)
		}
		cancel()
	}
}

// decode skips what it cannot read, and logs where the first of those is.
func (c *Consumer) decode(messages []*kafka.Message) []Click {
	clicks := make([]Click, 0, len(messages))
	var first []any
	for _, message := range messages {
		if click, err := decodeEvent(message.Value); err == nil {
			clicks = append(clicks, click)
		} else if first == nil {
			first = []any{"partition", message.Partition, "offset", message.Offset, "error", err}
		}
	}
	if unreadable := len(messages) - len(clicks); unreadable > 0 {
		c.rejected.Add(uint64(unreadable))
		c.Log.Error("skipped events that cannot be read", append([]any{"events", unreadable}, first...)...)
	}
	return clicks
}

// store reports false when ctx ended first.
func (c *Consumer) store(ctx context.Context, clicks []Click) bool {
	for {
		attempt, cancel := c.DB.Guard(ctx, batchTimeout)
		stored, refused, err := c.add(attempt, clicks, nil)
		if cancel(); err != nil && ctx.Err() != nil {
			return false
		}
		if c.noteAttempt(c.Log, err, "Kafka"); err != nil {
			clock.Sleep(ctx, retryAfter)
			continue
		}
		if c.stored.Add(uint64(stored)); refused > 0 {
			c.rejected.Add(uint64(refused))
			c.Log.Error("skipped clicks that cannot be stored", "refused", refused)
		}
		return true
	}
}
