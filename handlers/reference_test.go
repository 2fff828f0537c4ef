package handlers_test

import (
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"shorthop/internal/testkit"
)

func TestTheReferencesExamplesRun(t *testing.T) {
	testkit.Need(t, "sh", "curl")
	site, _ := newSite(t)
	page, key := site.Visit("/api/docs").Is(200), site.Admin().Key
	for _, route := range site.HTTP.Routes() {
		method, path, _ := strings.Cut(route, " ")
		if path, isAPI := strings.CutPrefix(path, "/api/v1"); isAPI && path != "/openapi.json" {
			page.Shows(method + "</span> <code>" + regexp.MustCompile(`:(\w+)`).ReplaceAllString(path, "{$1}") + "</code>")
		}
	}
	examples := regexp.MustCompile(`(?s)<pre class="example">(.*?)</pre>`).FindAllStringSubmatch(page.Body, -1)
	testkit.Equal(t, "examples", len(examples), 18)
	for _, example := range examples {
		command := exec.CommandContext(t.Context(), "sh", "-c", html.UnescapeString(example[1])+" --fail-with-body --silent --show-error --noproxy '*'")
		command.Dir, command.Env = t.TempDir(), append(command.Environ(), "KEY="+key)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
	}
}
