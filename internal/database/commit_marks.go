package database

import (
	"fmt"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// lookForMarksEvery is how soon a running server notices that recover.sql has been loaded.
const lookForMarksEvery = time.Minute

// commitMarks ends each transaction on a Spider router by calling mark_commit, of deploy/spider/recover.sql.
// After the router's crash, the mark shows whether its own part was committed, so that the shards can do the same.
type commitMarks struct {
	wanted   atomic.Bool
	lookedAt atomic.Pointer[time.Time]
}

// after returns a write that also leaves the mark, if the database wants one.
func (m *commitMarks) after(write func(tx *gorm.DB) error) func(tx *gorm.DB) error {
	return func(tx *gorm.DB) error {
		err := write(tx)
		if err != nil {
			return err
		}
		wanted, err := m.areWanted(tx)
		if err != nil || !wanted {
			return err
		}
		return tx.Exec("CALL mark_commit()").Error
	}
}

func (m *commitMarks) areWanted(tx *gorm.DB) (bool, error) {
	last := m.lookedAt.Load()
	if last != nil && time.Since(*last) < lookForMarksEvery {
		return m.wanted.Load(), nil
	}
	procedure := tx.Table("information_schema.routines").Where("routine_schema = DATABASE() AND routine_name = 'mark_commit'")
	wanted, err := Exists(procedure)
	if err != nil {
		return false, fmt.Errorf("look for the procedures of recover.sql: %w", err)
	}
	m.wanted.Store(wanted)
	m.lookedAt.Store(new(time.Now()))
	return wanted, nil
}
