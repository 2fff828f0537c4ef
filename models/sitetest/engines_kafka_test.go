package sitetest

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shorthop/internal/app"
	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

const partitions = 3

// topic is a new one, with a group of the same name.
type topic struct {
	t       *testing.T
	name    string
	brokers []string
	client  *kgo.Client
}

func startFake(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1))...)
	testkit.Must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// newTopic is on the brokers that SHORTHOP_TEST_KAFKA names, where it stays, or else on a fake.
func newTopic(t *testing.T) *topic {
	t.Helper()
	if brokers := os.Getenv("SHORTHOP_TEST_KAFKA"); brokers != "" {
		return topicOn(t, strings.Split(brokers, ","))
	}
	return topicOn(t, startFake(t).ListenAddrs())
}

func topicOn(t *testing.T, brokers []string) *topic {
	t.Helper()
	k := &topic{t: t, name: "shorthop-test-" + rand.Text(), brokers: brokers}
	var err error
	k.client, err = kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	testkit.Must(t, err)
	t.Cleanup(k.client.Close)
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: k.name, NumPartitions: partitions, ReplicationFactor: 1}}
	response, err := request.RequestWith(t.Context(), k.client)
	testkit.Must(t, err)
	testkit.Must(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	return k
}

func (k *topic) flags(more ...string) []string {
	return append([]string{"--kafka-brokers", strings.Join(k.brokers, ","), "--kafka-topic", k.name, "--kafka-group", k.name}, more...)
}

// write deals the events out over the partitions.
func (k *topic) write(events ...string) {
	k.t.Helper()
	records := make([]*kgo.Record, len(events))
	for i, event := range events {
		records[i] = &kgo.Record{Topic: k.name, Partition: int32(i % partitions), Value: []byte(event)}
	}
	testkit.Must(k.t, k.client.ProduceSync(k.t.Context(), records...).FirstErr())
}

// read returns the first events, as a consumer outside the group sees them.
func (k *topic) read(count int) (events []string) {
	k.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(k.brokers...), kgo.ConsumeTopics(k.name))
	testkit.Must(k.t, err)
	defer client.Close()
	for len(events) < count {
		fetches := client.PollFetches(k.t.Context())
		testkit.Must(k.t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { events = append(events, string(r.Value)) })
	}
	return events
}

// committed is how many events the group has left behind.
func (k *topic) committed() (sum int64) {
	k.t.Helper()
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = k.name, []kmsg.OffsetFetchRequestTopic{{Topic: k.name, Partitions: []int32{0, 1, 2}}}
	response, err := request.RequestWith(k.t.Context(), k.client)
	testkit.Must(k.t, err)
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			sum += max(0, partition.Offset)
		}
	}
	return sum
}

func (k *topic) awaitCommitted(count int) {
	k.t.Helper()
	testkit.Eventually(k.t, fmt.Sprint(count, " offsets are committed"), func() bool { return k.committed() == int64(count) })
}

type consumer struct {
	*app.Consumer
	url  string
	stop func()
}

// consume starts what “shorthop ingest” runs.
func (s *shop) consume() consumer {
	s.t.Helper()
	opened, err := app.Open(s.Config, s.Log)
	testkit.Must(s.t, err)
	var c consumer
	c.Consumer, err = opened.NewConsumer()
	testkit.Must(s.t, err)
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(s.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- c.Run(ctx, listener) }()
	c.url, c.stop = "http://"+listener.Addr().String(), sync.OnceFunc(func() {
		cancel()
		testkit.Equal(s.t, "the consumer's end", fmt.Sprint(<-ended, opened.Close()), "<nil> <nil>")
	})
	s.t.Cleanup(c.stop)
	return c
}

