package sitetest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"shorthop/internal/app"
	"shorthop/internal/demo/traffic"
	"shorthop/internal/testkit"
	"shorthop/internal/testkit/seeded"
	"shorthop/models/clicks"
	"shorthop/models/clicks/ingest"
	"shorthop/models/conversions"
	"shorthop/models/money"
	"shorthop/models/stats"
)

// fact is an event as it happened, whatever became of its reports.
type fact struct {
	conversions.Input
	click *clicks.Click // that it is credited to, or nil
}

// recountCase is one case: some links with clicks, and the events that those brought.
type recountCase struct {
	t       *testing.T
	site    *testkit.Site
	user    *testkit.Client
	random  *rand.Rand
	name    string // of its tag, and in each of its ids
	start   time.Time
	linkIDs []int64
	clicks  []*clicks.Click
	facts   []*fact
}

func TestEveryFigureEqualsARecountUnderRepeatsAndAnyOrder(t *testing.T) {
	site, user := newSite(t)
	// Nothing reads this spool until the test does, so some events come before their click is stored.
	pipeline, err := site.OpenPipeline(t.TempDir())
	testkit.Must(t, err)
	defer pipeline.Close()
	cases := 0
	seeded.Check(t, 12, func(rt *rapid.T) {
		cases++
		w := &recountCase{
			t: t, site: site, user: user, random: rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 1)),
			name: fmt.Sprint("case", cases), start: site.Clock.Now().Truncate(day).Add(-20 * day),
		}
		w.makeClicks(pipeline)
		w.makeFacts()
		w.reportAll(pipeline)
		w.readClicksBack()
		for range 5 {
			w.compare(rt, w.drawQuery())
		}
	})
}

func pick[T any](random *rand.Rand, all ...T) T { return all[random.IntN(len(all))] }

func (w *recountCase) within(span time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(span.Milliseconds())) * time.Millisecond
}

func (w *recountCase) makeClicks(pipeline *app.Pipeline) {
	for i := range 2 {
		made := w.user.Shorten(fmt.Sprint(w.name, "-", i), "https://shop.example/", JSON{"tags": []string{w.name}})
		id, _ := strconv.ParseInt(made, 10, 64)
		w.linkIDs = append(w.linkIDs, id)
	}
	for range 8 {
		hit := ingest.Hit{
			At: w.start.Add(w.within(6 * day)).UnixMilli(), WorkspaceID: w.user.Actor.WorkspaceID,
			LinkID: pick(w.random, w.linkIDs...), Variant: uint8(w.random.IntN(3)), Visitor: traffic.Person(w.random),
			UTM: pick(w.random, "", "utm_source=News", "utm_source=news", "utm_source=ads&utm_medium=cpc"),
		}
		if len(w.clicks) > 0 && w.random.IntN(4) == 0 {
			// Only their ids tell these two apart.
			hit.At, hit.LinkID = w.clicks[0].AtMs, w.clicks[0].LinkID
		}
		w.clicks = append(w.clicks, &clicks.Click{LinkID: hit.LinkID, AtMs: hit.At, ID: pipeline.Recorder.Record(&hit)})
	}
}

func (w *recountCase) addFact(event conversions.Event, at time.Time) *fact {
	id := fmt.Sprint(w.name, "-", len(w.facts))
	f := &fact{Input: conversions.Input{Event: event, ExternalID: id, OccurredAt: at, Hold: true}}
	if event == conversions.Sale {
		f.Amount, f.Currency = new(2+w.random.Int64N(10_000)), pick(w.random, "EUR", "JPY", "KWD")
	}
	w.facts = append(w.facts, f)
	return f
}

func (w *recountCase) makeFacts() {
	customers := []string{w.name + "a", w.name + "b", w.name + "c"}
	clicksOf := map[string][]*clicks.Click{}
	for range 8 {
		click := pick(w.random, w.clicks...)
		f := w.addFact(pick(w.random, conversions.Lead, conversions.Sale), click.Time().Add(w.within(4*day)))
		f.click = click
		f.ClickID = w.site.Conversions.Keys.ClickID(w.user.Actor.WorkspaceID, click.Ref())
		f.CustomerID = pick(w.random, "", customers[0], customers[1])
		clicksOf[f.CustomerID] = append(clicksOf[f.CustomerID], click)
	}
	for range 8 {
		f := w.addFact(pick(w.random, conversions.Lead, conversions.Sale), w.start.Add(w.within(12*day)))
		f.CustomerID = pick(w.random, customers...)
		f.click = lastClickBefore(clicksOf[f.CustomerID], f.OccurredAt)
	}
	for _, sale := range w.facts {
		if sale.Event != conversions.Sale {
			continue
		}
		for range w.random.IntN(3) {
			f := w.addFact(conversions.Refund, sale.OccurredAt.Add(w.within(4*day)))
			f.SaleID, f.Currency, f.click = sale.ExternalID, sale.Currency, sale.click
			f.Amount = new(1 + w.random.Int64N(*sale.Amount/2))
		}
	}
}

func lastClickBefore(all []*clicks.Click, at time.Time) *clicks.Click {
	earlier := slices.DeleteFunc(slices.Clone(all), func(c *clicks.Click) bool { return c.Time().After(at) })
	if len(earlier) == 0 {
		return nil
	}
	return slices.MaxFunc(earlier, func(a, b *clicks.Click) int {
		return cmp.Or(cmp.Compare(a.AtMs, b.AtMs), a.Ref().Compare(b.Ref()))
	})
}

