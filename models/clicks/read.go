package clicks

import (
	"gorm.io/gorm"

	"shorthop/internal/database"
)

// Totals returns people's clicks of all time, by link.
func Totals(tx *gorm.DB, linkIDs []int64) (map[int64]int64, error) {
	if len(linkIDs) == 0 {
		return nil, nil
	}
	var rows []struct{ LinkID, Clicks int64 }
	err := tx.Table("link_totals").Select("link_id, clicks").Where("link_id IN ?", database.Numbers(linkIDs)).Scan(&rows).Error
	totals := make(map[int64]int64, len(rows))
	for _, row := range rows {
		totals[row.LinkID] = row.Clicks
	}
	return totals, err
}

// InRange starts a query on a link's clicks from one instant up to another.
func InRange(tx *gorm.DB, linkID, fromMs, untilMs int64) *gorm.DB {
	return tx.Model(&Click{}).Where("link_id = ? AND at_ms >= ? AND at_ms < ?", linkID, fromMs, untilMs)
}

// Each streams the clicks that query finds, with the fields that a Tally counts.
func Each(query *gorm.DB, visit func(*Click)) error {
	rows, err := query.Select("at_ms, country, device, os, browser, language, referrer, source, " +
		"utm_source, utm_medium, utm_campaign, utm_term, utm_content, variant, qr, bot").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	var c Click
	fields := []any{
		&c.AtMs, &c.Country, &c.Device, &c.OS, &c.Browser, &c.Language, &c.Referrer, &c.Source,
		&c.UTMSource, &c.UTMMedium, &c.UTMCampaign, &c.UTMTerm, &c.UTMContent, &c.Variant, &c.QR, &c.Bot,
	}
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit(&c)
	}
	return rows.Err()
}

// Rollup is one link's UTC day.
type Rollup struct {
	LinkID, Day int64
	Tally       string // read it with EachCount
}

// EachRollup streams a link's rollups from one day to another, both included.
func EachRollup(tx *gorm.DB, linkID, firstDay, lastDay int64, visit func(Rollup) error) error {
	return eachDay(tx.Table("link_days").Where("link_id = ? AND day BETWEEN ? AND ?", linkID, firstDay, lastDay), visit)
}

func eachDay(query *gorm.DB, visit func(Rollup) error) error {
	rows, err := query.Select("link_id, day, tally").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var rollup Rollup
		if err := rows.Scan(&rollup.LinkID, &rollup.Day, &rollup.Tally); err != nil {
			return err
		}
		if err := visit(rollup); err != nil {
			return err
		}
	}
	return rows.Err()
}
