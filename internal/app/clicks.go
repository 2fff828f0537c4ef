package app

import "shorthop/models/clicks"

// clicksParts is where clicks go.
type clicksParts struct {
	Warehouse clicks.Warehouse
}

func (a *App) openClicks() error {
	a.Warehouse = clicks.SQL{DB: a.DB}
	return nil
}
