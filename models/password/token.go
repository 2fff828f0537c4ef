package password

import (
	"crypto/sha256"
	"encoding/hex"
)

// HashToken is how a random token is stored. Nobody can guess one, so it needs neither salt nor a slow hash.
func HashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
