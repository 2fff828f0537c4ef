package accounts

import (
	"context"
	"errors"
	"net/netip"

	"gorm.io/gorm"

	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/workspaces"
)

// invitation is void while its sender is suspended.
func (s *Service) invitation(ctx context.Context, token string) (workspaces.Invitation, error) {
	invitation, err := s.Workspaces.Invitation(ctx, token)
	if err == nil && s.checkStanding(invitation.InviterID) != nil {
		err = fault.New(fault.NotFound, "not_found", "This invitation no longer works. Ask for a new one.")
	}
	return invitation, err
}

// Accept adds the actor to the workspace that invited them, and returns its id.
func (s *Service) Accept(ctx context.Context, actor access.Actor, token string) (int64, error) {
	invitation, err := s.invitation(ctx, token)
	if err != nil {
		return 0, err
	} else if !actor.SignedIn() || actor.Email != invitation.Email {
		return 0, fault.New(fault.Forbidden, "wrong_account", "This invitation is for "+invitation.Email+". Sign in with that account.")
	}
	return invitation.WorkspaceID, s.DB.Write(ctx, func(tx *gorm.DB) error { return s.Workspaces.Admit(tx, invitation, actor.UserID) })
}

// Invitee returns an invitation, and whether its address has an account.
func (s *Service) Invitee(ctx context.Context, token string) (workspaces.Invitation, bool, error) {
	invitation, err := s.invitation(ctx, token)
	if err != nil {
		return invitation, false, err
	}
	user, err := userByEmail(s.DB.Read(ctx), invitation.Email)
	return invitation, user.ID != 0, err
}

// Join makes an account for someone who was invited, whether or not sign-up is open.
func (s *Service) Join(ctx context.Context, client netip.Addr, token string, input Registration) (User, error) {
	invitation, err := s.invitation(ctx, token)
	if err := errors.Join(err, s.Blocks.CheckClient(client)); err != nil {
		return User{}, err
	}
	input.Email = invitation.Email
	return s.register(ctx, input, User{Confirmed: invitation.Mailed}, func(tx *gorm.DB, user *User) error {
		user.WorkspaceID = invitation.WorkspaceID
		return s.Workspaces.Admit(tx, invitation, user.ID)
	})
}
