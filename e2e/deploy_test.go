//go:build unix

package e2e_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"shorthop/internal/testkit"
)

func TestMetricsAndAlertsSatisfyPromtool(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "promtool")
	in := prepare(t, "", "--log-format", "json").serveLinks()
	in.expect("GET", "/link0", 302)
	in.expect("GET", "/not-a-link", 404)
	in.expect("GET", "/metrics", 401)
	_, err := in.Command("", "jobs", "run", "cleanup")
	testkit.Must(t, err)
	testkit.Equal(t, "created", in.metric("created_total"), linkCount+1)
	testkit.Equal(t, "accessed", in.metric("access_total"), 1)
	testkit.Equal(t, "timed", in.metric("redirect_duration_seconds_count"), linkCount+2)
	metrics, err := in.MetricsText()
	testkit.Must(t, err)
	testkit.Equal(t, "a code in the metrics", strings.Contains(metrics, "link0") || strings.Contains(metrics, "not-a-link"), false)

	for _, args := range []string{"check metrics", "check rules ../deploy/alerts.yml"} {
		check := exec.CommandContext(t.Context(), "promtool", strings.Fields(args)...)
		check.Stdin = strings.NewReader(metrics)
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
	rules, err := os.ReadFile("../deploy/alerts.yml")
	testkit.Must(t, err)
	for _, name := range regexp.MustCompile(`short_url_\w+`).FindAllString(string(rules), -1) {
		testkit.Equal(t, name+" is served", strings.Contains(metrics, "\n"+name), true)
	}
	testkit.Equal(t, "a JSON log line with a request id", regexp.MustCompile(`(?m)^\{.*"request_id":"\w+".*"status":201`).MatchString(in.Output()), true)
	testkit.Equal(t, "the key in the log", strings.Contains(in.Output(), in.key), false)
}

func TestTheComposeFilesAreValidAndHaveNoPasswordOfTheirOwn(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "docker-compose")
	for file, secrets := range map[string][]string{
		"../docker-compose.yml":         {"MYSQL_PASSWORD"},
		"../deploy/compose.cluster.yml": {"MYSQL_PASSWORD", "MYSQL_ROOT_PASSWORD", "REDIS_PASSWORD", "CLICKHOUSE_PASSWORD", "SHORTHOP_SECRET_KEY"},
	} {
		render := func(without string) ([]byte, error) {
			check := exec.CommandContext(t.Context(), "docker-compose", "--file", file, "--env-file", os.DevNull, "config", "--format", "json")
			check.Env = []string{"SHORTHOP_BASE_URL=https://go.example.com"}
			for _, secret := range secrets {
				if secret != without {
					check.Env = append(check.Env, secret+"="+strings.Repeat("0f", 24))
				}
			}
			return check.CombinedOutput()
		}
		for _, secret := range secrets {
			if output, err := render(secret); err == nil || !bytes.Contains(output, []byte(secret)) {
				t.Errorf("%s without %s: %v\n%s", file, secret, err, output)
			}
		}
		output, err := render("")
		if err != nil {
			t.Fatalf("%s: %v\n%s", file, err, output)
		}
		checkComposed(t, output)
	}
}

// checkComposed gives each container's settings to the binary's own check, and looks for the files that are mounted.
func checkComposed(t *testing.T, rendered []byte) {
	t.Helper()
	var project struct {
		Services map[string]struct {
			Environment map[string]string
			Volumes     []struct{ Type, Source string }
		}
	}
	testkit.Must(t, json.Unmarshal(rendered, &project))
	help, err := exec.CommandContext(t.Context(), binary, "serve", "--help").Output()
	testkit.Must(t, err)
	for name, service := range project.Services {
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if service.Environment["SHORTHOP_DATABASE_URL"] == "" {
			continue
		}
		// health checks every setting, and then contacts nothing but the address that it is given.
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		check := exec.CommandContext(t.Context(), binary, "health", "--listen", server.Listener.Addr().String())
		for variable, value := range service.Environment {
			check.Env = append(check.Env, variable+"="+value)
			testkit.Equal(t, variable+" is a setting", bytes.Contains(help, []byte("$"+variable+")")), true)
		}
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
		server.Close()
	}
}
