package cli

// ArchiveCommands work on the archive.
type ArchiveCommands struct{}
