package app

// storageParts is the file store and backups.
type storageParts struct{}

func (a *App) openStorage() error { return nil }
