package config

// ArchiveFlags are the settings for the archive of clicks.
type ArchiveFlags struct{}

// Archive is ArchiveFlags, checked.
type Archive struct{}

func (c *checker) archive(Flags) Archive { return Archive{} }
