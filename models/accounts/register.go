package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/mail"
	"net/netip"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/internal/visitor"
	"shorthop/models/access"
	"shorthop/models/fault"
	"shorthop/models/settings"
	"shorthop/models/text"
	"shorthop/models/workspaces"
)

// Limits on what a user types.
const (
	MinPassword = 8
	MaxPassword = 256
	maxEmail    = 254
)

// UsersPerPage is how many users Users returns at most.
const UsersPerPage = 100

const (
	setUpSetting  = "set_up_token"
	signUpSetting = "open_sign_up"
)

// Registration describes a new account.
type Registration struct {
	Email    string
	Password string
	TimeZone string // the browser's guess; one we do not know is ignored
	Captcha  string // its solution, for SignUp
	Admin    bool   // heeded only by AddUser
	Sample   bool   // marks the workspace as sample data
}

// SetUpToken returns the secret of the one-time set-up link, or "" once an
// account exists. It is stored, so every server and restart prints the same link.
func (s *Service) SetUpToken(ctx context.Context) (token string, err error) {
	if empty, err := s.NeedsSetUp(ctx); err != nil || !empty {
		return "", err
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) (err error) {
		token, err = settings.Ensure(tx, setUpSetting, rand.Text())
		return err
	})
	return token, err
}

// NeedsSetUp reports whether there is no account yet.
func (s *Service) NeedsSetUp(ctx context.Context) (bool, error) {
	var found []int64
	err := s.db.Read(ctx).Model(&User{}).Limit(1).Pluck("id", &found).Error
	return len(found) == 0, err
}

// CheckSetUpToken refuses a set-up link that is wrong or was used.
func (s *Service) CheckSetUpToken(ctx context.Context, token string) error {
	stored, err := settings.Get(s.db.Read(ctx), setUpSetting)
	if err == nil && (stored == "" || subtle.ConstantTimeCompare([]byte(stored), []byte(token)) != 1) {
		return errSetUpLink()
	}
	return err
}

func errSetUpLink() error {
	return fault.New(fault.NotFound, "not_found", "This set-up link is wrong or was already used.")
}

// SetUp makes the first admin, and spends the set-up link.
func (s *Service) SetUp(ctx context.Context, token string, input Registration) (User, error) {
	if err := s.CheckSetUpToken(ctx, token); err != nil {
		return User{}, err
	}
	input.Admin = true
	return s.register(ctx, input, func(tx *gorm.DB, user User, spentSetUp bool) error {
		if !spentSetUp {
			return errSetUpLink()
		}
		return s.audit.Record(tx, access.Actor{UserID: user.ID, Email: user.Email}, "instance.set_up", user.Email, "")
	})
}

// SignUp makes an account for a stranger, when an admin has allowed that.
func (s *Service) SignUp(ctx context.Context, client netip.Addr, input Registration) (User, error) {
	if err := s.CheckSignUpOpen(ctx); err != nil {
		return User{}, err
	}
	if err := s.blocks.CheckClient(client); err != nil {
		return User{}, err
	}
	if err := s.captcha.Check(ctx, input.Captcha); err != nil {
		return User{}, err
	}
	if wait := s.signUps.Take(visitor.ClientKey(client)); wait > 0 {
		s.blocks.OverLimit(ctx, client)
		return User{}, fault.TooMany("sign-ups", wait)
	}
	input.Admin = false
	return s.register(ctx, input, func(*gorm.DB, User, bool) error { return nil })
}

// AddUser makes an account for someone else.
func (s *Service) AddUser(ctx context.Context, actor access.Actor, input Registration) (User, error) {
	if err := actor.RequireAdmin(); err != nil {
		return User{}, err
	}
	if first, err := s.NeedsSetUp(ctx); err != nil {
		return User{}, err
	} else if first && !input.Admin {
		return User{}, fault.At("admin", "admin_first", "The first account must be an admin, or nobody could manage the site. Add --admin.")
	}
	action := "user.add"
	if input.Admin {
		action = "user.add_admin"
	}
	return s.register(ctx, input, func(tx *gorm.DB, user User, _ bool) error {
		return s.audit.Record(tx, actor, action, user.Email, "")
	})
}

