package workspaces

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/password"
	"shorthop/models/text"
)

const (
	// InvitationPath is where an invitation's link leads.
	InvitationPath = "/app/invitation"
	// InvitationDays is how long it works.
	InvitationDays     = 7
	invitationsPerHour = 50
	maxMembers         = 500 // with those who are invited
)

// Invitation lets the account with one email join, once.
type Invitation struct {
	ID          int64
	TokenHash   string
	WorkspaceID int64
	InviterID   int64
	Email       string
	Role        access.Role
	Mailed      bool // only the address's owner has seen the link
	ExpiresAt   time.Time
	Workspace   string `gorm:"->"` // its name, from Invitation
}

func (s *Service) pending(tx *gorm.DB) *gorm.DB {
	return tx.Model(&Invitation{}).Where("expires_at > ?", s.clock.Now())
}

// Invite mails a link, or with no mail server returns it for the actor to pass
// on. It takes the place of an earlier one to the same address.
func (s *Service) Invite(ctx context.Context, actor access.Actor, email string, role access.Role) (link string, err error) {
	token, lifetime := rand.Text(), InvitationDays*24*time.Hour
	link = s.baseURL + InvitationPath + "?token=" + token
	err = s.asOwner(ctx, actor, func(tx *gorm.DB) error {
		email, emailErr := text.Email(email)
		if err := errors.Join(emailErr, checkRole(role)); err != nil {
			return err
		}
		if err := tx.Where("workspace_id = ? AND email = ?", actor.WorkspaceID, email).Delete(&Invitation{}).Error; err != nil {
			return err
		}
		if err := s.checkRoom(tx, actor, email); err != nil {
			return err
		}
		invitation := Invitation{
			TokenHash: password.HashToken(token), WorkspaceID: actor.WorkspaceID, InviterID: actor.UserID,
			Email: email, Role: role, Mailed: s.mail.On(), ExpiresAt: s.clock.Now().Add(lifetime),
		}
		if err := tx.Create(&invitation).Error; err != nil || !s.mail.On() {
			return err
		}
		return s.mail.Queue(tx, email, "You are invited to a Shorthop workspace", fmt.Sprintf(
			"%s has invited you to the workspace “%s”, as %s.\n\nOpen this link within %d days to join:\n\n%s\n\nIf you did not expect this, you can ignore it.\n",
			actor.Email, actor.Workspace, role.WithArticle(), InvitationDays, link), lifetime)
	})
	if err != nil || s.mail.On() {
		return "", err
	}
	return link, nil
}

func (s *Service) checkRoom(tx *gorm.DB, actor access.Actor, email string) error {
	var members, invited int64
	joined, err := database.Exists(tx.Model(&Member{}).Where("workspace_id = ? AND user_id IN (SELECT id FROM users WHERE email = ?)", actor.WorkspaceID, email))
	err = errors.Join(err, tx.Model(&Member{}).Where("workspace_id = ?", actor.WorkspaceID).Count(&members).Error,
		s.pending(tx).Where("workspace_id = ?", actor.WorkspaceID).Count(&invited).Error)
	switch {
	case err != nil:
		return err
	case joined:
		return fault.Taken("email", "already_member", "They are a member already.")
	case members+invited >= maxMembers:
		return fault.At("email", "too_many", "A workspace can have at most %d members and invitations.", maxMembers)
	}
	if wait := s.invites.Take(fmt.Sprint(actor.UserID)); wait > 0 {
		return fault.TooMany("invitations", wait)
	}
	return nil
}

// Invitations lists those that can still be accepted.
func (s *Service) Invitations(ctx context.Context, actor access.Actor) (all []Invitation, err error) {
	if err := actor.RequireOwner(); err != nil {
		return nil, err
	}
	err = s.pending(s.db.Read(ctx)).Where("workspace_id = ?", actor.WorkspaceID).Order("email").Find(&all).Error
	return all, err
}

// Withdraw ends an invitation.
func (s *Service) Withdraw(ctx context.Context, actor access.Actor, id int64) error {
	return s.asOwner(ctx, actor, func(tx *gorm.DB) error {
		return database.Changed(tx.Where("id = ? AND workspace_id = ?", id, actor.WorkspaceID).Delete(&Invitation{}), fault.Missing("invitation"))
	})
}

// withdrawInvitations keeps a former owner from coming back through one of their own.
func withdrawInvitations(tx *gorm.DB, workspaceID, inviterID int64) error {
	return tx.Where("workspace_id = ? AND inviter_id = ?", workspaceID, inviterID).Delete(&Invitation{}).Error
}

func errInvitation() error {
	return fault.New(fault.NotFound, "not_found", "This invitation was used, has expired or was withdrawn. Ask for a new one.")
}

// Invitation returns the one with this token, and spends nothing.
func (s *Service) Invitation(ctx context.Context, token string) (invitation Invitation, err error) {
	err = s.pending(s.db.Read(ctx)).Select("invitations.*, workspaces.name AS workspace").Joins("JOIN workspaces ON workspaces.id = invitations.workspace_id").
		Where("token_hash = ?", password.HashToken(token)).Take(&invitation).Error
	if database.IsMissing(err) {
		err = errInvitation()
	}
	return invitation, err
}

// Expects reports whether an address has an invitation.
func (s *Service) Expects(ctx context.Context, email string) (bool, error) {
	return database.Exists(s.pending(s.db.Read(ctx)).Where("email = ?", email))
}

// Admit spends an invitation within tx, for a user who has its email.
func (s *Service) Admit(tx *gorm.DB, invitation Invitation, userID int64) error {
	if _, err := lock(tx, invitation.WorkspaceID); err != nil {
		return err
	}
	if spent := s.pending(tx).Where("id = ?", invitation.ID).Delete(&Invitation{}); spent.Error != nil {
		return spent.Error
	} else if spent.RowsAffected == 0 {
		return errInvitation()
	}
	return tx.Create(&Member{WorkspaceID: invitation.WorkspaceID, UserID: userID, Role: invitation.Role}).Error
}

// Prune removes the invitations that have expired.
func (s *Service) Prune(ctx context.Context) (int64, error) {
	return s.db.DeleteAll(ctx, "invitations", "id", "expires_at <= ?", s.clock.Now())
}
