package links

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"shorthop/models/access"
	"shorthop/models/blocklist"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/routing"
)

const blockedCode = "destination_blocked"

// BlockOn returns the block that stops a link: on itself, on its creator, or on
// any destination, since a rule must not be a way to keep a blocked page in use.
func (s *Service) BlockOn(linkID, creatorID int64, main routing.Place, others []routing.Place) *blocklist.Block {
	// Google's word is on one URL, and holds only while the link has it.
	flagged := func(block *blocklist.Block, place routing.Place) bool {
		return place.URL == block.Label && s.Blocks.ExceptionFor(place.Host, place.URL) == nil
	}
	if block := s.Blocks.OnLink(linkID); block != nil && (block.Source != blocklist.FromGoogle || flagged(block, main) ||
		slices.ContainsFunc(others, func(place routing.Place) bool { return flagged(block, place) })) {
		return block
	}
	block := s.Blocks.OnAccount(creatorID)
	if block == nil && main.URL != "" {
		block = s.Blocks.Match(main.Host, main.URL)
	}
	for i := 0; block == nil && i < len(others); i++ {
		block = s.Blocks.Match(others[i].Host, others[i].URL)
	}
	return block
}

// WhyBlocked tells a link's owners why it is stopped, or "" when it is not.
func (l *Link) WhyBlocked() string {
	if l.Block == nil {
		return ""
	}
	return explain(l.Block)
}

func explain(block *blocklist.Block) string {
	var what string
	switch {
	case block.Source == blocklist.FromGoogle:
		return block.Reason
	case block.Source != "":
		return "Links to " + block.Value + " are not allowed. " + block.Reason
	case block.Kind == blocklist.Link:
		what = "An admin has blocked this link."
	case block.Kind == blocklist.Account:
		what = "An admin has suspended the account that made this link."
	default:
		what = "An admin has blocked links to " + block.Value + "."
	}
	if block.Reason != "" {
		what += " Reason: " + block.Reason
	}
	return what
}

// vet refuses the drafts whose destinations Google knows to be unsafe. It asks
// about them all at once, before any row is locked.
func (s *Service) vet(ctx context.Context, drafts []Draft) {
	if !s.Threats.On() {
		return
	}
	var (
		places []routing.Place
		refuse []func(warning string)
	)
	for i := range drafts {
		draft := &drafts[i]
		for field, raw := range draft.destinations() {
			// apply reports one that cannot be read.
			if parsed, err := destination.Parse(field, raw); err == nil && s.Blocks.ExceptionFor(parsed.Host, parsed.Text) == nil {
				places = append(places, routing.Place{URL: parsed.Text, Host: parsed.Host})
				refuse = append(refuse, func(warning string) {
					draft.Unreadable = errors.Join(draft.Unreadable, fault.At(field, blockedCode, "%s", warning))
				})
			}
		}
	}
	found := s.Threats.CheckBriefly(ctx, places)
	for i, place := range places {
		if warning := found[place.URL]; warning != "" {
			refuse[i](warning)
		}
	}
}

// destinations are those that the draft sets, as typed, by field.
func (d *Draft) destinations() map[string]string {
	all := map[string]string{}
	for field, raw := range map[string]*string{"longUrl": d.URL, "expiredUrl": d.Fallback} {
		if raw != nil && strings.TrimSpace(*raw) != "" {
			all[field] = *raw
		}
	}
	for i := 0; d.Rules != nil && i < min(len(*d.Rules), routing.MaxRules); i++ {
		all[fmt.Sprintf("rules[%d].longUrl", i)] = (*d.Rules)[i].URL
	}
	for i := 0; d.Variants != nil && i < min(len(*d.Variants), routing.MaxVariants); i++ {
		all[fmt.Sprintf("variants[%d].longUrl", i)] = (*d.Variants)[i].URL
	}
	return all
}

// StrikeIfBlocked gives the actor's client one strike when errs refuse any destination as blocked.
func (s *Service) StrikeIfBlocked(ctx context.Context, actor access.Actor, errs ...error) {
	if slices.ContainsFunc(fault.All(errors.Join(errs...)), func(refusal *fault.Error) bool { return refusal.Code == blockedCode }) {
		s.Blocks.Strike(ctx, actor.Client, "blocked destinations")
	}
}
