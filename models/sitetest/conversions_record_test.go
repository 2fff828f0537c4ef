package sitetest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/access"
	"shorthop/models/clicks"
	"shorthop/models/conversions"
	"shorthop/models/stats"
)

func TestLeadsSalesAndRefundsCountOnceUnderTheirClick(t *testing.T) {
	t.Parallel()
	site, user := newSite(t, "--owner-webhooks", "--outbound-allow", "127.0.0.1")
	events := []string{"lead.created", "sale.created", "refund.created"}
	user.API("POST", "/webhooks", JSON{"url": site.URL + "/health", "events": events}).Is(201)
	linkID := user.Shorten("sale", "https://shop.example/?utm_source=News", tracked)
	user.API("GET", "/stats", nil).Has("leads", "0", "sales", "0", "revenue", "[]").Lacks("timeline.0.leads")
	click := JSON{"clickId": clickID(t, site.Visit("/sale", "X-Forwarded-For", testkit.Germany))}
	site.Visit("/sale", "X-Forwarded-For", testkit.France)
	site.Settle()
	customer := JSON{"customerId": "buyer@example.com"}
	before, err := site.Stats.Report(t.Context(), user.Actor, stats.Query{})
	testkit.Must(t, err)

	report(user, "lead", "buyer@example.com", click, customer, JSON{"name": "Sign-up"}).Is(201).Has("linkId", linkID)
	report(user, "lead", "buyer@example.com", click).Is(200).Has("name", "Sign-up")
	report(user, "sale", "order-1", customer, euros(5000)).Is(201)
	report(user, "sale", "order-1", customer, euros(9999)).Is(200).Has("amount", "5000")
	report(user, "sale", "order-2", click, JSON{"amount": 700, "currency": "jpy"}).Is(201).Has("currency", "JPY")
	ofOrder := JSON{"saleId": "order-1"}
	report(user, "refund", "order-1", ofOrder, euros(2000)).Is(201)
	report(user, "refund", "order-1", ofOrder, euros(2000)).Is(200)

	// Bad input is refused.
	report(user, "refund", "x", ofOrder, euros(3001)).Problem(422, "refund_too_large", "amount").Shows("30.00 EUR")
	report(user, "refund", "x", JSON{"saleId": "order-2"}, euros(1)).Problem(422, "conflicting_fields", "currency")
	report(user, "refund", "x", JSON{"saleId": "order-9"}, euros(1)).Problem(422, "unknown_sale", "saleId")
	report(user, "refund", "x", ofOrder, euros(-1)).Problem(422, "invalid_amount", "amount")
	report(user, "refund", "x", euros(1)).Problem(422, "required", "saleId")
	report(user, "sale", "x", JSON{"customerId": "other"}, euros(1)).Problem(422, "unknown_click", "customerId")
	report(user, "sale", "x", click, JSON{"currency": "EUR"}).Problem(422, "required", "amount")
	report(user, "sale", "x", click, JSON{"amount": 49.9, "currency": "EUR"}).Problem(422, "invalid_request", "amount")
	report(user, "sale", "x", click, JSON{"amount": 1, "currency": "EUX"}).Problem(422, "invalid_currency", "currency")
	report(user, "lead", "x", click, euros(1)).Problem(422, "conflicting_fields", "amount")
	report(user, "lead", "x").Problem(422, "required", "clickId")
	report(user, "lead", " ", click).Problem(422, "required", "externalId")
	report(user, "visit", "x", click).Problem(422, "invalid_event", "event")
	report(user, "lead", "x", click, JSON{"name": "buyer@example.com"}).Problem(422, "invalid_name", "name")
	for _, at := range []time.Time{time.Now().Add(time.Hour), time.Now().Add(-2 * day)} {
		report(user, "lead", "x", click, JSON{"occurredAt": at}).Problem(422, "invalid_date", "occurredAt")
	}

	t.Run("reports have them", func(t *testing.T) {
		const revenue = `[{"amount":3000,"currency":"EUR"},{"amount":700,"currency":"JPY"}]`
		user.API("GET", "/urls/sale/stats", nil).Has(
			"leads", "1", "sales", "2", "convertedClicks", "1", "revenue", revenue, "previous.sales", "0",
			"clicksByLink.0.revenue", revenue, "clicksByUtmSource.0.sales", "2",
			"clicksByCountry.0.country", "DE", "clicksByCountry.0.revenue", revenue, "clicksByCountry.1.revenue", "[]",
		)
		user.API("GET", "/stats?country=DE&utmSource=news", nil).Has("sales", "2")
		user.API("GET", "/stats?country=FR", nil).Has("totalClicks", "1", "sales", "0")
		site.User().API("GET", "/stats", nil).Has("sales", "0")
		_, err := site.Stats.Report(t.Context(), user.Actor, stats.Query{Seen: before.ETag})
		testkit.Equal(t, "a live report's error", err, nil)
	})

	t.Run("a report link hides money unless its maker says so", func(t *testing.T) {
		for query, want := range map[string]string{"": "[]", "?showRevenue=true": "[30.00 EUR 700 JPY]"} {
			address := user.API("POST", "/report-links"+query, nil).Is(201).Get("url")
			token := address[strings.LastIndex(address, "/")+1:]
			_, shared, err := site.Stats.Shared(t.Context(), token, stats.Query{Filters: stats.Filters{}})
			testkit.Must(t, err)
			var overTime conversions.Figures
			for _, step := range shared.ConversionTimeline(stats.Day, 0) {
				overTime.Add(step)
			}
			for _, figures := range []conversions.Figures{
				shared.Conversions.Total(), overTime, shared.Conversions.By(clicks.Country)[0].Figures,
				shared.TopConverted(stats.ByLink, 5)[0].Figures,
			} {
				testkit.Equal(t, "revenue with "+query, fmt.Sprint(figures.Revenue), want)
				testkit.Equal(t, "sales with "+query, figures.Sales, 2)
			}
		}
	})

	t.Run("webhooks hear of each once, and no email is stored", func(t *testing.T) {
		testkit.Equal(t, "events", site.Count("webhook_deliveries"), 4)
		const refund = `webhook_deliveries WHERE event = 'refund.created' AND body LIKE '%"country":"DE"%"amount":2000%'`
		testkit.Equal(t, "refunds", site.Count(refund), 1)
		testkit.Equal(t, "emails in events", site.Count("webhook_deliveries WHERE body LIKE '%buyer%'"), 0)
		var rows []conversions.Conversion
		testkit.Must(t, site.DB.Read(t.Context()).Find(&rows).Error)
		testkit.Equal(t, "emails in rows", strings.Contains(fmt.Sprintf("%+v", rows), "buyer"), false)
	})

	t.Run("the window ends a click id, and not its customer", func(t *testing.T) {
		site.Clock.Advance(89 * day)
		report(user, "lead", "day-89", click).Is(201)
		site.Clock.Advance(2 * day)
		report(user, "lead", "day-91", click).Problem(422, "unknown_click", "clickId").Shows("too old", "90 days")
		report(user, "lead", "day-89", click).Is(200)
		report(user, "sale", "renewal", click, customer, euros(100)).Is(201)
		user.API("GET", "/stats?range=7d", nil).Has(
			"totalClicks", "0", "clicksByCountry.0.country", "DE", "clicksByCountry.0.sales", "1",
			"clicksByLink.0.shortUrl", site.URL+"/sale",
		)
		testkit.Must(t, site.Conversions.SetWindowDays(t.Context(), user.Actor, 100))
		report(user, "lead", "day-91", click).Is(201)
	})

	t.Run("a held event waits a week", func(t *testing.T) {
		report(user, "sale", "early", JSON{"customerId": "never", "hold": true}, euros(1)).Is(202).Has("held", "true")
		runJob(t, site, "cleanup")
		testkit.Equal(t, "held", site.Count("conversions WHERE link_id = 0"), 1)
		site.Clock.Advance(8 * day)
		runJob(t, site, "cleanup")
		testkit.Equal(t, "held after a week", site.Count("conversions WHERE link_id = 0"), 0)
	})
}

func TestReportsThatArriveTogetherCountOnce(t *testing.T) {
	t.Parallel()
	site, user := newSite(t)
	user.Shorten("sale", "https://shop.example/", tracked)
	id := clickID(t, site.Visit("/sale"))
	var senders sync.WaitGroup
	for i := range 8 {
		senders.Go(func() {
			report(user, "sale", "order", JSON{"clickId": id}, euros(1000))
			report(user, "refund", fmt.Sprint(i), JSON{"saleId": "order"}, euros(300))
		})
	}
	senders.Wait()
	user.API("GET", "/stats", nil).Has("sales", "1", "revenue", `[{"amount":100,"currency":"EUR"}]`)
	report(site.Member(user, access.Viewer), "lead", "1", JSON{"clickId": id}).Is(403)
}
