package config

// StorageFlags are the settings for the file store and backups.
type StorageFlags struct{}

// Storage is StorageFlags, checked.
type Storage struct{}

func (c *checker) storage(Flags) Storage { return Storage{} }
