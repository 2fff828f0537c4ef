package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"shorthop/internal/testkit/servers"
)

// redis measures what a link takes in Redis, and misses that Redis answers against those that MySQL does.
func (l *lab) redis() {
	s, redis := l.main, must(servers.StartRedis("single"))
	plain := s.Flags
	defer func() {
		s.stop()
		s.Flags = plain
		_ = redis.Remove()
	}()
	withRedis := append(slices.Clone(plain), "--redis-url", redis.URL)
	visitAll := func(flags []string) outcome {
		s.Flags = flags
		s.restart()
		if len(flags) > len(plain) {
			check(s.Await(func() error {
				if s.metric(`part_up{part="redis"}`) == 0 {
					return errors.New("the server does not use Redis yet")
				}
				return nil
			}))
		}
		return s.drive(plan{count: len(s.links), status: 302, request: func(i int) []byte { return bareRequest("HEAD", s.links[i].code) }})
	}
	used := func() float64 {
		time.Sleep(time.Second) // for Redis to finish growing its tables
		_, rest, _ := strings.Cut(must(redis.Nodes[0].Do("info", "memory")), "used_memory:")
		return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
	}

	empty := used()
	visitAll(withRedis)
	s.stop()
	entries := must(strconv.ParseFloat(must(redis.Nodes[0].Do("dbsize")), 64))
	l.verdict("Redis, memory for a link", fmt.Sprintf("%.0f bytes, with destinations of %d", (used()-empty)/entries,
		s.number("SELECT ROUND(AVG(LENGTH(url))) FROM links")), "every link is held", entries >= float64(len(s.links)))

	var ratios []float64
	for range rounds {
		mysql, ours := visitAll(plain), visitAll(withRedis)
		fmt.Printf("from MySQL: %s\nfrom Redis, %.0f of %d: %s\n", mysql, s.metric(`cache_loads_total{source="redis"}`), len(s.links), ours)
		ratios = append(ratios, ours.rate/mysql.rate)
	}
	l.verdict("Misses that Redis answers", fmt.Sprintf("%.2f × MySQL's, of %.2f", median(ratios), ratios), "at least 1", median(ratios) >= 1)
}
