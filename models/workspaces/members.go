package workspaces

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
)

// Member is a user's place in a workspace.
type Member struct {
	WorkspaceID int64
	UserID      int64
	Role        access.Role
	Email       string `gorm:"->"`
}

func member(tx *gorm.DB, workspaceID, userID int64) *gorm.DB {
	return tx.Model(&Member{}).Where("workspace_id = ? AND user_id = ?", workspaceID, userID)
}

// RoleOf is "" for a user who is no member.
func RoleOf(tx *gorm.DB, workspaceID, userID int64) (role access.Role, err error) {
	err = member(tx, workspaceID, userID).Select("role").Scan(&role).Error
	return role, err
}

// Members lists those of the actor's workspace, by email.
func (s *Service) Members(ctx context.Context, actor access.Actor) (all []Member, err error) {
	if err := actor.RequireMember(); err != nil {
		return nil, err
	}
	err = s.db.Read(ctx).Select("members.*, users.email").Joins("JOIN users ON users.id = members.user_id").
		Where("members.workspace_id = ?", actor.WorkspaceID).Order("users.email").Find(&all).Error
	return all, err
}

func checkRole(role access.Role) error {
	if !slices.Contains(access.Roles(), role) {
		return fault.At("role", "invalid_role", "The role must be owner, editor or viewer.")
	}
	return nil
}

func keepOwner(tx *gorm.DB, workspaceID int64) error {
	owned, err := database.Exists(tx.Model(&Member{}).Where("workspace_id = ? AND role = ?", workspaceID, access.Owner))
	if err == nil && !owned {
		err = fault.New(fault.Conflict, "last_owner", "A workspace needs an owner. Hand it over to someone first, or delete it.")
	}
	return err
}

func setRole(tx *gorm.DB, workspaceID, userID int64, role access.Role) error {
	if err := database.Changed(member(tx, workspaceID, userID).Update("role", role), fault.Missing("member")); err != nil || role == access.Owner {
		return err
	}
	return errors.Join(withdrawInvitations(tx, workspaceID, userID), keepOwner(tx, workspaceID))
}

// SetRole applies to the member's next request, by browser or by key.
func (s *Service) SetRole(ctx context.Context, actor access.Actor, userID int64, role access.Role) error {
	return s.asOwner(ctx, actor, func(tx *gorm.DB) error {
		if err := checkRole(role); err != nil {
			return err
		}
		return setRole(tx, actor.WorkspaceID, userID, role)
	})
}

// HandOver makes a member an owner, and the actor an editor.
func (s *Service) HandOver(ctx context.Context, actor access.Actor, userID int64) error {
	return s.asOwner(ctx, actor, func(tx *gorm.DB) error {
		if err := setRole(tx, actor.WorkspaceID, userID, access.Owner); err != nil {
			return err
		}
		return setRole(tx, actor.WorkspaceID, actor.UserID, access.Editor)
	})
}

// Remove ends a member's access and keys at once. Their links stay. Anyone may remove themselves.
func (s *Service) Remove(ctx context.Context, actor access.Actor, userID int64) error {
	remove := func(tx *gorm.DB) error {
		if err := leave(tx, actor.WorkspaceID, userID); err != nil {
			return err
		}
		return s.rehouse(tx, userID)
	}
	if actor.SignedIn() && userID == actor.UserID {
		return s.db.Write(ctx, remove)
	}
	return s.asOwner(ctx, actor, remove)
}

func leave(tx *gorm.DB, workspaceID, userID int64) error {
	if _, err := lock(tx, workspaceID); err != nil {
		return err
	}
	if err := database.Changed(member(tx, workspaceID, userID).Delete(&Member{}), fault.Missing("member")); err != nil {
		return err
	}
	keys := tx.Table("api_keys").Where("workspace_id = ? AND user_id = ?", workspaceID, userID).Delete(nil)
	return errors.Join(keys.Error, withdrawInvitations(tx, workspaceID, userID), keepOwner(tx, workspaceID))
}

// rehouse gives a user who has lost their last workspace an empty one.
func (s *Service) rehouse(tx *gorm.DB, userID int64) error {
	var email string
	// The lock keeps two removals from each counting on the other's workspace.
	if err := database.Locked(tx).Table("users").Select("email").Where("id = ?", userID).Scan(&email).Error; err != nil {
		return err
	}
	if housed, err := database.Exists(tx.Model(&Member{}).Where("user_id = ?", userID)); housed || err != nil {
		return err
	}
	return s.Found(tx, &Workspace{Name: email}, userID)
}

// GoesWithUser reports whether deleting the account deletes the workspace.
func (s Summary) GoesWithUser() bool { return s.Members == 1 }

// NeedsUser reports whether the workspace must be handed over before the account can go.
func (s Summary) NeedsUser() bool { return s.Members > 1 && s.Owners == 1 && s.Role == access.Owner }

// Evict takes a user who is being deleted out of every workspace, within tx.
func Evict(tx *gorm.DB, userID int64) error {
	var ids []int64
	err := tx.Model(&Member{}).Where("user_id = ?", userID).Order("workspace_id").Pluck("workspace_id", &ids).Error
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = lock(tx, ids[i])
	}
	if err != nil {
		return err
	}
	all, err := Of(tx, userID)
	for i := 0; i < len(all) && err == nil; i++ {
		switch workspace := all[i]; {
		case workspace.NeedsUser():
			err = fault.New(fault.Conflict, "last_owner", "“"+workspace.Name+"” has other members and no other owner. It must be handed over or deleted first.")
		case workspace.GoesWithUser():
			err = markDeleted(tx, workspace.ID)
		default:
			err = leave(tx, workspace.ID, userID)
		}
	}
	return err
}
