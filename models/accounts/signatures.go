package accounts

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"hash"
	"strconv"
	"time"

	"shorthop/internal/database"
	"shorthop/models/access"
)

const (
	signatureLife = 12 * time.Hour
	// A signature does not name its key, so this many are tried, the last used first.
	maxSigners = 10_000
)

// ActorForSignature is ActorForKey for YOURLS's timed signature: the hex hash of
// a Unix time and a key, in either order. Its length tells which hash it is.
func (s *Service) ActorForSignature(ctx context.Context, timestamp, signature string) (access.Actor, error) {
	seconds, _ := strconv.ParseInt(timestamp, 10, 64) // 0 is too old
	sum, _ := hex.DecodeString(signature)             // a bad one matches nothing
	newHash := map[int]func() hash.Hash{md5.Size: md5.New, sha1.Size: sha1.New, sha256.Size: sha256.New, sha512.Size384: sha512.New384, sha512.Size: sha512.New}[len(sum)]
	if newHash == nil || s.Clock.Now().Sub(time.Unix(seconds, 0)).Abs() > signatureLife {
		return s.ActorForKey(ctx, "")
	}
	cipher, err := s.SecretKey.Cipher()
	if err != nil {
		return access.Actor{}, err
	}
	signed := func(message string) bool {
		h := newHash()
		h.Write([]byte(message))
		return subtle.ConstantTimeCompare(h.Sum(nil), sum) == 1
	}
	var (
		sealed []byte
		signer string
	)
	query := s.DB.Read(ctx).Model(&APIKey{}).Select("sealed").Order("COALESCE(used_at, created_at) DESC").Limit(maxSigners)
	err = database.Each(query, []any{&sealed}, func() error {
		// One that was sealed under another secret key cannot sign.
		if key, err := cipher.Open(nil, nil, sealed, nil); err == nil && (signed(timestamp+string(key)) || signed(string(key)+timestamp)) {
			signer = string(key)
		}
		return nil
	})
	if err != nil {
		return access.Actor{}, err
	}
	return s.ActorForKey(ctx, signer)
}
