package links

import (
	"errors"
	"time"

	"shorthop/models/access"
	"shorthop/models/calendar"
	"shorthop/models/codes"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/text"
)

// Limits and defaults of a link's fields.
const (
	MaxTitle    = 200
	DefaultDays = 1825
	MaxDays     = 36500
	lastYear    = 9998 // MySQL's dates end with 9999
)

// Draft is what a user asks of a link, new or old. A nil field keeps the
// default or the present value.
type Draft struct {
	URL          *string
	Alias        *string // "" is the same as nil
	Title        *string
	Expiry       *Expiry
	ForwardQuery *bool
	Paused       *bool
	// Another asks for a new link even when the workspace has a plain one to the same URL.
	Another bool
}

// Expiry says when a link ends, in one of four ways.
type Expiry struct {
	Never bool
	Days  *int
	At    *time.Time
	Date  string // the last day on which it works, in the actor's zone
}

// hasOptions reports whether a link made from d differs from a plain one.
func (d Draft) hasOptions() bool {
	return d.alias() != "" || (d.Title != nil && *d.Title != "") ||
		(d.Expiry != nil && (d.Expiry.Days == nil || *d.Expiry.Days != DefaultDays)) ||
		(d.ForwardQuery != nil && !*d.ForwardQuery) || (d.Paused != nil && *d.Paused)
}

func (d Draft) alias() string {
	if d.Alias == nil {
		return ""
	}
	return trimAlias(*d.Alias)
}

// apply is the one validator, for new links and edits alike. It reports every
// field at fault. The alias is only checked here: claim gives it to the link.
func (s *Service) apply(link *Link, actor access.Actor, draft Draft) error {
	var problems []error
	if draft.URL != nil {
		checked, err := s.checkDestination("longUrl", *draft.URL)
		link.URL, link.Host = checked.Text, checked.Host
		problems = append(problems, err)
	}
	if alias := draft.alias(); alias != "" && alias != link.Code {
		problems = append(problems, codes.CheckAlias(alias))
	}
	if draft.Title != nil {
		title, err := text.Line("title", *draft.Title, MaxTitle)
		link.Title = title
		problems = append(problems, err)
	}
	if draft.Expiry != nil {
		problems = append(problems, draft.Expiry.apply(link, s.Clock.Now(), actor.Zone))
	}
	set(&link.ForwardQuery, draft.ForwardQuery)
	set(&link.Paused, draft.Paused)
	return errors.Join(problems...)
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (s *Service) checkDestination(field, raw string) (destination.URL, error) {
	checked, err := destination.Parse(field, raw)
	if err != nil {
		return checked, err
	}
	if checked.IsShortLinkOn(s.Base) {
		return checked, fault.At(field, "own_link", "That is already a short link on this site. Enter the page that it leads to.")
	}
	if block := s.Blocks.Match(checked.Host); block != nil {
		return checked, fault.At(field, "destination_blocked", "An admin has blocked links to %s.", block.Value)
	}
	return checked, nil
}

// LastDay is the last date in zone on which the link works, or "" when it never expires.
func (l *Link) LastDay(zone *time.Location) string {
	if l.ExpiresAt == nil {
		return ""
	}
	return l.ExpiresAt.Add(-time.Millisecond).In(zone).Format(time.DateOnly)
}

func (e Expiry) apply(link *Link, now time.Time, zone *time.Location) error {
	var at time.Time
	switch {
	case e.Never:
		link.ExpiresAt = nil
		return nil
	case e.Days != nil:
		if *e.Days < 1 || *e.Days > MaxDays {
			return fault.At("expiresInDays", "invalid_expiry", "A link can last from 1 to %d days.", MaxDays)
		}
		at = now.AddDate(0, 0, *e.Days)
	case e.At != nil:
		at = e.At.UTC().Truncate(time.Millisecond)
	case e.Date != "" && e.Date == link.LastDay(zone):
		return nil // a form sends the date back unchanged, without its time of day
	default:
		date, err := calendar.Date("expiresAt", e.Date)
		if err != nil {
			return err
		}
		at = calendar.Start(date.AddDate(0, 0, 1), zone).UTC()
	}
	if link.ExpiresAt != nil && at.Equal(*link.ExpiresAt) {
		return nil
	}
	if !at.After(now) || at.Year() > lastYear {
		return fault.At("expiresAt", "invalid_expiry", "The expiry must be in the future, and before the year %d.", lastYear+1)
	}
	link.ExpiresAt = &at
	return nil
}
