package app

// clicksParts is where clicks go.
type clicksParts struct{}

func (a *App) openClicks() error { return nil }
