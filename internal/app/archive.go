package app

// archiveParts is the archive of clicks.
type archiveParts struct{}

func (a *App) openArchive() error { return nil }
