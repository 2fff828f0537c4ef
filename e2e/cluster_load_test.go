//go:build unix

package e2e_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

// Each stage of the test opens more links to the load, so that each has misses that no cache can answer.
const (
	clusterLinks  = 2000
	linksPerStage = 250
)

func clusterDestination(link int) string { return fmt.Sprint("https://example.com/", link) }

// clusterLoad is up to 1,000 requests a second, each from an address of its own and never sent again.
type clusterLoad struct {
	t       *testing.T
	front   *instance
	sent    atomic.Int64
	cancel  context.CancelFunc
	clients sync.WaitGroup

	mu     sync.Mutex
	stages []*stage
}

type stage struct {
	name       string
	redirected []string // their addresses
	failures   []string
	times      []time.Duration
}

func startClusterLoad(t *testing.T, front *instance) *clusterLoad {
	const clients, every = 16, 16 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	l := &clusterLoad{t: t, front: front, cancel: cancel}
	l.begin("all is well")
	for client := range clients {
		random := rand.New(rand.NewPCG(1, uint64(client)))
		l.clients.Go(func() {
			for ticks := time.Tick(every); ctx.Err() == nil; <-ticks {
				l.click(random)
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

func (l *clusterLoad) begin(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stages = append(l.stages, &stage{name: name})
}

func (l *clusterLoad) click(random *rand.Rand) {
	l.mu.Lock()
	now, link := l.stages[len(l.stages)-1], random.IntN(len(l.stages)*linksPerStage)
	l.mu.Unlock()
	number := l.sent.Add(1)
	address := netip.AddrFrom4([4]byte{73, byte(number >> 16), byte(number >> 8), byte(number)}).String()
	request, _ := http.NewRequestWithContext(context.Background(), http.MethodGet, l.front.URL(fmt.Sprint("/link", link)), nil)
	request.Header = http.Header{"User-Agent": {testkit.Chrome}, "X-Forwarded-For": {address}}
	started := time.Now()
	response, err := servers.Client.Do(request)
	if err == nil {
		defer response.Body.Close()
		if location := response.Header.Get("Location"); response.StatusCode != http.StatusFound || location != clusterDestination(link) {
			err = fmt.Errorf("/link%d: %s %s", link, response.Status, location)
		}
	}
	took := time.Since(started)
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.times = append(now.times, took); err != nil {
		now.failures = append(now.failures, err.Error())
	} else {
		now.redirected = append(now.redirected, address)
	}
}

// await waits for so many more requests.
func (l *clusterLoad) await(more int64) {
	l.t.Helper()
	for goal := l.sent.Load() + more; l.sent.Load() < goal; {
		next := min(goal, l.sent.Load()+500)
		testkit.Eventually(l.t, "the load goes on", func() bool { return l.sent.Load() >= next })
	}
}

func (l *clusterLoad) stop() {
	l.cancel()
	l.clients.Wait()
}

// check follows each request into the click log.
func (l *clusterLoad) check(db *gorm.DB, retryLog string) {
	t := l.t
	var addresses []string
	testkit.Must(t, db.Raw("SELECT address FROM access_log").Scan(&addresses).Error)
	stored := map[string]int{}
	for _, address := range addresses {
		stored[address]++
	}
	log, err := os.ReadFile(retryLog)
	testkit.Must(t, err)
	retried := map[string]bool{}
	for line := range strings.Lines(string(log)) {
		if address, _, _ := strings.Cut(line, " "); address != "-" {
			retried[address] = true
		}
	}
	var redirected, lost, twice, twiceUnretried int
	for _, s := range l.stages {
		slices.Sort(s.times)
		if len(s.times) > 0 {
			t.Logf("%s: %d requests, %d failed %q, p50 %v, p99 %v, longest %v", s.name, len(s.times), len(s.failures), s.failures[:min(3, len(s.failures))],
				s.times[len(s.times)/2].Round(100*time.Microsecond), s.times[len(s.times)*99/100].Round(time.Millisecond), s.times[len(s.times)-1].Round(time.Millisecond))
		}
		redirected += len(s.redirected)
		for _, address := range s.redirected {
			if stored[address] == 0 {
				lost++
			}
		}
	}
	for address, count := range stored {
		if count > 1 {
			twice++
		}
		if count > 2 || (count == 2 && !retried[address]) {
			twiceUnretried++
		}
	}
	share := 100 * float64(redirected) / float64(l.sent.Load())
	t.Logf("%d of %d requests got their redirect (%.4f%%). %d clicks are stored and %d lost. nginx retried %d, and %d count twice.",
		redirected, l.sent.Load(), share, len(addresses), lost, len(retried), twice)
	testkit.Equal(t, "at least 99.99% got their redirect", share >= 99.99, true)
	testkit.Equal(t, "clicks lost", lost, 0)
	testkit.Equal(t, "clicks counted again with no retry to explain it", twiceUnretried, 0)
	testkit.Equal(t, "nginx met a server that was down", len(retried) > 0, true)
	testkit.Equal(t, "clicks in the rollups", testkit.CheckRollups(t, db), len(addresses))
}
