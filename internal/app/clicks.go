package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"shorthop/internal/clickhouse"
	"shorthop/internal/kafka"
	"shorthop/internal/monitor"
	"shorthop/jobs"
	"shorthop/models/clicks"
)

func (a *App) openClicks() (err error) {
	settings, local := a.Config.Clicks, clicks.SQL{DB: a.DB}
	if settings.ClickHouse.Origin == "" {
		a.Warehouse, a.starts = local, append(a.starts, local.CheckComplete)
	} else {
		a.ClickHouse = &clicks.ClickHouse{Client: clickhouse.New(settings.ClickHouse), Former: local}
		a.Warehouse, a.starts = a.ClickHouse, append(a.starts, a.startClickHouse)
		a.watchClickEngine("clickhouse", a.ClickHouse.Client)
	}
	a.Links.Warehouse = a.Warehouse
	if settings.Kafka.Brokers != nil {
		if a.producer, err = kafka.NewProducer(settings.Kafka); err != nil {
			return fmt.Errorf("--kafka-brokers: %w", err)
		}
		a.watchClickEngine("kafka", a.producer)
	}
	if a.ClickHouse != nil || a.producer != nil {
		a.Jobs.Jobs = append(a.Jobs.Jobs, jobs.TidyClicks(a.Links, a.ClickHouse))
	}
	return nil
}

// startClickHouse lets a server start while ClickHouse is away, as redirects do not need it.
func (a *App) startClickHouse(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := a.ClickHouse.Client.Ping(ctx)
	if err == nil {
		err = a.ClickHouse.Prepare(ctx)
	}
	if errors.Is(err, clickhouse.ErrAway) || errors.Is(err, context.DeadlineExceeded) {
		a.Log.Warn("starting without ClickHouse", "error", err)
	} else if err != nil {
		return fmt.Errorf("prepare the warehouse (--clickhouse-url): %w", err)
	}
	return nil
}

type clickEngine interface {
	Up() bool
	Watch(context.Context, *slog.Logger)
	Close() error
}

func (a *App) watchClickEngine(name string, e clickEngine) {
	a.checks, a.closers = append(a.checks, monitor.Check{Name: name, Up: e.Up}), append(a.closers, e.Close)
	a.workers = append(a.workers, func(ctx context.Context) { e.Watch(ctx, a.Log) })
}

func (a *App) clickStore() *clicks.Store {
	return &clicks.Store{DB: a.DB, Clock: a.Clock, Warehouse: a.Warehouse, Archive: a.Archive, Log: a.Log, Stored: a.Webhooks.Clicked}
}
