package backup

import "context"

// CreateAt is Create as the release with that schema version did it.
func (s *Service) CreateAt(ctx context.Context, version int64) (Backup, error) {
	return s.create(ctx, version, false, Quiet)
}

// FolderOf is where a backup's files are.
func FolderOf(name string) string { return folderOf(name) }
