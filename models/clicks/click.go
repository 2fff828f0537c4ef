package clicks

import (
	"time"

	"shorthop/internal/database"
)

// Lengths of time in Unix milliseconds. Every zone's midnight falls on a quarter of an hour.
const (
	DayMillis     = 24 * 60 * 60 * 1000
	QuarterMillis = 15 * 60 * 1000
)

// Click is one row of access_log: a person's click, or a bot's hit. An empty
// string is unknown.
type Click struct {
	LinkID      int64
	AtMs        int64
	ID          int64
	WorkspaceID int64
	Code        string
	Address     string
	Country     string
	AgentID     int64
	Device      string
	OS          string
	Browser     string
	Language    string
	Referrer    string
	Source      string
	UTMSource   string
	UTMMedium   string
	UTMCampaign string
	UTMTerm     string
	UTMContent  string
	Variant     int64
	QR          bool
	Visitor     int64  // 0 for a bot
	Bot         string // empty for a person
}

// TableName is for GORM.
func (*Click) TableName() string { return "access_log" }

// Time is when the click happened.
func (c *Click) Time() time.Time { return time.UnixMilli(c.AtMs) }

// Day is the number of UTC days since 1970.
func (c *Click) Day() int64 { return c.AtMs / DayMillis }

func logInsert() database.Bulk {
	return database.Bulk{Table: "access_log", Columns: []string{
		"link_id", "at_ms", "id", "day", "workspace_id", "code", "address", "country", "agent_id", "device", "os", "browser",
		"language", "referrer", "source", "utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content",
		"variant", "qr", "visitor", "bot", "kind",
	}}
}

func (c *Click) appendRow(values []any) []any {
	return append(values,
		c.LinkID, c.AtMs, c.ID, c.Day(), c.WorkspaceID, c.Code, c.Address, c.Country, c.AgentID, c.Device, c.OS, c.Browser,
		c.Language, c.Referrer, c.Source, c.UTMSource, c.UTMMedium, c.UTMCampaign, c.UTMTerm, c.UTMContent,
		c.Variant, c.QR, c.Visitor, c.Bot, c.kind(),
	)
}

// clickColumns are those that fields points to, in its order.
const clickColumns = "link_id, at_ms, id, workspace_id, code, address, country, agent_id, device, os, browser, language, referrer, source, " +
	"utm_source, utm_medium, utm_campaign, utm_term, utm_content, variant, qr, visitor, bot"

func (c *Click) fields() []any {
	return []any{
		&c.LinkID, &c.AtMs, &c.ID, &c.WorkspaceID, &c.Code, &c.Address, &c.Country, &c.AgentID, &c.Device, &c.OS, &c.Browser, &c.Language, &c.Referrer, &c.Source,
		&c.UTMSource, &c.UTMMedium, &c.UTMCampaign, &c.UTMTerm, &c.UTMContent, &c.Variant, &c.QR, &c.Visitor, &c.Bot,
	}
}
