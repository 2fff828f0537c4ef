// Package campaigns makes a link for each channel of a campaign, and keeps
// saved UTM presets. A campaign is only a label on its links. The package alone
// writes utm_presets.
package campaigns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/codes"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/qr"
	"shorthop/models/text"
)

const (
	// maxSuffix is how many numbered aliases are tried before random codes are used.
	maxSuffix = 9
	// MaxLinks is how many links a campaign's page and kit can hold.
	MaxLinks = 100
)

// Channel is where a link is shared. Its key is its utm_source, and ends its alias.
type Channel struct {
	Key, Name, Medium string
}

// Channels lists those on offer.
func Channels() []Channel {
	return []Channel{
		{"newsletter", "Newsletter", "email"}, {"linkedin", "LinkedIn", "social"}, {"x", "X", "social"},
		{"facebook", "Facebook", "social"}, {"instagram", "Instagram", "social"}, {"tiktok", "TikTok", "social"},
		{"youtube", "YouTube", "video"}, {"whatsapp", "WhatsApp", "chat"}, {"telegram", "Telegram", "chat"},
		{"sms", "SMS", "sms"}, {"poster", "Poster", "print"}, {"flyer", "Flyer", "print"},
	}
}

// Draft asks for a campaign's links.
type Draft struct {
	URL, Name, Domain string
	Channels          []string // by key
}

// Service runs the operations on campaigns and presets.
type Service struct {
	DB    *database.DB
	Links *links.Service
	QR    *qr.Service
}

// Create returns a link for each channel. A channel that the campaign already
// has a working link for keeps it, so sending the form twice is harmless.
func (s *Service) Create(ctx context.Context, actor access.Actor, draft Draft) (name string, all []*links.Link, err error) {
	if err := actor.RequireEditor(); err != nil {
		return "", nil, err
	}
	name, nameErr := text.Line("name", draft.Name, links.MaxCampaign)
	if nameErr == nil && slug(name) == "" {
		nameErr = fault.At("name", "invalid_text", "Give the campaign a name, such as Spring sale.")
	}
	_, urlErr := s.Links.FinalURL(draft.URL, destination.UTM{})
	channels, channelErr := pick(draft.Channels)
	domainID, domainErr := s.Links.Domains.Find(actor, draft.Domain, true)
	if err := errors.Join(urlErr, nameErr, channelErr, domainErr); err != nil {
		s.Links.StrikeIfBlocked(ctx, actor, err)
		return "", nil, err
	}
	existing, err := s.linksOf(ctx, actor, name)
	if err != nil {
		return "", nil, err
	}
	var missing []Channel
	var drafts []links.Draft
	for _, channel := range channels {
		place, err := s.Links.FinalURL(draft.URL, destination.UTM{Source: channel.Key, Medium: channel.Medium, Campaign: slug(name)})
		if err != nil {
			return "", nil, err
		}
		if at := slices.IndexFunc(existing, func(link *links.Link) bool {
			return link.URL == place.URL && link.DomainID == domainID && (link.Status == links.Active || link.Status == links.Scheduled)
		}); at >= 0 {
			all = append(all, existing[at])
			continue
		}
		missing, drafts = append(missing, channel), append(drafts, links.Draft{URL: &place.URL, Domain: draft.Domain, Title: new(name + " · " + channel.Name), Campaign: &name})
	}
	if err := s.nameAliases(ctx, actor, name, missing, drafts); err != nil {
		return "", nil, err
	}
	made, err := s.createAll(ctx, actor, drafts)
	return name, append(all, made...), err
}

func pick(keys []string) ([]Channel, error) {
	var known []string
	var picked []Channel
	for _, channel := range Channels() {
		if known = append(known, channel.Key); slices.Contains(keys, channel.Key) {
			picked = append(picked, channel)
		}
	}
	if slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(known, key) }) {
		return nil, fault.At("channels", "invalid_channel", "The channels are %s.", strings.Join(known, ", "))
	}
	if picked == nil {
		return nil, fault.At("channels", "invalid_channel", "Choose at least one channel.")
	}
	return picked, nil
}

// slug is a name's words in lower case, joined by dashes.
func slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }), "-")
}

// stem is as much of a name as an alias can hold. It is empty for one in another script.
func stem(name string) string {
	latin := strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i").Replace(slug(name))
	ascii := slug(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, norm.NFKD.String(latin)))
	if !strings.ContainsFunc(ascii, unicode.IsLetter) && ascii != slug(name) {
		return "" // only a year is left of it
	}
	const room = codes.MaxLength - len("-9-newsletter")
	return strings.TrimRight(ascii[:min(len(ascii), room)], "-")
}

// nameAliases gives the drafts aliases that are all free and share one stem.
func (s *Service) nameAliases(ctx context.Context, actor access.Actor, name string, channels []Channel, drafts []links.Draft) error {
	for suffix := 1; suffix <= maxSuffix && stem(name) != ""; suffix++ {
		prefix := stem(name) + "-"
		if suffix > 1 {
			prefix += fmt.Sprint(suffix, "-")
		}
		var err error
		for i := 0; i < len(channels) && err == nil; i++ {
			err = s.Links.CheckAlias(ctx, actor, 0, drafts[i].Domain, prefix+channels[i].Key)
		}
		if fault.Is(err, fault.Conflict) {
			continue
		}
		for i, channel := range channels {
			drafts[i].Alias = new(prefix + channel.Key)
		}
		return err
	}
	return nil
}

func (s *Service) createAll(ctx context.Context, actor access.Actor, drafts []links.Draft) ([]*links.Link, error) {
	outcomes, err := s.Links.CreateMany(ctx, actor, drafts)
	var made []*links.Link
	for i, outcome := range outcomes {
		if fault.Is(outcome.Err, fault.Conflict) { // someone took the alias just now
			drafts[i].Alias = nil
			outcome.Link, _, outcome.Err = s.Links.Create(ctx, actor, drafts[i])
		}
		made, err = append(made, &outcome.Link), errors.Join(err, outcome.Err)
	}
	return made, err
}

func (s *Service) linksOf(ctx context.Context, actor access.Actor, name string) (all []*links.Link, err error) {
	for query := (links.Query{Campaign: name, Limit: links.MaxPageSize}); len(all) <= MaxLinks; {
		page, err := s.Links.List(ctx, actor, query)
		if all, query.Cursor = append(all, page.Links...), page.Next; err != nil {
			return nil, err
		} else if page.Next == "" {
			break
		}
	}
	slices.Reverse(all)
	return all, nil
}

// Get returns a campaign's links that are not archived, oldest first. Of a very
// large one it returns only the newest, but more than MaxLinks.
func (s *Service) Get(ctx context.Context, actor access.Actor, name string) ([]*links.Link, error) {
	all, err := s.linksOf(ctx, actor, name)
	if err == nil && (strings.TrimSpace(name) == "" || len(all) == 0) {
		return nil, fault.Missing("campaign")
	}
	return all, err
}
