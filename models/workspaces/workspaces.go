// Package workspaces holds the owners of links. Every account starts with a
// workspace of its own. The package alone writes workspaces and members.
package workspaces

import (
	"time"

	"gorm.io/gorm"

	"shorthop/models/access"
)

// Workspace owns links.
type Workspace struct {
	ID        int64
	Name      string
	Sample    bool // its links and clicks were generated
	CreatedAt time.Time
}

type member struct {
	WorkspaceID int64
	UserID      int64
	Role        access.Role
}

// Create stores workspace and sets its id.
func Create(tx *gorm.DB, workspace *Workspace) error { return tx.Create(workspace).Error }

// Join adds a user to a workspace.
func Join(tx *gorm.DB, workspaceID, userID int64, role access.Role) error {
	return tx.Create(&member{WorkspaceID: workspaceID, UserID: userID, Role: role}).Error
}
