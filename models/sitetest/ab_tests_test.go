package sitetest

import (
	"fmt"
	"net/url"
	"sync"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/access"
	"shorthop/models/links/routing"
)

const (
	mainURL    = "https://shop.example/?utm_source=news"
	abTestsAPI = "/urls/sale/ab-tests"
)

func twoVariants(weightOfA int) []JSON {
	return []JSON{
		{"longUrl": "https://shop.example/a", "weight": weightOfA},
		{"longUrl": "https://shop.example/b", "weight": 1},
	}
}

// splitShop is a site whose link /sale has two variants.
type splitShop struct {
	*testkit.Site
	t      *testing.T
	user   *testkit.Client
	linkID string
	people int
	events int
}

func newSplitShop(t *testing.T, settings JSON, flags ...string) *splitShop {
	t.Helper()
	site := testkit.New(t, append([]string{testkit.NoRateLimit, testkit.BehindProxy}, flags...)...)
	s := &splitShop{Site: site, t: t, user: site.User()}
	s.linkID = s.user.Shorten("sale", mainURL, JSON{"variants": twoVariants(1)}, settings)
	return s
}

// click returns the letter of the variant that an address gets, and its click id.
func (s *splitShop) click(address string) (letter, clickID string) {
	location, err := url.Parse(s.Visit("/sale", "X-Forwarded-For", address).Header.Get("Location"))
	testkit.Must(s.t, err)
	return routing.VariantName(int(location.Path[1]-'a') + 1), location.Query().Get("shid")
}

// newPerson sends people to the link until one gets the variant.
func (s *splitShop) newPerson(variant string) (address, clickID string) {
	for {
		s.people++
		address = fmt.Sprintf("81.2.%d.%d", s.people/250, 1+s.people%250)
		if letter, clickID := s.click(address); letter == variant {
			return address, clickID
		}
	}
}

func (s *splitShop) lead(clickID, customerID string) {
	s.events++
	body := JSON{"event": "lead", "externalId": fmt.Sprint(s.events), "clickId": clickID, "customerId": customerID}
	s.user.API("POST", "/conversions", body).Is(201)
}

func (s *splitShop) convert(variant string, people int) {
	for range people {
		_, clickID := s.newPerson(variant)
		s.lead(clickID, "")
	}
	s.Settle()
}

func (s *splitShop) tests() *testkit.Reply { return s.user.API("GET", abTestsAPI, nil).Is(200) }

func TestOnePersonCountsOnceAndResultsOutliveTheirClicks(t *testing.T) {
	testkit.EachWarehouse(t, func(t *testing.T, flags ...string) {
		flags = append(flags, "--archive-after-days", "1", "--storage-url", t.TempDir())
		s := newSplitShop(t, JSON{"trackConversions": true}, flags...)
		s.Clock.Advance(time.Until(time.Now().Truncate(day).Add(day + time.Hour))) // away from midnight
		eager, _ := s.newPerson("B")
		for range 10 {
			_, clickID := s.click(eager)
			s.lead(clickID, "")
			s.lead(clickID, "")
		}
		s.Visit("/sale", "X-Forwarded-For", eager, "User-Agent", "Googlebot/2.1")
		s.Settle()
		s.tests().Has("items.0.variants.1.visitors", "1", "items.0.variants.1.converted", "1")

		customer, clickID := s.newPerson("B")
		s.lead(clickID, "customer")
		s.Clock.Advance(day)
		_, clickID = s.click(customer)
		s.lead(clickID, "customer")
		s.Settle()
		counts := []string{
			"items.0.variants.0.visitors", fmt.Sprint(s.people - 2), "items.0.variants.0.converted", "0",
			"items.0.variants.1.visitors", "3", "items.0.variants.1.converted", "2",
		}
		s.tests().Has(counts...)

		s.Clock.Advance(5 * day)
		runJob(s.t, s.Site, "archive")
		testkit.Equal(t, "raw clicks left", len(s.RawClicks()), 0)
		s.tests().Has(counts...)

		s.user.API("PATCH", "/urls/sale", JSON{"expiresAt": s.Clock.Now().Add(time.Hour)}).Is(200)
		s.Clock.Advance(92 * day)
		runJob(s.t, s.Site, "cleanup")
		runJob(s.t, s.Site, "archive")
		s.tests().Has(counts...).Has("items.0.ending", "expired", "items.0.verdict", "no_winner")

		s.user.API("DELETE", "/urls/sale", nil).Is(204)
		s.Clock.Advance(92 * day)
		runJob(s.t, s.Site, "cleanup")
		testkit.Equal(t, "tests of an erased link", s.Count("ab_tests"), 0)
	})
}

