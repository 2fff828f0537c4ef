package cli

// ClickCommands move clicks.
type ClickCommands struct{}
