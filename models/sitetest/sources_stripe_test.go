package sitetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"shorthop/internal/testkit"
)

const stripeLibrary = "../../e2e/testdata"

var stripeEvent = testkit.NewStripeEvent

func deliverEvent(site *testkit.Site, user *testkit.Client, e *testkit.StripeEvent) *testkit.Reply {
	path := fmt.Sprint("/api/stripe/", user.Actor.WorkspaceID)
	return site.Stranger().Do("POST", path, strings.NewReader(e.Payload), "Stripe-Signature", e.Signature)
}

// stripeHistory is a customer who buys once through one click, and then subscribes through another.
// Before API version 2025-03-31 an invoice names its payment. Some refunds fail, and are made again.
func stripeHistory(suffix, firstClick, secondClick string, oldAPI bool) []*testkit.StripeEvent {
	customer := "cus_" + suffix
	events := []*testkit.StripeEvent{
		stripeEvent("checkout.session.completed", JSON{
			"id": "cs_a" + suffix, "mode": "payment", "payment_status": "paid", "amount_total": 5000, "currency": "eur",
			"client_reference_id": firstClick, "customer": customer, "payment_intent": "pi_a" + suffix, "invoice": nil,
			"customer_details": JSON{"email": "buyer@example.com"},
		}),
		stripeEvent("checkout.session.completed", JSON{
			"id": "cs_b" + suffix, "mode": "subscription", "payment_status": "paid", "amount_total": 900,
			"currency":            "eur",
			"client_reference_id": secondClick, "customer": customer, "payment_intent": nil, "invoice": "in_b" + suffix,
		}),
	}
	for _, paid := range []struct {
		name, reason string
		amount       int
		failed       []int
		refunded     []int
	}{
		{"a", "manual", 5000, nil, []int{500, 500, 700}},
		{"b", "subscription_create", 900, []int{200}, []int{100}},
		{"c", "subscription_cycle", 900, []int{900}, []int{300, 600}},
	} {
		invoiceID, payment := "in_"+paid.name+suffix, "pi_"+paid.name+suffix
		invoice := JSON{
			"id": invoiceID, "billing_reason": paid.reason, "amount_paid": paid.amount,
			"currency": "eur", "customer": customer,
		}
		charge := "ch_" + paid.name + suffix
		if oldAPI {
			invoice["payment_intent"], invoice["charge"] = payment, charge
		} else {
			events = append(events, stripeEvent("invoice_payment.paid", JSON{
				"invoice": invoiceID, "payment": JSON{"type": "payment_intent", "payment_intent": payment},
			}))
		}
		events = append(events, stripeEvent("invoice.paid", invoice))
		for i, amount := range slices.Concat(paid.failed, paid.refunded) {
			refund := JSON{
				"id": fmt.Sprint("re_", i, paid.name, suffix), "charge": charge, "payment_intent": payment,
				"amount": amount, "currency": "eur", "status": "succeeded", "created": time.Now().Unix(),
			}
			events = append(events, stripeEvent("refund.created", refund))
			if i < len(paid.failed) {
				refund["status"] = "failed"
				events = append(events, stripeEvent("refund.failed", refund))
			}
		}
	}
	return events
}

func TestStripesEventsCountOnceInAnyOrder(t *testing.T) {
	t.Parallel()
	site, user := newSignedInSite(t)
	user.Submit(conversionsPage+"/stripe", "stripeSecret", testkit.StripeSecret)
	site.Clock.Advance(-time.Minute) // so that the clicks lie before the events
	const inTurn, atOnce = 6, 2
	rounds := make([][]*testkit.StripeEvent, inTurn+atOnce)
	for i := range rounds {
		first := trackedClick(t, site, user, fmt.Sprint("first", i))
		site.Clock.Advance(time.Second)
		second := trackedClick(t, site, user, fmt.Sprint("second", i))
		rounds[i] = stripeHistory(fmt.Sprint(i), first, second, i%2 == 0)
	}
	site.Clock.Advance(time.Minute)
	testkit.SignAsStripe(t, stripeLibrary, slices.Concat(rounds...)...)
	site.Settle()

	random := rand.New(rand.NewPCG(1, 2))
	for i, events := range rounds {
		for range 4 {
			events = append(events, events[random.IntN(len(events))])
		}
		random.Shuffle(len(events), func(a, b int) { events[a], events[b] = events[b], events[a] })
		var sending sync.WaitGroup
		for _, e := range events {
			sending.Go(func() { testkit.Equal(t, "status", deliverEvent(site, user, e).Status, 200) })
			if i < inTurn {
				sending.Wait()
			}
		}
		sending.Wait()
		testkit.Equal(t, fmt.Sprint("purchase ", i), conversionsOf(user, fmt.Sprint("first", i)), "0 leads, 1 sales, 3300 EUR")
		testkit.Equal(t, fmt.Sprint("plan ", i), conversionsOf(user, fmt.Sprint("second", i)), "0 leads, 2 sales, 800 EUR")
	}
	testkit.Equal(t, "refunds", site.Count("conversions WHERE event = 'refund'"), 6*(inTurn+atOnce))
	stored := fmt.Sprint(testkit.Tables(t, site.DB))
	for _, private := range []string{testkit.StripeSecret, "buyer@example.com", "cus_0"} {
		testkit.Equal(t, private+" is stored", strings.Contains(stored, private), false)
	}
	testkit.Must(t, site.Sources.EraseWorkspace(t.Context(), user.Actor.WorkspaceID))
	left := site.Count("conversion_sources") + site.Count("stripe_payments") + site.Count("stripe_refunds")
	testkit.Equal(t, "rows after erasure", left, 0)
}

