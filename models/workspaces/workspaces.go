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

// Membership is one user's place in one workspace.
type Membership struct {
	Role   access.Role
	Sample bool
}

// Create stores workspace and sets its id.
func Create(tx *gorm.DB, workspace *Workspace) error { return tx.Create(workspace).Error }

// Join adds a user to a workspace.
func Join(tx *gorm.DB, workspaceID, userID int64, role access.Role) error {
	return tx.Create(&member{WorkspaceID: workspaceID, UserID: userID, Role: role}).Error
}

// MembershipOf has an empty role when the user is no member.
func MembershipOf(tx *gorm.DB, workspaceID, userID int64) (Membership, error) {
	var found Membership
	err := tx.Table("members").Select("members.role, workspaces.sample").
		Joins("JOIN workspaces ON workspaces.id = members.workspace_id").
		Where("members.workspace_id = ? AND members.user_id = ?", workspaceID, userID).Scan(&found).Error
	return found, err
}
