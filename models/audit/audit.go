// Package audit records what admins do. It alone writes audit_log, always in
// the transaction of the action, and never changes a row.
package audit

import (
	"context"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/models/access"
)

// PageSize is how many entries List returns at most.
const PageSize = 50

// Entry is one action.
type Entry struct {
	ID         int64
	ActorID    int64
	ActorEmail string
	Action     string
	Subject    string
	Reason     string
	CreatedAt  time.Time
}

// TableName is for GORM.
func (Entry) TableName() string { return "audit_log" }

// Log is the audit log.
type Log struct {
	DB    *database.DB
	Clock *clock.Clock
}

// Record adds an entry within tx.
func (l *Log) Record(tx *gorm.DB, actor access.Actor, action, subject, reason string) error {
	return tx.Create(&Entry{ActorID: actor.UserID, ActorEmail: actor.Email, Action: action, Subject: subject, Reason: reason, CreatedAt: l.Clock.Now()}).Error
}

// List returns the newest entries, or those older than the id before.
func (l *Log) List(ctx context.Context, actor access.Actor, before int64) ([]Entry, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var entries []Entry
	err := database.Newest(l.DB.Read(ctx), before, PageSize).Find(&entries).Error
	return entries, err
}