func (c consumer) get(t *testing.T, path, token string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.url+path, nil)
	testkit.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := servers.Client.Do(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestEventsCountOnceWhereverTheyComeAgain(t *testing.T) {
	testkit.EachWarehouse(t, func(t *testing.T, flags ...string) {
		t.Parallel()
		k := newTopic(t)
		s := newShop(t, k.flags(flags...)...)
		s.spool(200, 3)
		s.Settle()
		testkit.Equal(t, "stored by the server itself", s.Count("link_totals"), 0)
		events := k.read(200)
		k.write(events[:50]...) // in the same batch as the originals

		// Two members share the topic, and each meets the other's clicks.
		first, second := s.consume(), s.consume()
		k.awaitCommitted(250)
		k.write(events...)
		k.awaitCommitted(450)
		s.hasOnce("200")
		testkit.Equal(t, "reported as stored", first.Stats().Stored+second.Stats().Stored, 200)

		// The server dies between the broker's acknowledgement and its checkpoint, and a member leaves.
		first.stop()
		s.Exec("DELETE FROM spool_checkpoints")
		s.spool(1, 1)
		s.Settle()
		testkit.Eventually(t, "the new click is stored", func() bool { return s.Count("link_totals WHERE clicks > 200") == 1 })
		s.hasOnce("201")
	})
}

func TestOffsetsCommitOnlyAfterTheStore(t *testing.T) {
	testkit.EachWarehouse(t, func(t *testing.T, flags ...string) {
		t.Parallel()
		k := newTopic(t)
		s := newShop(t, k.flags(flags...)...)
		s.Exec("ALTER TABLE link_totals RENAME COLUMN bots TO broken")
		s.spool(80, 2)
		s.Settle()
		failing := s.consume()
		testkit.Eventually(t, "storing has failed", func() bool { return failing.Stats().Failing })
		says(t, failing.get(t, "/health", ""), `"ingest":"DOWN"`)
		says(t, failing.get(t, "/health/live", ""), "200 ")
		failing.stop()
		testkit.Equal(t, "offsets committed", k.committed(), 0)

		s.Exec("ALTER TABLE link_totals RENAME COLUMN broken TO bots")
		s.consume()
		k.awaitCommitted(80)
		s.hasOnce("80")
	})
}

func TestTheEventIsAsDocumentedAndABadOneStallsNothing(t *testing.T) {
	t.Parallel()
	k := newTopic(t)
	s := newShop(t, k.flags("--metrics-token", "token")...)
	s.Visit("/sale", "X-Forwarded-For", testkit.Germany, "Referer", "https://blog.example/post", "Accept-Language", "de-DE").Is(302)
	s.Settle()
	sent := k.read(1)[0]
	var fields map[string]any
	testkit.Must(t, json.Unmarshal([]byte(sent), &fields))
	testkit.Equal(t, "the full address is in the event", strings.Contains(sent, testkit.Germany), false)
	testkit.Equal(t, "the event", sent, fmt.Sprintf(`{"v":1,"linkId":"%d","atMs":%.0f,"id":%q,"workspaceId":"%d","code":"sale","address":%q,"country":"DE","agentId":%q,`+
		`"device":"desktop","os":%q,"browser":"Chrome","language":"de","referrer":"blog.example","source":"blog.example","visitor":%q}`,
		s.link.ID, fields["atMs"], fields["id"], s.link.WorkspaceID, fields["address"], fields["agentId"], fields["os"], fields["visitor"]))

	id := 0
	with := func(name string, value any) string {
		id++
		changed := map[string]any{}
		testkit.Must(t, json.Unmarshal([]byte(sent), &changed))
		changed["id"] = fmt.Sprint(id)
		changed[name] = value
		event, err := json.Marshal(changed)
		testkit.Must(t, err)
		return string(event)
	}
	bad := []string{
		"", "\xff\x00", "null", "[]", sent[:40], with("v", "1"), with("v", nil), with("id", nil), with("linkId", "-1"), with("linkId", 7), with("atMs", 1<<62), with("atMs", 0),
		with("variant", 256), with("visitor", nil), with("bot", "crawler"), with("referrer", strings.Repeat("x", 300)), with("country", "DEU"), with("source", "\x00"),
	}
	k.write(append(bad, with("newField", "is fine"), with("qr", true), with("variant", 2))...)
	c := s.consume()
	k.awaitCommitted(len(bad) + 4)
	testkit.Equal(t, "the good ones", s.CheckRollups(), 4)
	says(t, c.get(t, "/metrics", "token"), fmt.Sprintln("short_url_consumer_skipped_total", len(bad)))
	says(t, c.get(t, "/metrics", "wrong"), "401 ")
	says(t, s.Logged("skipped events"), "offset=")
}

// The tests below need the fake, to make it fail or to choose its locks.

func TestASpoolLetsGoOnlyAfterTheAcknowledgement(t *testing.T) {
	t.Parallel()
	cluster := startFake(t)
	k := topicOn(t, cluster.ListenAddrs())
	var refusing atomic.Bool
	refusing.Store(true)
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		produce := request.(*kmsg.ProduceRequest)
		testkit.Equal(t, "acknowledgements asked for", produce.Acks, -1)
		response := produce.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range produce.Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				answer.Partitions = append(answer.Partitions, kmsg.ProduceResponseTopicPartition{Partition: partition.Partition, ErrorCode: kerr.TopicAuthorizationFailed.Code})
			}
			response.Topics = append(response.Topics, answer)
		}
		return response, nil, refusing.Load()
	})
	s := newShop(t, k.flags()...)
	s.spool(30, 1)
	says(t, fmt.Sprint(s.Flush(t.Context())), "no acknowledgement from Kafka")
	testkit.Equal(t, "the clicks wait", s.Spool.Stats().BacklogBytes > 0 && s.Count("spool_checkpoints") == 0, true)

	refusing.Store(false)
	testkit.Eventually(t, "the spool is drained", func() bool { return s.Flush(t.Context()) == nil })
	c := s.consume()
	k.awaitCommitted(30)
	s.hasOnce("30")
	c.stop()
	cluster.Close()
	s.awaitHealth("kafka", "DOWN")
}

func TestTLSAndEachSASLMechanism(t *testing.T) {
	t.Parallel()
	// httptest has a certificate for loopback.
	source := httptest.NewTLSServer(nil)
	source.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	testkit.Must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600))
	start := func(t *testing.T, mechanism string) []string {
		t.Helper()
		cluster := startFake(t, kfake.TLS(&tls.Config{Certificates: source.TLS.Certificates}), kfake.AllowAutoTopicCreation(),
			kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "shorthop", "broker-secret"))
		return []string{"--kafka-brokers", cluster.ListenAddrs()[0], "--kafka-sasl", mechanism, "--kafka-user", "shorthop"}
	}
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, append(start(t, mechanism), "--kafka-password", "broker-secret", "--kafka-ca-file", caFile)...)
			s.spool(5, 1)
			s.Settle()
			s.consume()
			testkit.Eventually(t, "the clicks are stored", func() bool { return s.Count("link_totals WHERE clicks = 5") == 1 })
			s.awaitHealth("kafka", "UP")
		})
	}
	for cause, flags := range map[string][]string{
		"SASL":        {"--kafka-password", "wrong-secret", "--kafka-ca-file", caFile},
		"certificate": {"--kafka-password", "broker-secret", "--kafka-tls"},
	} {
		t.Run("a wrong "+cause, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, append(start(t, "plain"), flags...)...)
			s.awaitHealth("kafka", "DOWN")
			testkit.Eventually(t, "the log has the cause", func() bool { return strings.Contains(s.Logged("Kafka is away"), cause) })
			testkit.Equal(t, "a password in the log", s.Logged("-secret"), "")
		})
	}
}