func TestStripesSignaturesCurrenciesAndOtherEvents(t *testing.T) {
	t.Parallel()
	site, user := newSignedInSite(t)
	checkout := func(code, status, currency string, amount int) JSON {
		return JSON{
			"id": "cs_" + code, "mode": "payment", "payment_status": status, "amount_total": amount, "currency": currency,
			"client_reference_id": trackedClick(t, site, user, code), "payment_intent": "pi_" + code, "customer": nil,
		}
	}
	const completed = "checkout.session.completed"
	sale := checkout("refused", "paid", "usd", 100)
	good := stripeEvent(completed, sale)
	forged, old, test := new(*good), new(*good), new(*good)
	forged.Secret += "x"
	old.Timestamp -= 310
	test.Payload = strings.Replace(test.Payload, `"livemode": true`, `"livemode": false`, 1)

	trial := checkout("trial", "no_payment_required", "usd", 0)
	trial["mode"], trial["customer"], trial["invoice"] = "subscription", "cus_trial", "in_0"
	debit := checkout("debit", "unpaid", "usd", 700)
	unpaid := stripeEvent(completed, debit)
	debit["payment_status"] = "paid"
	ownID := checkout("own", "paid", "usd", 300)
	ownID["metadata"], ownID["client_reference_id"] = JSON{"shid": ownID["client_reference_id"]}, "cart-7"
	foreign := checkout("foreign", "paid", "usd", 300)
	foreign["client_reference_id"] = "cart-8"
	renewal := JSON{
		"id": "in_1", "billing_reason": "subscription_cycle", "amount_paid": 1500,
		"currency": "usd", "customer": "cus_trial",
	}
	cases := []struct {
		event              *testkit.StripeEvent
		code, result, want string
	}{
		{stripeEvent(completed, checkout("yen", "paid", "jpy", 500)), "yen", "Counted.", "0 leads, 1 sales, 500 JPY"},
		{stripeEvent(completed, checkout("krona", "paid", "isk", 500)), "krona", "Counted.", "0 leads, 1 sales, 5 ISK"},
		{stripeEvent(completed, checkout("ariary", "paid", "mga", 500)), "ariary", "Counted.", "0 leads, 1 sales, 50000 MGA"},
		{stripeEvent(completed, checkout("dinar", "paid", "kwd", 5120)), "dinar", "Counted.", "0 leads, 1 sales, 5120 KWD"},
		{stripeEvent(completed, checkout("coin", "paid", "usdc", 1)), "coin", "Not counted.", "0 leads, 0 sales"},
		{stripeEvent(completed, trial), "trial", "Counted.", "1 leads, 0 sales"},
		{stripeEvent("invoice.paid", renewal), "trial", "Counted.", "1 leads, 1 sales, 1500 USD"},
		{unpaid, "debit", "until it is paid", "0 leads, 0 sales"},
		{stripeEvent("checkout.session.async_payment_succeeded", debit), "debit", "Counted.", "0 leads, 1 sales, 700 USD"},
		{stripeEvent(completed, ownID), "own", "Counted.", "0 leads, 1 sales, 300 USD"},
		{stripeEvent(completed, foreign), "foreign", "no click id", "0 leads, 0 sales"},
		{stripeEvent("payout.paid", JSON{"id": 7}), "foreign", "does not read", "0 leads, 0 sales"},
	}
	all := []*testkit.StripeEvent{good, forged, old, test}
	for _, c := range cases {
		all = append(all, c.event)
	}
	testkit.SignAsStripe(t, stripeLibrary, all...)
	site.Settle()

	deliverEvent(site, user, good).Is(403).Shows("Save this webhook's signing secret")
	user.Post(conversionsPage+"/stripe", "stripeSecret", "sk_live_aKeyOfTheWrongKind").Is(422).Hides("aKeyOfTheWrongKind")
	user.Submit(conversionsPage+"/stripe", "stripeSecret", " "+testkit.StripeSecret+"\n").Hides(testkit.StripeSecret)
	deliverEvent(site, user, forged).Is(403).Shows("does not fit")
	deliverEvent(site, user, old).Is(403).Shows("5 minutes")
	deliverEvent(site, user, &testkit.StripeEvent{Payload: good.Payload}).Is(403)
	deliverEvent(site, user, &testkit.StripeEvent{Payload: good.Payload + " ", Signature: good.Signature}).Is(403)
	deliverEvent(site, user, test).Is(200).Shows("test mode")
	user.Get(conversionsPage).Shows("A test event arrived")
	testkit.Equal(t, "what was refused", conversionsOf(user, "refused"), "0 leads, 0 sales")

	for _, c := range cases {
		deliverEvent(site, user, c.event).Is(200).Shows(c.result)
		testkit.Equal(t, c.code, conversionsOf(user, c.code), c.want)
	}
	testkit.Must(t, site.Sources.DisconnectStripe(t.Context(), user.Actor))
	deliverEvent(site, user, good).Is(403)
}
