package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/internal/kafka"
	"shorthop/models/clicks"
)

// Consumer is an App that stores the clicks which servers send to Kafka.
type Consumer struct {
	app    *App
	clicks clicks.Consumer
	ready  atomic.Bool
}

// NewConsumer contacts nothing yet.
func (a *App) NewConsumer() (*Consumer, error) {
	if a.producer == nil {
		return nil, errors.New("there is nothing to read without --kafka-brokers: a server then stores its own clicks")
	}
	return &Consumer{app: a, clicks: clicks.Consumer{Store: a.clickStore()}}, nil
}

// Stats reports how it is doing.
func (c *Consumer) Stats() clicks.IngestStats { return c.clicks.Stats() }

// Run consumes until ctx ends, and waits out a database that is away at the
// start. It answers /health and /metrics on listener, unless that is nil.
func (c *Consumer) Run(ctx context.Context, listener net.Listener) error {
	a := c.app
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if listener != nil {
		server := &http.Server{Handler: c.status(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
		defer server.Close()
		workers.Go(func() { _ = server.Serve(listener) }) // it ends with Close
	}
	for attempt := 0; ; attempt++ {
		_, err := a.Prepare(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err == nil {
			break
		}
		if !database.IsUnavailable(err) {
			return err
		}
		if attempt%60 == 0 {
			a.Log.Error("waiting for the database", "error", err)
		}
		clock.Sleep(ctx, 500*time.Millisecond)
	}
	group, err := kafka.Join(a.Config.Clicks.Kafka, a.Log)
	if err != nil {
		return err
	}
	workers.Go(func() { a.DB.Watch(ctx, a.Log) })
	workers.Go(func() { group.Watch(ctx, a.Log) })
	if a.ClickHouse != nil {
		workers.Go(func() { a.ClickHouse.Client.Watch(ctx, a.Log) })
	}
	c.clicks.Group = group
	c.ready.Store(true)
	c.clicks.Run(ctx)
	return group.Close()
}

func (c *Consumer) status() http.Handler {
	report := func(w http.ResponseWriter, parts map[string]bool) {
		words, status := map[string]string{}, http.StatusOK
		for name, up := range parts {
			if words[name] = "UP"; !up {
				words[name], status = "DOWN", http.StatusServiceUnavailable
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(words) // the caller has gone
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /health/live", func(w http.ResponseWriter, _ *http.Request) { report(w, map[string]bool{"service": c.ready.Load()}) })
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		ready := c.ready.Load()
		parts := map[string]bool{"service": ready, "database": ready && c.app.DB.Up(), "kafka": ready && c.clicks.Group.Up(), "ingest": !c.Stats().Failing}
		if c.app.ClickHouse != nil {
			parts["clickhouse"] = c.app.ClickHouse.Client.Up()
		}
		report(w, parts)
	})
	if token := c.app.Config.MetricsToken; token != "" {
		metrics := promhttp.HandlerFor(c.metrics(), promhttp.HandlerOpts{})
		routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
			// Comparing hashes takes the same time however much of the token is right.
			if sha256.Sum256([]byte(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))) != sha256.Sum256([]byte(token)) {
				w.Header().Set("WWW-Authenticate", "Bearer")
				http.Error(w, "Send the metrics token as a bearer token.", http.StatusUnauthorized)
				return
			}
			metrics.ServeHTTP(w, r)
		})
	}
	return routes
}

func (c *Consumer) metrics() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "short_url_consumer_stored_total", Help: "New clicks that this consumer stored."},
			func() float64 { return float64(c.Stats().Stored) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "short_url_consumer_skipped_total", Help: "Events that it could not read or store."},
			func() float64 { return float64(c.Stats().Rejected) }),
	)
	return registry
}