// reportAll sends each event once or twice, in any order, and stores the clicks somewhere in between.
func (w *recountCase) reportAll(pipeline *app.Pipeline) {
	sent := slices.Clone(w.facts)
	for range len(w.facts) / 2 {
		sent = append(sent, pick(w.random, w.facts...))
	}
	w.random.Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })
	storeAfter := w.random.IntN(len(sent))
	for i, f := range sent {
		_, err := w.site.Conversions.Record(w.t.Context(), w.user.Actor, f.Input)
		testkit.Must(w.t, err)
		if i == storeAfter {
			testkit.Must(w.t, pipeline.Flush(w.t.Context()))
		}
	}
}

// readClicksBack fills in the traits that ingest has worked out.
func (w *recountCase) readClicksBack() {
	stored := w.site.RawClicks()
	for _, click := range w.clicks {
		*click = stored[slices.IndexFunc(stored, func(c clicks.Click) bool { return clicks.Same(c, *click) })]
	}
}

// valueOf is a click's value in the spelling in which two of them are compared.
func valueOf(click *clicks.Click, dimension clicks.Dimension) string {
	switch dimension {
	case stats.ByLink:
		return fmt.Sprint(click.LinkID)
	case clicks.Variant:
		return strings.TrimPrefix(fmt.Sprint(click.Variant), "0")
	default:
		return strings.ToLower(*dimension.Trait().Field(click))
	}
}

func (w *recountCase) drawQuery() stats.Query {
	from := w.start.Add(w.within(5*day) - day)
	query := stats.Query{
		Tag: w.name, From: from.Format(time.DateOnly), To: from.Add(w.within(16 * day)).Format(time.DateOnly),
		Zone: pick(w.random, "UTC", "Asia/Kathmandu", "America/Los_Angeles"), Filters: stats.Filters{},
	}
	if w.random.IntN(3) == 0 {
		query.Links = w.linkIDs[:1]
	}
	if w.random.IntN(2) == 0 {
		dimension := pick(w.random, clicks.Country, clicks.Device, clicks.UTMSource, clicks.Variant)
		query.Filters[stats.FacetOf(dimension).Name] = cmp.Or(valueOf(pick(w.random, w.clicks...), dimension), stats.None)
	}
	return query
}

// recount counts the facts that pass keep, in the plainest way.
func (w *recountCase) recount(query stats.Query, keep func(*fact) bool) conversions.Figures {
	var figures conversions.Figures
	revenue, converted := map[string]int64{}, map[*clicks.Click]bool{}
	for _, f := range w.facts {
		if f.click == nil || !keep(f) || !passesFilters(f.click, query) {
			continue
		}
		switch f.Event {
		case conversions.Lead:
			figures.Leads++
			converted[f.click] = true
		case conversions.Sale:
			figures.Sales++
			converted[f.click] = true
			revenue[f.Currency] += *f.Amount
		case conversions.Refund:
			figures.Refunds++
			revenue[f.Currency] -= *f.Amount
		}
	}
	figures.ConvertedClicks = int64(len(converted))
	for _, currency := range slices.Sorted(maps.Keys(revenue)) {
		figures.Revenue = append(figures.Revenue, money.Money{Currency: currency, Amount: revenue[currency]})
	}
	return figures
}

func passesFilters(click *clicks.Click, query stats.Query) bool {
	for _, facet := range stats.Facets() {
		wanted := query.Filters[facet.Name]
		if wanted != "" && wanted != cmp.Or(valueOf(click, facet.Dimension), stats.None) {
			return false
		}
	}
	return query.Links == nil || slices.Contains(query.Links, click.LinkID)
}

func (w *recountCase) compare(rt *rapid.T, query stats.Query) {
	r, err := w.site.Stats.Report(w.t.Context(), w.user.Actor, query)
	testkit.Must(w.t, err)
	same := func(what string, got, want conversions.Figures) {
		if fmt.Sprint(got) != fmt.Sprint(want) {
			rt.Fatalf("%s of %+v: got %+v, want %+v", what, query, got, want)
		}
	}
	during := func(first, last time.Time) func(*fact) bool {
		return func(f *fact) bool {
			date := f.OccurredAt.In(r.Zone).Format(time.DateOnly)
			return first.Format(time.DateOnly) <= date && date <= last.Format(time.DateOnly)
		}
	}
	inRange := during(r.First, r.Last)
	total := w.recount(query, inRange)
	same("the total", r.Conversions.Total(), total)
	same("the period before", r.ConversionsBefore, w.recount(query, during(r.Previous().First, r.Previous().Last)))

	var soFar conversions.Figures
	for i, step := range r.ConversionTimeline(stats.Day, 0) {
		soFar.Add(step)
		same(fmt.Sprint("the days up to ", i), soFar, w.recount(query, during(r.First, r.First.AddDate(0, 0, i))))
	}

	for _, facet := range append(stats.Facets(), stats.FacetOf(stats.ByLink)) {
		for _, limit := range []int{1, stats.MaxRows} {
			var sum conversions.Figures
			for _, row := range r.TopConverted(facet.Dimension, limit) {
				sum.Add(row.Figures)
				if row.Value != clicks.Overflow {
					same(facet.Name+" "+row.Value, row.Figures, w.recount(query, func(f *fact) bool {
						return inRange(f) && valueOf(f.click, facet.Dimension) == strings.ToLower(row.Value)
					}))
				}
			}
			same("the sum by "+facet.Name, sum, total)
		}
	}
}
