package config

// ClickFlags are the settings for where clicks go.
type ClickFlags struct{}

// Clicks is ClickFlags, checked.
type Clicks struct{}

func (c *checker) clicks(Flags) Clicks { return Clicks{} }