// register stores the account with its workspace, then runs finish in the same transaction.
func (s *Service) register(ctx context.Context, input Registration, finish func(tx *gorm.DB, user User, spentSetUp bool) error) (User, error) {
	email := normalEmail(input.Email)
	if err := errors.Join(checkEmail(email), checkPassword("password", input.Password)); err != nil {
		return User{}, err
	}
	hash, err := s.hasher.Hash(ctx, input.Password)
	if err != nil {
		return User{}, err
	}
	var user User
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		// Any account ends the set-up, one made on the command line too.
		spentSetUp, err := settings.Remove(tx, setUpSetting)
		if err != nil {
			return err
		}
		workspace := workspaces.Workspace{Name: email, Sample: input.Sample, CreatedAt: s.clock.Now()}
		if err := workspaces.Create(tx, &workspace); err != nil {
			return err
		}
		user = User{Email: email, PasswordHash: hash, Admin: input.Admin, TimeZone: knownZone(input.TimeZone), WorkspaceID: workspace.ID, CreatedAt: workspace.CreatedAt}
		if err := tx.Create(&user).Error; err != nil {
			return err
		}
		if err := workspaces.Join(tx, workspace.ID, user.ID, access.Owner); err != nil {
			return err
		}
		return finish(tx, user, spentSetUp)
	})
	if database.IsDuplicate(err) {
		return User{}, fault.Taken("email", "email_taken", "An account with this email already exists.")
	}
	return user, err
}

// Users lists the newest accounts whose email holds search, or those older than the id before.
func (s *Service) Users(ctx context.Context, actor access.Actor, search string, before int64) ([]User, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var users []User
	err := database.Newest(s.db.Read(ctx), before, UsersPerPage).Where("?", database.Holds(s.db.Read(ctx), search, "email")).Omit("password_hash").Find(&users).Error
	return users, err
}

// SignUpOpen reports whether strangers may make accounts.
func (s *Service) SignUpOpen(ctx context.Context) (bool, error) {
	value, err := settings.Get(s.db.Read(ctx), signUpSetting)
	return value == "open", err
}

// CheckSignUpOpen refuses when strangers may not make accounts.
func (s *Service) CheckSignUpOpen(ctx context.Context) error {
	open, err := s.SignUpOpen(ctx)
	if err == nil && !open {
		return fault.New(fault.Forbidden, "sign_up_closed", "Sign-up is closed. Ask an admin for an account.")
	}
	return err
}

// SetSignUpOpen opens or closes sign-up.
func (s *Service) SetSignUpOpen(ctx context.Context, actor access.Actor, open bool) error {
	if err := actor.RequireAdmin(); err != nil {
		return err
	}
	state := "close"
	if open {
		state = "open"
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := settings.Set(tx, signUpSetting, state); err != nil {
			return err
		}
		return s.audit.Record(tx, actor, "sign_up."+state, "", "")
	})
}

func normalEmail(email string) string {
	// One byte over the limit stays, so that checkEmail still refuses it.
	return text.Clip(strings.ToLower(strings.TrimFunc(email, text.IsInvisible)), maxEmail+utf8.UTFMax)
}

func checkEmail(email string) error {
	if len(email) > maxEmail {
		return fault.At("email", "too_long", "An email address has at most %d characters.", maxEmail)
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return fault.At("email", "invalid_email", "Enter an email address, such as name@example.com.")
	}
	return nil
}

func checkPassword(field, password string) error {
	if length := utf8.RuneCountInString(password); length < MinPassword || length > MaxPassword {
		return fault.At(field, "invalid_password", "Use a password of %d to %d characters.", MinPassword, MaxPassword)
	}
	return nil
}
