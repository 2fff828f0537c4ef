package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"shorthop/internal/testkit/servers"
	"shorthop/models/access"
)

const (
	listEntries = 1_000_000
	// listRounds is more than rounds, as the target is smaller than the noise of one.
	listRounds = 7
)

// millionEntries is a hosts file with some URLs, and none of the links' destinations.
func millionEntries() []byte {
	var list bytes.Buffer
	for i := range listEntries {
		if i%50 == 0 {
			fmt.Fprintf(&list, "https://files%d.example.net/u/%x/setup.exe\n", i%5000, i)
		} else {
			fmt.Fprintf(&list, "0.0.0.0 login-%x.secure%d.example.org\n", i*2654435761, i%9973)
		}
	}
	return list.Bytes()
}

// upload loads a list through the API, and returns its id.
func (s *site) upload(list []byte) int64 {
	request := must(http.NewRequestWithContext(context.Background(), http.MethodPost, s.URL("/api/v1/admin/lists/upload?name=bench"), bytes.NewReader(list)))
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := servers.Client.Do(request)
	check(err)
	defer response.Body.Close()
	lists := must(s.app.Blocks.Lists(context.Background(), access.Operator()))
	if response.StatusCode != http.StatusCreated || lists[0].Entries != listEntries {
		check(fmt.Errorf("the upload answers %d", response.StatusCode))
	}
	return lists[0].ID
}

func (l *lab) blocklist() {
	s, list := l.main, millionEntries()
	remove := func(id int64) {
		_, _, err := s.Call(http.MethodDelete, fmt.Sprint("/api/v1/admin/lists/", id), s.key, nil)
		check(err)
	}
	s.restart()
	started := time.Now()
	s.upload(list)
	took := time.Since(started)
	id := s.upload(list) // a refresh holds the old list and the new one
	peak := megabytes(s.PID(), "VmHWM")
	l.verdict("Loading and replacing a list of 1M entries", fmt.Sprintf("%.0f MB at most, %.1f s a load", peak, took.Seconds()), "under 150 MB", peak < 150)
	remove(id)

	s.warm()
	wrk := l.wrk(s.requests(), 3) // short, so that the machine drifts little between a pair
	var ratios []float64
	for range listRounds {
		without := s.flatOut(wrk, func() {})
		id := s.upload(list)
		with := s.flatOut(wrk, func() {})
		remove(id)
		fmt.Printf("no list: %s\nthe list: %s\n", without, with)
		ratios = append(ratios, with.rate/without.rate)
	}
	l.verdict("Cached redirects with that list", fmt.Sprintf("%.2f × without, of %.2f", median(ratios), ratios), "at least 0.95", median(ratios) >= 0.95)
}
