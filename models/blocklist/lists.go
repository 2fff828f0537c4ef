package blocklist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/listfile"
	"shorthop/models/text"
)

const (
	maxLists     = 30
	maxListName  = 100
	refreshEvery = 6 * time.Hour
	// A failed refresh is tried again sooner.
	retryEvery    = time.Hour
	recordTimeout = 10 * time.Second
)

// List is many blocks that came in one file.
type List struct {
	ID        int64
	Name      string
	URL       string // empty for an upload. It may hold a key, so show Host
	Version   int64
	Format    string
	Entries   int
	Skipped   int
	Notes     []string `gorm:"serializer:json"`
	Problem   string   // why the last refresh failed
	LoadedAt  time.Time
	CheckedAt time.Time
}

// TableName is for GORM.
func (List) TableName() string { return "blocklists" }

// Host is where a subscription comes from.
func (l List) Host() string {
	parsed, _ := destination.Parse("", l.URL) // it is empty for an upload
	return parsed.Host
}

// Lists returns them all, by name.
func (s *Service) Lists(ctx context.Context, actor access.Actor) ([]List, error) {
	if err := actor.RequireAdmin(); err != nil {
		return nil, err
	}
	var all []List
	err := s.db.Read(ctx).Order("name").Find(&all).Error
	return all, err
}

// Entries hands visit each entry of a list.
func (s *Service) Entries(ctx context.Context, actor access.Actor, id int64, visit func(listfile.Kind, string)) error {
	if err := actor.RequireAdmin(); err != nil {
		return err
	}
	return eachEntry(s.db.Read(ctx), id, visit)
}

// Upload reads a list, which takes the place of any with the same name.
func (s *Service) Upload(ctx context.Context, actor access.Actor, name string, file io.Reader) (List, error) {
	if err := actor.RequireAdmin(); err != nil {
		return List{}, err
	}
	list := List{Name: name}
	parts, err := list.read(file)
	if err != nil {
		return List{}, err
	}
	err = s.replace(ctx, actor, "list.upload", &list, parts)
	return list, err
}

// Subscribe fetches a list now, and again every few hours. Without a name it gets its host's.
func (s *Service) Subscribe(ctx context.Context, actor access.Actor, name, address string) (List, error) {
	if err := actor.RequireAdmin(); err != nil {
		return List{}, err
	}
	parsed, err := destination.Parse("url", address)
	if err != nil {
		return List{}, err
	}
	list := List{Name: cmp.Or(name, parsed.Host), URL: parsed.Text}
	if name == "" {
		// One host often has several lists, and the second must not silently replace the first.
		var others int64
		if err := s.db.Read(ctx).Model(&List{}).Where("name = ? AND url <> ?", list.Name, list.URL).Count(&others).Error; err != nil {
			return List{}, err
		} else if others > 0 {
			return List{}, fault.Taken("name", "name_taken", "There is already a list called "+list.Name+". Give this one a name.")
		}
	}
	parts, err := s.fetch(ctx, &list)
	if err != nil {
		return List{}, err
	}
	err = s.replace(ctx, actor, "list.subscribe", &list, parts)
	return list, err
}

func (l *List) read(file io.Reader) (parts [][]byte, err error) {
	if l.Name, err = text.Line("name", l.Name, maxListName); err != nil {
		return nil, err
	} else if l.Name == "" {
		return nil, fault.At("name", "invalid_text", "Give the list a name.")
	}
	var packed packer
	summary, err := listfile.Read(file, packed.add)
	l.Format, l.Entries, l.Skipped, l.Notes = summary.Format, summary.Entries, summary.Skipped, append([]string{}, summary.Notes...)
	packed.flush()
	return packed.parts, err
}

// fetch never repeats the address in its error.
func (s *Service) fetch(ctx context.Context, list *List) ([][]byte, error) {
	body, err := s.outbound.Download(ctx, list.URL)
	if cause, is := errors.AsType[*url.Error](err); is {
		err = cause.Err
	}
	if err != nil {
		return nil, fault.At("url", "unreachable_list", "The list cannot be fetched: %v.", err)
	}
	defer body.Close()
	parts, err := list.read(body)
	if refusal, is := errors.AsType[*fault.Error](err); is && refusal.Field == "file" {
		refusal.Field = "url"
	}
	return parts, err
}

