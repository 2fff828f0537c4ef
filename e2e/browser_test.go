//go:build unix

package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"shorthop/internal/testkit"
	"shorthop/static"
	"shorthop/views/paths"
)

// browser is one Chromium tab. Any console error fails its test, and a
// violation of the content policy is one. It sends every form twice, on a slow line.
type browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // chromedp's handle on the tab
	in  *instance
	axe string
	// hasAudited is true once audit has run.
	hasAudited bool
	// otherTab has a second workspace open, and is used before each action of this one.
	otherTab    *browser
	workspaceID int64 // of the last page that was in one

	mu       sync.Mutex
	expected []string // statuses that the test is about to cause
}

// findChromium prefers the build without a window, which takes half the processor time.
func findChromium(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("chromium-headless-shell")
	if err == nil {
		return path
	}
	testkit.Need(t, "chromium")
	return "chromium"
}

func openBrowser(in *instance, more ...chromedp.ExecAllocatorOption) *browser {
	t := in.t
	t.Helper()
	path := findChromium(t)
	needPackage(t, "axe-core")
	axe, err := os.ReadFile("testdata/node_modules/axe-core/axe.min.js")
	testkit.Must(t, err)
	if !static.HasScripts() {
		testkit.Skip(t, "the scripts are not built; `make test` builds them")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.UserAgent(testkit.Chrome),
		chromedp.Env("TZ=Europe/Berlin"), chromedp.Flag("disable-component-update", true),
		// A page here lives too briefly to repay optimised scripts, and is drawn without a graphics card.
		chromedp.Flag("js-flags", "--no-maglev --no-turbofan"), chromedp.DisableGPU, chromedp.Flag("in-process-gpu", true),
		// No link can lead this browser off the machine.
		chromedp.ProxyServer(slowLine(t)), chromedp.Flag("proxy-bypass-list", "<-loopback>"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	options = append(options, more...)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx, in: in, axe: string(axe)}
	testkit.Must(t, chromedp.Do(ctx))
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.onConsole(message)
		}
	})
	listening.Go(b.acceptDialogs())
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		listening.Wait()
	})
	_, err = chromedp.CallBrowser(ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-read"}, Setting: cdpbrowser.PermissionSettingGranted,
	})
	testkit.Must(t, err)
	b.resize(1280, "light")
	return b
}

func (b *browser) onConsole(message chromedp.ConsoleMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Chromium logs every reply over 399, a refused form too.
	if len(b.expected) > 0 && strings.Contains(message.Text, "status of "+b.expected[0]) {
		b.expected = b.expected[1:]
	} else if message.Type != chromedp.ConsoleLog && message.Type != chromedp.ConsoleDebug && message.Type != chromedp.ConsoleInfo {
		b.t.Errorf("console %s: %s", message.Type, message.Text)
	}
}

func (b *browser) expectStatus(status int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, fmt.Sprint(status))
}

func (b *browser) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%s: %v\n%s", what, err, b.eval("document.body.innerText"))
	}
}

// here puts a page's path into the workspace that the tab has open.
func (b *browser) here(path string) string {
	workspaceID, _ := paths.CutWorkspace(b.eval("location.pathname"))
	if workspaceID != 0 {
		b.workspaceID = workspaceID
	}
	return paths.In(b.workspaceID, path)
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(path, chromedp.Navigate(b.in.URL(b.here(path))))
}

// find waits for the page to load, as a node that chromedp finds before that goes stale.
func (b *browser) find(selector string) {
	b.t.Helper()
	quoted, _ := json.Marshal(selector)
	b.await(`document.readyState === "complete" && document.querySelector(`+string(quoted)+`) !== null`, "true")
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.find(selector)
	b.useOtherTab()
	b.do("click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// fill types into a field. A final \r presses Enter.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.find(selector)
	b.useOtherTab()
	b.do("type into "+selector, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// eval returns a script's value as text, or its error: a page may be loading.
func (b *browser) eval(script string) string {
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
	if err != nil {
		return "error: " + err.Error()
	}
	return value
}

// await waits until a script gives want.
func (b *browser) await(script, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		got := b.eval(script)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s: got %q, want %q\n%.2000s", script, got, want, b.eval("document.body.innerText"))
		}
	}
}

// see waits until the page shows text, and htmx has finished with it.
func (b *browser) see(text string) {
	b.t.Helper()
	quoted, _ := json.Marshal(text)
	b.await(`document.readyState === "complete" && !document.querySelector(".htmx-request, .htmx-settling") &&
		document.body.innerText.replace(/\s+/g, " ").includes(`+string(quoted)+")", "true")
}

func (b *browser) resize(width int64, scheme string) {
	b.t.Helper()
	b.do("resize", chromedp.EmulateViewport(width, 800))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	testkit.Must(b.t, err)
}

// describeViolations turns axe's result into lines. WCAG 2.5.8 does not ask a size of what an open menu or a
// toast leaves visible of the page beneath it, and axe cannot tell those from a layout that overlaps.
const describeViolations = `result => {
	const floats = related => related.element.closest(".menu[open], .toasts, :popover-open");
	const isBeneath = check => check.data?.messageKey === "partiallyObscured" && check.relatedNodes.every(floats);
	const lines = violation => violation.nodes
		.filter(node => floats(node) || !node.any.some(isBeneath))
		.map(node => violation.id + ": " + node.target + " " + node.failureSummary);
	return result.violations.flatMap(lines).join("\n");
}`

// audit checks the page with axe and for sideways scrolling: narrow and dark, then wide and light.
func (b *browser) audit(name string) {
	b.t.Helper()
	if b.eval("typeof axe") == "undefined" {
		b.do("load axe", chromedp.Evaluate[chromedp.Void](b.axe))
	}
	// The dark scheme changes nothing but colours.
	const (
		everyRule   = `rules: {"target-size": {enabled: true}}`
		colourRules = `runOnly: ["color-contrast", "link-in-text-block"]`
	)
	type view struct {
		width         int64
		scheme, rules string
	}
	views := []view{{360, "dark", everyRule}, {1280, "light", everyRule}}
	// The frame around a page is what changes with the width, so a browser's first page has all four looks checked.
	if !b.hasAudited {
		views = append([]view{{360, "light", colourRules}, {1280, "dark", colourRules}}, views...)
	}
	b.hasAudited = true
	for _, view := range views {
		what := fmt.Sprintf("%s-%d-%s", name, view.width, view.scheme)
		b.resize(view.width, view.scheme)
		b.await("document.documentElement.scrollWidth <= innerWidth", "true")
		// Describing every element that passes would take axe longer than checking them.
		options := `{preload: false, elementRef: true, resultTypes: ["violations"], ` + view.rules + `}`
		violations := b.eval(`axe.run(` + options + `).then(` + describeViolations + `)`)
		if violations != "" {
			b.t.Errorf("axe on %s: %.1500s", what, violations)
		}
		b.picture(what)
	}
}