func TestEditsStartNewTestsAndAPersonEndsTheLast(t *testing.T) {
	t.Parallel()
	s := newSplitShop(t, JSON{})
	user, page := s.user.SignIn(), "/app/links/"+s.linkID+"/ab-tests"
	s.newPerson("A")
	user.Get(page).Shows("Turn on conversion tracking", "Track conversions")
	user.API("PATCH", abTestsAPI+"/1", JSON{"autoEnd": true}).Problem(422, "not_tracked", "autoEnd")

	user.API("PATCH", "/urls/sale", JSON{"trackConversions": true}).Is(200)
	s.Clock.Advance(time.Second)
	s.Settle()
	s.tests().Has("items.0.number", "2", "items.0.variants.0.visitors", "0", "items.1.verdict", "not_tracked")
	s.convert("A", 2)
	_, late := s.newPerson("A")
	user.API("PATCH", "/urls/sale", JSON{"title": "The same test", "variants": twoVariants(1)}).Is(200)
	s.tests().Has("items.0.number", "2", "items.0.variants.0.converted", "2", "items.0.summary", "Too early to tell")

	user.API("PATCH", "/urls/sale", JSON{"variants": twoVariants(3)}).Is(200)
	s.Clock.Advance(2 * time.Minute)
	s.lead(late, "")
	s.convert("B", 1)
	for range 2 { // before its result is stored, and after
		s.tests().Has(
			"items.0.variants.0.weight", "3", "items.0.variants.0.converted", "0", "items.0.variants.1.converted", "1",
			"items.1.variants.0.weight", "1", "items.1.variants.0.converted", "2", "items.1.ending", "edited",
		)
		runJob(s.t, s.Site, "ab-tests")
	}
	testkit.Equal(t, "stored results", s.Count("ab_tests WHERE final"), 2)

	user.API("POST", abTestsAPI+"/2/end", JSON{"keep": "A"}).Problem(409, "test_ended", "")
	user.API("POST", abTestsAPI+"/9/end", JSON{"keep": "A"}).Is(404)
	user.API("POST", abTestsAPI+"/3/end", JSON{"keep": "C"}).Problem(422, "invalid_variant", "keep")
	s.Member(user, access.Viewer).SignIn().Get(page).Shows("Too early to tell").Hides("End and keep")
	user.Post(page+"/end", "test", "2", "keep", "B").Is(409).Shows("already ended")
	user.Post(page+"/end", "test", "3", "keep", "B").Shows("https://shop.example/b?utm_source=news")
	user.Post(page+"/end", "test", "3", "keep", "B", "confirmed", "yes").Is(303)
	user.API("GET", "/urls/sale", nil).Has("longUrl", "https://shop.example/b?utm_source=news", "variants", "[]")
	user.Get(page).Shows("Ended by hand, keeping B", "Test 2", "Test 1")
	user.Get("/app/links/" + s.linkID).Shows("A/B test")

	user.API("POST", "/urls/sale/history/4/revert", nil).Is(200)
	s.tests().Has("items.0.number", "4", "items.0.variants.1.visitors", "0", "items.1.kept", "B")

	testkit.Must(t, s.Workspaces.Delete(t.Context(), user.Actor, user.Actor.Workspace))
	runJob(s.t, s.Site, "stop-deleted")
	testkit.Equal(t, "tests of a deleted workspace", s.Count("ab_tests"), 0)
}

func TestABulkChangeAndItsUndoEachStartANewTest(t *testing.T) {
	t.Parallel()
	s := newSplitShop(t, JSON{"trackConversions": true})
	s.user.API("PATCH", abTestsAPI+"/1", JSON{"autoEnd": true}).Is(204)
	s.convert("A", 1)
	s.Clock.Advance(time.Second)

	move := JSON{"find": "shop.example", "replace": "new.example"}
	id := s.user.API("POST", "/bulk/replace", move).Has("changed", "1").Get("id")
	s.tests().Has(
		"items.0.number", "2", "items.0.variants.0.longUrl", "https://new.example/a",
		"items.0.variants.0.converted", "0", "items.1.variants.0.converted", "1", "items.1.ending", "edited",
	)

	s.user.API("POST", "/bulk/replace/"+id+"/undo", nil).Has("restored", "1")
	s.tests().Has("items.0.number", "3", "items.0.variants.0.longUrl", "https://shop.example/a")
}

func TestATestEndsItselfOnceOnAWinner(t *testing.T) {
	t.Parallel()
	s := newSplitShop(t, JSON{"trackConversions": true})
	s.user.API("PATCH", abTestsAPI+"/1", JSON{"autoEnd": true}).Is(204)
	s.convert("B", 3)
	runJob(s.t, s.Site, "ab-tests")
	s.tests().Has("items.0.verdict", "too_early", "items.0.autoEnd", "true").Lacks("items.0.ending")

	s.user.API("PATCH", abTestsAPI+"/1", JSON{"autoEnd": false}).Is(204)
	s.convert("B", 37)
	for s.people < 400 { // so many that the split is near to even
		s.newPerson("A")
	}
	s.Settle()
	runJob(s.t, s.Site, "ab-tests")
	s.tests().Has("items.0.summary", "B is better").Lacks("items.0.ending")

	s.user.API("PATCH", abTestsAPI+"/1", JSON{"autoEnd": true}).Is(204)
	var servers sync.WaitGroup
	for _, site := range []*testkit.Site{s.Site, s.Peer()} {
		servers.Go(func() {
			if _, err := site.ABTests.EndWon(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	servers.Wait()
	runJob(s.t, s.Site, "ab-tests")
	s.tests().Has("items.0.ending", "automatically", "items.0.winner", "B", "items.0.kept", "B").Lacks("items.1")
	s.user.API("GET", "/urls/sale/history", nil).Has("items.0.by", "automatic").Lacks("items.1")
	s.user.API("GET", "/urls/sale", nil).Has("longUrl", "https://shop.example/b?utm_source=news", "variants", "[]")
}

func TestALinkWithNoStoredTestCountsFromItsLastChange(t *testing.T) {
	t.Parallel()
	s := newSplitShop(t, JSON{"trackConversions": true})
	s.convert("A", 2)
	s.Clock.Advance(time.Hour)
	s.user.API("PATCH", "/urls/sale", JSON{"variants": twoVariants(2)}).Is(200)
	s.Clock.Advance(time.Hour)
	s.convert("B", 1)
	s.Clock.Advance(time.Hour)
	s.user.API("PATCH", "/urls/sale", JSON{"title": "Later"}).Is(200)
	s.Exec("DELETE FROM ab_tests") // as the migration leaves it
	s.tests().Has("items.0.variants.0.converted", "0", "items.0.variants.1.converted", "1").Lacks("items.1")
}
