package handlers_test

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/clicks"
	"shorthop/models/codes"
	"shorthop/models/links"
)

func TestIngestSeesTheRequestsThatUseTheDatabase(t *testing.T) {
	site, user := newSite(t)
	during := make(chan int, 1)
	site.Links.NewCode = func() string {
		during <- site.Ingester.Awaited()
		return codes.Generate()
	}
	user.API("POST", "/urls", JSON{"longUrl": "https://example.com/"}).Is(201)
	testkit.Equal(t, "while a link is made", <-during, 1)
	testkit.Equal(t, "afterwards", site.Ingester.Awaited(), 0)
}

func TestDigestsWaitOutABurst(t *testing.T) {
	site, user := newSite(t)
	link, _, err := site.Links.Create(t.Context(), user.Actor, links.Draft{URL: new("https://example.com/")})
	testkit.Must(t, err)
	site.Recorder.Record(&clicks.Hit{
		At: site.Clock.Now().Add(-day).UnixMilli(), WorkspaceID: link.WorkspaceID, LinkID: link.ID, Code: link.Code,
		Visitor: clicks.Visitor{Address: netip.MustParseAddr("127.0.0.1"), Agent: testkit.Chrome},
	})
	site.Settle()

	burst := &clicks.Burst{}
	burst.Set(true)
	brief, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if days, err := clicks.StoreDigests(brief, site.DB, site.Warehouse, burst, site.Clock.Now()); days != 0 || err == nil {
		t.Errorf("in a burst, it summed up %d days: %v", days, err)
	}
	time.AfterFunc(200*time.Millisecond, func() { burst.Set(false) })
	days, err := clicks.StoreDigests(t.Context(), site.DB, site.Warehouse, burst, site.Clock.Now())
	testkit.Must(t, err)
	testkit.Equal(t, "days summed up after it", days, 1)
}
