package text

import (
	"net/mail"
	"strings"

	"shorthop/models/fault"
)

const maxEmail = 254

// NormalEmail is an address as it is stored and looked up. One that is too long stays so.
func NormalEmail(typed string) string {
	return Clip(strings.ToLower(strings.TrimFunc(typed, IsInvisible)), maxEmail+4)
}

// Email checks what was typed into the field "email", and returns it as NormalEmail does.
func Email(typed string) (string, error) {
	email := NormalEmail(typed)
	if len(email) > maxEmail {
		return "", fault.At("email", "too_long", "An email address has at most %d characters.", maxEmail)
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", fault.At("email", "invalid_email", "Enter an email address, such as name@example.com.")
	}
	return email, nil
}
