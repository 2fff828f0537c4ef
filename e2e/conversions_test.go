//go:build unix

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
	"shorthop/static"
)

// shopPage has a consent banner, a sign-up form and Stripe's links. The test never follows those.
const shopPage = `<!doctype html><title>Shop</title><link rel="icon" href="data:,">%s
<p>Welcome to %s</p>
<button id="accept" onclick="(window.shorthop ||= []).push(['consent', true])">Accept</button>
<button id="decline" onclick="(window.shorthop ||= []).push(['consent', false])">Decline</button>
<form action="/thanks" data-shorthop-lead="Sign-up"><input type="hidden" name="shid">
<button id="join">Join</button></form>
<a id="buy" href="https://buy.stripe.com/plan?locale=en">Buy</a>
<a id="own" href="https://buy.stripe.com/plan?client_reference_id=cart-7">Buy with the shop's own id</a>
<a id="app" href="https://app.shop.example/start">Open the app</a>
<a id="other" href="https://other.example/">Elsewhere</a>`

// startShop serves pages with the script tag that the test stores later.
func startShop(t *testing.T, tag *atomic.Value) *httptest.Server {
	t.Helper()
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, shopPage, tag.Load(), filepath.Base(r.URL.Path))
	}))
	t.Cleanup(shop.Close)
	return shop
}

func sendAsStripe(t *testing.T, address string, events ...*testkit.StripeEvent) {
	t.Helper()
	testkit.SignAsStripe(t, "testdata", events...)
	for _, event := range events {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(event.Payload))
		testkit.Must(t, err)
		request.Header.Set("Stripe-Signature", event.Signature)
		response, err := servers.Client.Do(request)
		testkit.Must(t, err)
		reply, err := io.ReadAll(response.Body)
		testkit.Must(t, err)
		testkit.Must(t, response.Body.Close())
		testkit.Equal(t, "the reply to Stripe", string(reply), `{"result":"Counted."}`)
	}
}

func TestFromAShortLinkToALeadASaleAndARefundInABrowser(t *testing.T) {
	t.Parallel()
	in, b := setUp(t)
	if size := len(static.Find("conversions.js").Content()); size >= 2000 {
		t.Errorf("the script has %d bytes", size)
	}
	var tag atomic.Value
	shop := startShop(t, &tag)
	b.becomeAdmin()

	const setUpPage = "/app/settings/conversions"
	const done = `[...document.querySelectorAll("#steps li:has(.active)")].map(step => step.id.slice(5))`
	b.open(setUpPage)
	b.click("#trackConversions")
	b.click("#save-tracking")
	b.see("Tracking saved")
	b.fill("#origins", shop.URL)
	b.click("#save-sites")
	b.see("Sites saved")
	b.fill("#stripeSecret", testkit.StripeSecret+"\r")
	b.see("Signing secret saved")
	b.await(done, "sites")
	b.audit("conversions-set-up")
	copied := b.eval(`document.querySelector("#script-tag").textContent`)
	tag.Store(strings.Replace(copied, " defer", ` defer data-consent="wait" data-carry="app.shop.example"`, 1))
	stripeAddress := b.eval(`document.querySelector("#stripe-address").textContent`)

	b.open("/app/campaigns/new")
	b.fill("#longUrl", shop.URL+"/spring")
	b.fill("#name", "Spring")
	b.click(`[name="channels"][value="newsletter"]`)
	b.click(`[name="channels"][value="poster"]`)
	b.click("#create")
	b.see("Links and QR codes")

	// Before consent the script keeps nothing, passes nothing on and sends nothing.
	const traces = `[localStorage.length + sessionStorage.length, document.querySelector("[name=shid]").value,
		document.querySelector("#buy").search, document.querySelector("#app").search]`
	b.open("/spring-poster")
	b.see("Welcome to spring")
	posterClick := b.eval(`new URLSearchParams(location.search).get("shid")`)
	b.open("/spring-newsletter")
	b.see("Welcome to spring")
	id := b.eval(`new URLSearchParams(location.search).get("shid")`)
	b.eval(`shorthop.push(["lead", "Too early"])`)
	b.await(traces, "0,,?locale=en,")
	b.await(`performance.getEntriesByType("resource").some(file => file.name.includes("/api/"))`, "false")
	b.click("#accept")
	passedOn := fmt.Sprintf("1,%s,?locale=en&client_reference_id=%[1]s,?shid=%[1]s", id)
	b.await(traces, passedOn)

	// The id lasts to the next page, and reaches what is added to that later.
	b.do("go on", chromedp.Navigate(shop.URL+"/pricing"))
	b.see("Welcome to pricing")
	b.click("#accept")
	b.await(traces, passedOn)
	b.await(`document.querySelector("#own").search`, "?client_reference_id=cart-7")
	b.await(`document.querySelector("#other").search`, "")
	b.eval(`document.body.append(document.createElement("stripe-buy-button"))`)
	b.await(`document.querySelector("stripe-buy-button").getAttribute("client-reference-id")`, id)
	reference := b.eval(`new URL(document.querySelector("#buy").href).searchParams.get("client_reference_id")`)
	b.click("#join")
	b.see("Welcome to thanks")
	b.await("location.search", "?shid="+id)
	b.click("#accept")
	b.await(traces, passedOn)
	b.click("#decline")
	b.await(traces, "0,,?locale=en,")

	b.open(setUpPage)
	b.await(done, "sites,script,lead")
	sendAsStripe(t, stripeAddress,
		testkit.NewStripeEvent("checkout.session.completed", testkit.JSON{
			"id": "cs_1", "mode": "payment", "payment_status": "paid", "payment_intent": "pi_1",
			"client_reference_id": reference, "amount_total": 4990, "currency": "eur",
		}),
		testkit.NewStripeEvent("refund.created", testkit.JSON{
			"id": "re_1", "payment_intent": "pi_1", "amount": 1000, "currency": "eur",
			"status": "succeeded", "created": time.Now().Unix(),
		}))
	b.await(done, "sites,script,lead,stripe,sale")

	file := filepath.Join(t.TempDir(), "fair.csv")
	rows := "Order ID,Click ID,Amount\nF-1," + posterClick + ",€12.50\nF-2," + posterClick + ",twelve\n"
	testkit.Must(t, os.WriteFile(file, []byte(rows), 0o600))
	b.do("choose the file", chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{file}))
	b.click("#upload-sales")
	b.see("Count 1 sale?")
	b.audit("conversions-question")
	b.click("#count-sales")
	b.see("1 row counted, 0 counted before, 1 refused")
	b.see("“twelve” is not an amount")
	b.await(`location.href.includes("csrf")`, "false")
	b.audit("conversions-uploaded")

	key := in.succeed("key", "add", "admin@example.com", "--workspace", firstWorkspace)
	for channel, want := range map[string]string{"newsletter": "1,1,3990,EUR", "poster": "0,1,1250,EUR"} {
		b.await(fmt.Sprintf(`fetch("/api/v1/stats?utmSource=%s", {headers: {Authorization: "Bearer %s"}})
			.then(reply => reply.json())
			.then(stats => [stats.leads, stats.sales, stats.revenue[0].amount, stats.revenue[0].currency])`,
			channel, key), want)
	}
}
