package sitetest

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"shorthop/internal/cli"
	"shorthop/internal/demo/traffic"
	"shorthop/internal/testkit"
	"shorthop/models/clicks/ingest"
	"shorthop/models/links"
)

// shop is a site with one user, who has the link /sale. Its tests take clicks through ClickHouse and Kafka while
// those fail. The figures' contract is in handlers: the tests there that use testkit.EachWarehouse.
type shop struct {
	*testkit.Site
	t      *testing.T
	user   *testkit.Client
	link   links.Link
	random *rand.Rand
}

func newShop(t *testing.T, flags ...string) *shop {
	t.Helper()
	s := &shop{Site: testkit.New(t, append(flags, testkit.BehindProxy)...), t: t, random: rand.New(rand.NewPCG(1, 2))}
	s.user = s.User()
	s.user.Shorten("sale", "https://example.com/")
	var err error
	s.link, err = s.Links.ByAddress(t.Context(), s.user.Actor, "sale")
	testkit.Must(t, err)
	return s
}

// spool records so many clicks by people, over the days up to now.
func (s *shop) spool(count, days int) {
	for i := range count {
		s.Recorder.Record(&ingest.Hit{
			At: s.Clock.Now().AddDate(0, 0, -i%days).UnixMilli(), WorkspaceID: s.link.WorkspaceID, LinkID: s.link.ID, Code: s.link.Code,
			UTM: "utm_source=news", QR: i%5 == 0, Confirmed: true, Visitor: traffic.Person(s.random),
		})
	}
}

// hasOnce checks the rollups, the raw rows and the figures that come from each.
func (s *shop) hasOnce(count string) {
	s.t.Helper()
	testkit.Equal(s.t, "raw clicks", strconv.Itoa(s.CheckRollups()), count)
	for _, filter := range []string{"", "&utmSource=news"} {
		s.user.API("GET", "/stats?range=30d"+filter, nil).Is(200).Has("totalClicks", count, "clicksByUtmSource.0.clicks", count, "clicksByLink.0.clicks", count)
	}
	s.user.API("GET", "/clicks?range=30d&limit=1000", nil).Has("items.#", count)
}

func (s *shop) awaitHealth(part, state string) {
	s.t.Helper()
	testkit.Eventually(s.t, part+" is "+state, func() bool { return s.Visit("/health").Is(200).Get(part) == state })
}

// run checks a command's exit status, and returns all its output.
func (s *shop) run(status int, args ...string) string {
	s.t.Helper()
	return runCommand(s.t, status, append(args, "--data-dir", s.Config.DataDir, "--database-url", s.Config.DatabaseURL)...)
}

func runCommand(t *testing.T, status int, args ...string) string {
	t.Helper()
	var output bytes.Buffer
	if got := cli.Run(t.Context(), args, cli.Console{In: strings.NewReader(""), Out: &output, Err: &output}, "test"); got != status {
		t.Errorf("%s: exit status %d, want %d\n%s", args[0], got, status, &output)
	}
	return output.String()
}

func says(t *testing.T, output, text string) {
	t.Helper()
	if !strings.Contains(output, text) {
		t.Errorf("the output lacks %q:\n%s", text, output)
	}
}

func TestWrongSettingsAreNamedAndSecretsAreNot(t *testing.T) {
	for flags, want := range map[string]string{
		"--clickhouse-url tcp://u:hush@127.0.0.1:9000/db":              "HTTP interface",
		"--clickhouse-url http://u:hush@127.0.0.1:8123":                "database's name",
		"--clickhouse-url http://u:hush@127.0.0.1/a;b":                 "database's name",
		"--clickhouse-url http://u:hush%@127.0.0.1/db":                 "percent-encoded",
		"--kafka-brokers 127.0.0.1:9092,kafka://u:hush@127.0.0.1:9092": "broker 2 is not a host and port",
		"--kafka-tls": "--kafka-brokers",
		"--kafka-brokers 127.0.0.1:9092 --kafka-password hush":          "need a mechanism",
		"--kafka-brokers 127.0.0.1:9092 --kafka-sasl plain":             "needs --kafka-user",
		"--kafka-brokers 127.0.0.1:9092 --kafka-sasl gssapi":            "is not one of",
		"--kafka-brokers 127.0.0.1:9092 --kafka-topic a/b":              "--kafka-topic",
		"--kafka-brokers 127.0.0.1:9092 --kafka-ca-file main_test.go":   "holds no certificate",
		"--kafka-brokers 127.0.0.1:9092 --kafka-cert-file main_test.go": "go together",
		"": "without --kafka-brokers",
	} {
		output := runCommand(t, 1, append([]string{"ingest", "--data-dir", t.TempDir()}, strings.Fields(flags)...)...)
		if says(t, output, want); strings.Contains(output, "hush") {
			t.Errorf("a secret is in %q", output)
		}
	}
}
