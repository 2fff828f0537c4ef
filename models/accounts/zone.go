package accounts

import (
	"context"

	"gorm.io/gorm"

	"shorthop/models/access"
	"shorthop/models/calendar"
)

// SetTimeZone chooses the zone in which the actor sees days and times.
func (s *Service) SetTimeZone(ctx context.Context, actor access.Actor, name string) error {
	if err := actor.RequireMember(); err != nil {
		return err
	}
	zone, err := calendar.Zone("timeZone", name)
	if err != nil {
		return err
	}
	return s.storeZone(ctx, actor.UserID, zone.String())
}

func (s *Service) storeZone(ctx context.Context, userID int64, name string) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return tx.Model(&User{}).Where("id = ?", userID).Update("time_zone", name).Error
	})
}

// knownZone returns "" for a name that is no zone.
func knownZone(name string) string {
	zone, err := calendar.Zone("", name)
	if err != nil {
		return ""
	}
	return zone.String()
}
