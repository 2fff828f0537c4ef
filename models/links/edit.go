package links

import (
	"context"
	"strings"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/changes"
	"shorthop/models/codes"
	"shorthop/models/fault"
)

// Edit changes the fields that draft gives. A new alias leaves the old address working.
func (s *Service) Edit(ctx context.Context, actor access.Actor, id int64, draft Draft) (Link, error) {
	return s.change(ctx, actor, id, func(tx *gorm.DB, changed *changes.Set, link *Link) error {
		if link.DeletedAt != nil {
			return fault.Missing("link")
		}
		if link.Purged {
			return errPurged()
		}
		before := *link
		if err := s.apply(link, actor, draft); err != nil {
			return err
		}
		if alias := draft.alias(); alias != "" && alias != link.Code {
			if err := s.rename(tx, changed, link, alias); err != nil {
				return err
			}
		}
		// A title or a pause leaves a link plain. Anything else makes it someone's own.
		if link.URL != before.URL || link.Code != before.Code || link.ExpiresAt != before.ExpiresAt || link.ForwardQuery != before.ForwardQuery {
			link.ReuseHash = 0
		}
		return nil
	})
}

func (s *Service) rename(tx *gorm.DB, changed *changes.Set, link *Link, alias string) error {
	link.FormerCodes = without(link.Codes(), link.key(alias))
	if len(strings.Fields(link.FormerCodes)) > maxFormerCodes {
		return fault.At("customAlias", "too_many_aliases", "This link already has %d old addresses, which is the limit. Make a new link.", maxFormerCodes)
	}
	claims, err := s.startClaims(tx, changed, []codes.Key{link.key(alias)})
	if err != nil {
		return err
	}
	if err := claims.alias(link, alias); err != nil {
		return err
	}
	return claims.store()
}

// Delete stops a link at once. It can be restored within the restore window.
func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) (Link, error) {
	return s.change(ctx, actor, id, func(_ *gorm.DB, _ *changes.Set, link *Link) error {
		if link.DeletedAt != nil {
			return fault.Missing("link")
		}
		link.DeletedAt = new(s.Clock.Now())
		return nil
	})
}

// Restore undoes a deletion. A link that is not deleted but has expired gets
// the default lifetime again.
func (s *Service) Restore(ctx context.Context, actor access.Actor, id int64) (Link, error) {
	return s.change(ctx, actor, id, func(_ *gorm.DB, _ *changes.Set, link *Link) error {
		now := s.Clock.Now()
		switch {
		case link.Purged:
			return errPurged()
		case link.DeletedAt != nil:
			link.DeletedAt = nil
		case link.expired(now):
			link.ExpiresAt = new(now.AddDate(0, 0, DefaultDays))
		}
		return nil
	})
}

func errPurged() error {
	return fault.New(fault.Conflict, "link_purged", "This link ended too long ago and its destination is gone. Make a new link, with the same alias if you like.")
}

// change is the one path by which a member alters a stored link.
func (s *Service) change(ctx context.Context, actor access.Actor, id int64, alter func(tx *gorm.DB, changed *changes.Set, link *Link) error) (Link, error) {
	if err := actor.RequireMember(); err != nil {
		return Link{}, err
	}
	var link Link
	err := s.writeClaiming(ctx, func(tx *gorm.DB, changed *changes.Set) (err error) {
		if link, err = take(ownedBy(database.Locked(tx), actor), id); err != nil {
			return err
		}
		if err := alter(tx, changed, &link); err != nil {
			return err
		}
		link.touch(s.Clock.Now())
		return update(tx, changed, &link)
	})
	if err != nil {
		return Link{}, err
	}
	err = s.describeWithClicks(ctx, &link)
	return link, err
}

// update writes a link that tx has locked, and has every server forget it.
func update(tx *gorm.DB, changed *changes.Set, link *Link) error {
	for _, code := range link.Codes() {
		changed.Code(link.key(code))
	}
	// Select("*") makes GORM write false and empty values too.
	return tx.Model(&Link{}).Where("id = ?", link.ID).Select("*").Omit("id").Updates(link).Error
}
