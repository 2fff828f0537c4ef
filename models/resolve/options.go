package resolve

import (
	"context"
	"slices"
	"strconv"
	"time"

	"shorthop/internal/visitor"
	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/routing"
)

const (
	guessTimeout = 10 * time.Second
	spendTimeout = 10 * time.Second
)

// Page is what a visitor may be told of a link.
type Page struct {
	SiteURL  string // where the app is, which a branded domain does not serve
	ShortURL string
	Preview  routing.Preview
	ImageURL string
	// Places is empty for a link with a password or a click limit.
	Places      []routing.Place
	HasPassword bool
	OneTime     bool
	Problem     error // why the gate's form was refused
}

func (r *Resolver) page(a arrival) *Page {
	page := &Page{SiteURL: r.Links.Base.Text, ShortURL: r.Links.ShortURL(a.domainID(), a.code.Spelling), Places: []routing.Place{a.target.Place}}
	extras := a.target.Extras
	if extras == nil {
		return page
	}
	page.Preview, page.ImageURL = extras.Preview, r.Links.ImageURL(a.code.LinkID, extras.Preview.Image)
	page.HasPassword, page.OneTime = extras.PasswordHash != "", extras.MaxClicks == 1
	if page.HasPassword || extras.MaxClicks > 0 {
		page.Places = nil
		return page
	}
	if extras.Variants != nil {
		page.Places = nil // they replace the link's own destination
	}
	for _, place := range (&routing.Options{Rules: extras.Rules, Variants: extras.Variants}).Places() {
		if !slices.Contains(page.Places, place) {
			page.Places = append(page.Places, place)
		}
	}
	return page
}

func (r *Resolver) answerWithOptions(a arrival) (Answer, error) {
	extras, agent := a.target.Extras, r.Agents.Classify(a.Agent)
	automatic := agent.Bot != "" || a.Prefetch || a.Head
	// Mail scanners look like browsers, so only a form may spend a one-time link.
	gated := extras.PasswordHash != "" || extras.MaxClicks == 1 || (extras.MaxClicks > 0 && (automatic || a.Posted))
	switch {
	case a.Posted && !gated:
		return Answer{Verdict: NotAllowed}, nil
	case gated && !a.Posted:
		return r.show(a, Gate, automatic), nil
	case agent.Bot == visitor.Preview && !a.Posted && extras.Preview != (routing.Preview{}):
		answer := r.show(a, Card, true)
		answer.Location, _ = r.choose(a, agent)
		return answer, nil
	}
	if err := r.checkPassword(a); fault.Fields(err) != nil {
		answer := r.show(a, Gate, false)
		answer.Page.Problem = err
		return answer, nil
	} else if err != nil {
		return Answer{}, err
	}
	if extras.MaxClicks > 0 {
		ctx, cancel := r.Links.DB.Guard(context.Background(), spendTimeout)
		defer cancel()
		if spent, err := r.Links.Spend(ctx, a.code.LinkID); !spent {
			return a.ended(), err
		}
	}
	location, variant := r.choose(a, agent)
	return r.redirect(a, location, variant, extras.Status), nil
}

// show answers with a page. A bot's visit is still counted as its hit.
func (r *Resolver) show(a arrival, verdict Verdict, automatic bool) Answer {
	if automatic {
		r.record(a, clicks.Hit{})
	}
	return Answer{Verdict: verdict, Page: r.page(a)}
}

func (r *Resolver) checkPassword(a arrival) error {
	hash := a.target.Extras.PasswordHash
	if hash == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), guessTimeout)
	defer cancel()
	right, err := r.Throttle.Try(visitor.ClientKey(a.Address), strconv.FormatInt(a.code.LinkID, 10), func() (bool, error) {
		return r.Links.Hasher.Matches(ctx, a.Password, hash)
	})
	if err == nil && !right {
		return fault.At("password", "wrong_password", "That is not the password.")
	}
	return err
}

// choose takes the first rule that holds, else a variant, else the link's own destination.
func (r *Resolver) choose(a arrival, agent visitor.Agent) (location string, variant int) {
	options := &a.target.Extras.Options
	if options.Rules != nil {
		facts := routing.Facts{
			Country: r.Countries.Of(a.Address), Device: agent.Device, OS: agent.OS,
			Language: visitor.Language(a.Language), Query: a.Query, At: time.UnixMilli(a.now),
		}
		if rule := options.RuleFor(facts); rule > 0 {
			return options.Rules[rule-1].URL, 0
		}
	}
	if variant = options.VariantFor(a.code.LinkID, visitor.ClientKey(a.Address), a.Agent); variant > 0 {
		return options.Variants[variant-1].URL, variant
	}
	return a.target.URL, 0
}
