package config

import "shorthop/internal/filestore"

// StorageFlags are the settings for the file store and backups.
type StorageFlags struct {
	StorageURL string `name:"storage-url" placeholder:"URL" help:"Where archives and backups go: file:///a/folder, or s3://key:secret@bucket/prefix?endpoint=URL. Default: storage/ in the data folder. Also read from the file named by SHORTHOP_STORAGE_URL_FILE."`
}

// Storage is StorageFlags, checked.
type Storage struct {
	Location filestore.Location
}

func (c *checker) storage(f Flags) Storage {
	storage := Storage{Location: filestore.Default(f.DataDir)}
	if address := c.secret("storage-url", f.StorageURL); address != "" {
		var err error
		storage.Location, err = filestore.Parse(address)
		c.note("storage-url", err)
	}
	return storage
}
