package links

import "shorthop/models/clicks"

// ClickStores is where the links' raw clicks are.
type ClickStores struct {
	Warehouse clicks.Warehouse
	Archive   clicks.Archive
}
