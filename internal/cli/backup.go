package cli

// BackupCommands make and restore backups.
type BackupCommands struct{}
