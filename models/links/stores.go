package links

// ClickStores is where the links' raw clicks are.
type ClickStores struct{}
