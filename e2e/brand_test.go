//go:build unix

package e2e_test

import (
	"image"
	"image/color"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/disintegration/imaging"

	"shorthop/internal/testkit"
)

// frontFor starts a proxy that hands requests to the site under a branded host, as the browser reaches only loopback.
func frontFor(t *testing.T, in *instance, host string) string {
	t.Helper()
	site, err := url.Parse(in.URL(""))
	testkit.Must(t, err)
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(site)
		r.Out.Host = host
	}})
	t.Cleanup(front.Close)
	return front.URL
}

func logoFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "logo.png")
	ground, mark := imaging.New(200, 200, color.NRGBA{R: 255, G: 204, A: 255}), imaging.New(80, 80, color.Black)
	testkit.Must(t, imaging.Save(imaging.Paste(ground, mark, image.Pt(60, 60)), path))
	return path
}

func (b *browser) speak(languages string) {
	b.t.Helper()
	override := emulation.SetUserAgentOverrideParams{UserAgent: testkit.Chrome, AcceptLanguage: languages}
	_, err := chromedp.Call(b.ctx, emulation.SetUserAgentOverride, override)
	testkit.Must(b.t, err)
}

func TestAGermanAndAnArabicVisitorMeetTheBrandInABrowser(t *testing.T) {
	t.Parallel()
	in, b := setUp(t)
	b.becomeAdmin()
	b.open("/app/settings/domains")
	b.fill("#host", "go.example.com\r")
	b.find("#verify")
	b.open("/app/admin/domains")
	b.click(`form[action$="/approve"] button`)
	b.see("Approved go.example.com")

	const (
		buttonColor = `getComputedStyle(document.querySelector(".lone .primary")).backgroundColor`
		yellow      = "rgb(255, 204, 0)"
		logoWidth   = `document.querySelector(".brand-logo").naturalWidth`
	)
	b.open("/app/settings/brand")
	b.find("#color")
	b.eval(`(() => {
		document.querySelector("#name").value = "Nordlicht & Co.";
		document.querySelector("#color").value = "#ffcc00";
		document.querySelector("#color").dispatchEvent(new Event("input", {bubbles: true}));
	})()`)
	b.await(buttonColor, yellow)
	b.see("Nordlicht & Co.")
	b.do("choose a logo", chromedp.SetUploadFiles(chromedp.CSS("#logo"), []string{logoFile(t)}))
	b.click("#save-brand")
	b.see("In use on go.example.com")
	b.open("/app/settings/brand?language=de")
	b.await(logoWidth, "144")
	b.audit("brand")

	in.key = in.succeed("key", "add", "admin@example.com", "--workspace", firstWorkspace)
	shop := landing(t)
	in.post("/urls", testkit.JSON{"longUrl": shop.URL + "/offer", "customAlias": "secret", "password": "open sesame"})
	in.post("/urls", testkit.JSON{"longUrl": "https://example.com/summer?size=42", "customAlias": "summer"})
	start := time.Now().AddDate(0, 1, 0)
	in.post("/urls", testkit.JSON{"longUrl": shop.URL, "customAlias": "soon", "startsAt": start, "announceStart": true})
	b.click(".account")
	b.click("#all-clients")
	b.see("0 clicks in the 2 workspaces below")
	b.audit("all-clients")

	front := frontFor(t, in, "go.example.com")
	visit := func(path, text, languageAndDirection string) {
		t.Helper()
		b.resize(360, "light")
		b.do(path, chromedp.Navigate(front+path))
		b.see(text)
		b.see("Nordlicht & Co.")
		b.await(logoWidth, "144")
		b.await(`(card => [card.left, card.right])(document.querySelector(".card").getBoundingClientRect())`, "16,344")
		b.await(`document.documentElement.lang + " " + getComputedStyle(document.body).direction`, languageAndDirection)
	}
	b.speak("de-DE,de,en")
	b.expectStatus(http.StatusNotFound)
	visit("/soon", "Dieser Link ist noch nicht aktiv", "de ltr")
	b.picture("not-started-de")
	visit("/secret", "Dieser Link braucht ein Passwort", "de ltr")
	b.await(buttonColor, yellow)
	b.expectStatus(http.StatusUnprocessableEntity)
	b.fill("#password", "falsch\r")
	b.see("Das ist nicht das richtige Passwort.")
	b.audit("password-de")

	b.speak("ar-EG,ar")
	b.expectStatus(http.StatusNotFound)
	visit("/soon", "هذا الرابط غير متاح بعد", "ar rtl")
	b.picture("not-started-ar")
	visit("/secret", "يتطلب هذا الرابط كلمة مرور", "ar rtl")
	b.picture("password-ar")
	b.fill("#password", "open sesame\r")
	b.see("Landed on /offer")
	visit("/summer+", "https://example.com/summer?size=42", "ar rtl")
	b.audit("inspect-ar")
	b.click("#report")
	b.see("تم التحقق")
	b.await(`document.querySelector(".brand").innerText`, "Shorthop")
	b.audit("report-ar")
}
