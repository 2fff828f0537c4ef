package app

import (
	"context"
	"crypto/sha256"
	"fmt"

	"gorm.io/gorm"

	"shorthop/internal/filestore"
	"shorthop/models/settings"
)

// storageParts is the file store and backups.
type storageParts struct {
	Store *filestore.Store
}

func (a *App) openStorage() (err error) {
	location := a.Config.Storage.Location
	if a.Store, err = filestore.New(location, a.Config.DataDir); err != nil {
		return fmt.Errorf("open the file store (--storage-url): %w", err)
	}
	used := "storage.used.default"
	if !location.IsDefault() {
		used = fmt.Sprintf("storage.used.%.16x", sha256.Sum256([]byte(location.String())))
	}
	a.Store.Known = func(ctx context.Context) (bool, error) {
		value, err := settings.Get(a.DB.Read(ctx), used)
		return value != "", err
	}
	a.Store.Remember = func(ctx context.Context) error {
		return a.DB.Write(ctx, func(tx *gorm.DB) error { return settings.Set(tx, used, location.String()) })
	}
	return nil
}
