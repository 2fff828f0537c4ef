package testkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"shorthop/internal/testkit/servers"
	"shorthop/models/access"
)

// Agents that tests visit as.
const (
	Chrome   = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
	IPhone   = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1"
	Android  = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36"
	Slackbot = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
)

// Addresses that the country data knows. Tests only name them in X-Forwarded-For.
const (
	Germany   = "84.130.10.20"
	France    = "90.10.100.7"
	Japan     = "126.10.20.30"
	GermanyV6 = "2003:e0:1:2::7"
)

// JSON is a request's body.
type JSON = map[string]any

// Client is one person: a browser without JavaScript, and their API key.
type Client struct {
	Actor access.Actor
	Key   string
	HTTP  *http.Client

	site *Site
	csrf string
}

// Stranger has no account.
func (s *Site) Stranger() *Client {
	client := *servers.Client
	client.Jar, _ = cookiejar.New(nil) // it has no way to fail
	return &Client{site: s, HTTP: &client}
}

// Do sends one request and follows no redirect. path is sent byte for byte.
func (c *Client) Do(method, path string, body io.Reader, headers ...string) *Reply {
	t := c.site.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.site.URL, body)
	Must(t, err)
	request.URL.Opaque, request.URL.RawQuery, _ = strings.Cut(path, "?")
	request.URL.Path = request.URL.Opaque // for the cookie jar
	request.Header.Set("User-Agent", Chrome)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTP.Do(request)
	Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	Must(t, err)
	return &Reply{t: t, what: fmt.Sprintf("%s %.100s", method, path), Status: response.StatusCode, Header: response.Header, Body: string(content)}
}

// API calls a path under /api/v1 with the client's key. A string body is sent as it is.
func (c *Client) API(method, path string, body any, headers ...string) *Reply {
	c.site.t.Helper()
	content, err := json.Marshal(body)
	Must(c.site.t, err)
	if raw, isRaw := body.(string); isRaw || body == nil {
		content = []byte(raw)
	}
	return c.Do(method, "/api/v1"+path, bytes.NewReader(content), append([]string{"Authorization", "Bearer " + c.Key, "Content-Type", "application/json"}, headers...)...)
}

// Shorten makes a link with an alias, and returns its id.
func (c *Client) Shorten(alias, longURL string, more ...JSON) string {
	c.site.t.Helper()
	body := JSON{"longUrl": longURL, "customAlias": alias}
	for _, fields := range more {
		maps.Copy(body, fields)
	}
	return c.API(http.MethodPost, "/urls", body).Is(http.StatusCreated).Get("id")
}

var csrfField = regexp.MustCompile(`name="csrf" value="([^"]+)"`)

// Get opens a page.
func (c *Client) Get(path string) *Reply {
	c.site.t.Helper()
	reply := c.Do(http.MethodGet, path, nil)
	if found := csrfField.FindStringSubmatch(reply.Body); found != nil {
		c.csrf = found[1]
	}
	return reply
}

// CSRF is the token of the last form that the client saw.
func (c *Client) CSRF() string {
	if c.csrf == "" {
		c.Get("/app/sign-in")
	}
	return c.csrf
}

// Post sends a form. fields are names and values in turn.
func (c *Client) Post(path string, fields ...string) *Reply {
	c.site.t.Helper()
	form := url.Values{"csrf": {c.CSRF()}}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return c.Do(http.MethodPost, path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded")
}

// Submit sends a form that must be accepted, and opens the page that it leads to.
func (c *Client) Submit(path string, fields ...string) *Reply {
	c.site.t.Helper()
	return c.Get(c.Post(path, fields...).Is(http.StatusSeeOther).Header.Get("Location")).Is(http.StatusOK)
}

// SignIn signs the client's browser in.
func (c *Client) SignIn() *Client {
	c.site.t.Helper()
	c.Submit("/app/sign-in", "email", c.Actor.Email, "password", Password)
	return c
}

// Reply is a whole response. Its checks fail the test and return it, so that they chain.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t    testing.TB
	what string
}

// Is checks the status.
func (r *Reply) Is(status int) *Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Errorf("%s: got status %d, want %d\n%.600s", r.what, r.Status, status, r.Text())
	}
	return r
}

// LeadsTo checks for a 302 with exactly this Location.
func (r *Reply) LeadsTo(location string) *Reply {
	r.t.Helper()
	Equal(r.t, r.what+": Location", r.Is(http.StatusFound).Header.Get("Location"), location)
	return r
}

// Refuses checks for a refusal that no browser keeps or follows.
func (r *Reply) Refuses(status int) *Reply {
	r.t.Helper()
	Equal(r.t, r.what+": Location", r.Is(status).Header.Get("Location"), "")
	Equal(r.t, r.what+": Cache-Control", r.Header.Get("Cache-Control"), "no-store")
	return r
}

// Problem checks for a problem+json with this status, code and field.
func (r *Reply) Problem(status int, code, field string) *Reply {
	r.t.Helper()
	Equal(r.t, r.what+": Content-Type", r.Is(status).Header.Get("Content-Type"), "application/problem+json")
	Equal(r.t, r.what+": code and field", r.Get("code")+" at "+r.Get("field"), code+" at "+field)
	return r
}

var tags = regexp.MustCompile(`(<[^>]*>|\s)+`)

// Text is the body as a reader sees it.
func (r *Reply) Text() string { return html.UnescapeString(tags.ReplaceAllString(r.Body, " ")) }

// Shows checks that each text is in the body, as it is or as a reader sees it.
func (r *Reply) Shows(texts ...string) *Reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Body, text) && !strings.Contains(r.Text(), text) {
			r.t.Errorf("%s does not show %q:\n%.1500s", r.what, text, r.Text())
		}
	}
	return r
}

// Hides checks that no text is anywhere in the body or the headers.
func (r *Reply) Hides(texts ...string) *Reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body+fmt.Sprint(r.Header), text) {
			r.t.Errorf("%s gives away %q", r.what, text)
		}
	}
	return r
}

// Get reads a JSON value by a path such as "items.0.shortCode". A string comes
// bare, anything else as JSON, and "#" counts an array.
func (r *Reply) Get(path string) string {
	var value any
	_ = json.Unmarshal([]byte(r.Body), &value) // then no path is found, which the caller's check shows
	for step := range strings.SplitSeq(path, ".") {
		switch node := value.(type) {
		case map[string]any:
			var found bool
			if value, found = node[step]; !found {
				return ""
			}
		case []any:
			if at, err := strconv.Atoi(step); err == nil && at < len(node) {
				value = node[at]
			} else if value = len(node); step != "#" {
				return ""
			}
		default:
			return ""
		}
	}
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// Has checks JSON values. pairs are paths and values in turn.
func (r *Reply) Has(pairs ...string) *Reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		Equal(r.t, r.what+": "+pairs[i], r.Get(pairs[i]), pairs[i+1])
	}
	return r
}