// replace swaps a list's entries in one transaction. A list that has an id must still be as it was.
func (s *Service) replace(ctx context.Context, actor access.Actor, action string, list *List, parts [][]byte) error {
	seen := *list
	err := s.Write(ctx, func(tx *gorm.DB) error {
		var (
			old  List
			held int64
		)
		if err := errors.Join(database.Locked(tx).Where("name = ?", list.Name).Limit(1).Find(&old).Error, tx.Model(&List{}).Count(&held).Error); err != nil {
			return err
		}
		if seen.ID != 0 && (old.ID != seen.ID || old.Version != seen.Version) {
			return nil // it was removed or replaced while we fetched
		} else if old.ID == 0 && held >= maxLists {
			return fault.At("name", "too_many", "There can be at most %d lists. Remove one first.", maxLists)
		}
		if err := deleteList(tx, old.ID); err != nil {
			return err
		}
		list.ID, list.Version, list.Problem, list.LoadedAt, list.CheckedAt = old.ID, old.Version+1, "", s.clock.Now(), s.clock.Now()
		if err := tx.Create(list).Error; err != nil {
			return err
		}
		for i, part := range parts {
			if err := tx.Exec("INSERT INTO blocklist_parts (list_id, part, content) VALUES (?, ?, ?)", list.ID, i, part).Error; err != nil {
				return err
			}
		}
		if action == "" {
			return nil
		}
		return s.audit.Record(tx, actor, action, fmt.Sprintf("%s (%d entries)", list.Name, list.Entries), "")
	})
	if database.IsDuplicate(err) {
		return fault.Taken("name", "name_taken", "Someone has just added a list with this name.")
	}
	return err
}

func deleteList(tx *gorm.DB, id int64) error {
	return errors.Join(tx.Exec("DELETE FROM blocklist_parts WHERE list_id = ?", id).Error, tx.Where("id = ?", id).Delete(&List{}).Error)
}

func findList(tx *gorm.DB, id int64) (list List, err error) {
	if err = tx.Where("id = ?", id).Take(&list).Error; database.IsMissing(err) {
		err = fault.Missing("list")
	}
	return list, err
}

// RemoveList ends a list's blocks.
func (s *Service) RemoveList(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.RequireAdmin(); err != nil {
		return err
	}
	return s.Write(ctx, func(tx *gorm.DB) error {
		list, err := findList(database.Locked(tx), id)
		if err != nil {
			return err
		}
		return errors.Join(deleteList(tx, id), s.audit.Record(tx, actor, "list.remove", list.Name, ""))
	})
}

// Refresh fetches a subscription now. When that fails, the old entries stay and Problem says why.
func (s *Service) Refresh(ctx context.Context, actor access.Actor, id int64) (List, error) {
	if err := actor.RequireAdmin(); err != nil {
		return List{}, err
	}
	list, err := findList(s.db.Read(ctx), id)
	if err != nil {
		return List{}, err
	} else if list.URL == "" {
		return List{}, fault.At("", "not_subscribed", "This list was uploaded. Upload a file under the same name to replace it.")
	}
	return s.refresh(ctx, actor, "list.refresh", list)
}

func (s *Service) refresh(ctx context.Context, actor access.Actor, action string, old List) (List, error) {
	fresh := old
	parts, err := s.fetch(ctx, &fresh)
	if err == nil {
		err = s.replace(ctx, actor, action, &fresh, parts)
		return fresh, err
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return old, ctx.Err() // that is no fault of the list
	}
	// The fetch may have failed by using up the deadline.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	old.Problem, old.CheckedAt = text.Clip(err.Error(), 1000), s.clock.Now()
	return old, s.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Model(&List{}).Where("id = ? AND version = ?", old.ID, old.Version).Updates(map[string]any{"problem": old.Problem, "checked_at": old.CheckedAt}).Error
	})
}

// RefreshDue fetches the subscriptions whose time has come, and counts how that went.
func (s *Service) RefreshDue(ctx context.Context) (refreshed, failed int, err error) {
	var due []List
	now := s.clock.Now()
	err = s.db.Read(ctx).Where("url <> '' AND (checked_at <= ? OR (problem <> '' AND checked_at <= ?))", now.Add(-refreshEvery), now.Add(-retryEvery)).Find(&due).Error
	for i := 0; i < len(due) && err == nil && ctx.Err() == nil; i++ {
		if due[i], err = s.refresh(ctx, access.Automatic(), "", due[i]); due[i].Problem == "" {
			refreshed++
		} else {
			failed++
		}
	}
	return refreshed, failed, cmp.Or(err, ctx.Err())
}
