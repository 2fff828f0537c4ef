package clicks

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"shorthop/internal/spool"
)

func TestTheLongestHitFitsInARecord(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	hit := Hit{At: 1, Code: long, UTM: long, Visitor: Visitor{Agent: long, Referrer: long, Language: long}}
	record := hit.appendTo(nil)
	if got, ok := decodeHit(record); !ok || len(record) > spool.MaxRecord || len(got.Agent) != maxAgent {
		t.Errorf("%d bytes, read back: %v", len(record), ok)
	}
}

func FuzzDecodeHit(f *testing.F) {
	hit := Hit{At: 5, WorkspaceID: 6, LinkID: 7, Code: "abc", UTM: "utm_source=x", Variant: 2, QR: true, Visitor: Visitor{netip.MustParseAddr("192.0.2.1"), "agent", "ref", "de", true}}
	if got, _ := decodeHit(hit.appendTo(nil)); got != hit {
		f.Fatalf("got %+v, want %+v", got, hit)
	}
	f.Add(hit.appendTo(nil))
	f.Add(hit.appendTo(nil)[:fixedBytes+3])
	f.Fuzz(func(t *testing.T, record []byte) {
		first, ok := decodeHit(record)
		if again, stillOK := decodeHit(first.appendTo(nil)); ok && (!stillOK || again.At != first.At || !strings.HasPrefix(first.Agent, again.Agent)) {
			t.Fatalf("%+v reads back as %+v", first, again)
		}
	})
}

func TestATallyStaysBoundedAndLosesNoCount(t *testing.T) {
	var stored []byte
	for batch := range 10 {
		tally := Tally{}
		for i := range 100 {
			tally.Add(&Click{AtMs: 1, Country: "DE", Referrer: fmt.Sprintf("%d-%d.example", batch, i)})
		}
		var err error
		if stored, err = tally.mergeInto(string(stored), MaxValues, nil); err != nil {
			t.Fatal(err)
		}
	}
	got := Tally{}
	if err := EachCount(string(stored), func(key Key, count int64) { got[key] += count }); err != nil {
		t.Fatal(err)
	}
	if len(got) != MaxValues+3 || got[Key{Referrer, Overflow}] != 1000-MaxValues || got[Key{Country, "DE"}] != 1000 {
		t.Errorf("%d keys, %d in the overflow, %d from DE", len(got), got[Key{Referrer, Overflow}], got[Key{Country, "DE"}])
	}
}
