// Package backup copies the whole database to the file store and back, and
// rereads the store to find damage. docs/backups.md has the format.
//
// A backup counts once its description is listed, which is written last. The
// package alone writes the setting backup_site, and those that start with "storage.".
package backup

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"shorthop/internal/clock"
	"shorthop/internal/database"
	"shorthop/internal/filestore"
	"shorthop/migrations"
)

// DefaultPartBytes is the size at which a backup goes on in another file.
const DefaultPartBytes = 256 << 20

// Service makes, lists, restores and removes backups. It is for the operator,
// so only Status asks who is calling.
type Service struct {
	DB    *database.DB
	Store *filestore.Store
	Clock *clock.Clock
	// DataDir holds Secrets, the files that the data needs beside the database.
	DataDir string
	Secrets []string

	Recipients []age.Recipient // whom new backups are encrypted to, if any
	Identities []age.Identity  // the keys that open them
	Every      time.Duration   // 0 without a schedule
	Keep       int             // how many scheduled backups stay
	PartBytes  int64

	Scrubber *Scrubber
}

// Progress is told how far a stage has come. total is 0 when it is not known.
type Progress func(stage string, done, total int64)

// Quiet is the Progress that shows nothing.
func Quiet(string, int64, int64) {}

// Create backs up one moment of the database, while it stays in use.
func (s *Service) Create(ctx context.Context, progress Progress) (Backup, error) {
	return s.create(ctx, migrations.Latest(), false, progress)
}

// CreateScheduled makes a backup, and only then removes the scheduled ones beyond Keep.
// Another site's stay: a server that has lost its database must not rotate them away.
func (s *Service) CreateScheduled(ctx context.Context) (made Backup, removed int, err error) {
	if made, err = s.create(ctx, migrations.Latest(), true, Quiet); err != nil {
		return made, 0, err
	}
	all, err := s.List(ctx)
	kept := 1
	for i := len(all) - 1; i >= 0 && err == nil; i-- {
		if !all[i].Scheduled || all[i].Site != made.Site || all[i].Name == made.Name {
			continue
		}
		if kept++; kept > s.Keep {
			removed++
			err = s.Remove(ctx, all[i].Name)
		}
	}
	if err != nil {
		err = fmt.Errorf("made %s, but cannot remove old backups: %w", made.Name, err)
	}
	return made, removed, err
}

func (s *Service) create(ctx context.Context, version int64, scheduled bool, progress Progress) (Backup, error) {
	if err := s.Store.Check(ctx); err != nil {
		return Backup{}, err
	}
	site, err := s.site(ctx)
	if err != nil {
		return Backup{}, err
	}
	now := s.Clock.Now()
	made := Backup{
		Format: format, Name: now.Format(nameTime) + "-" + strings.ToLower(rand.Text()[:4]), Site: site, Taken: now,
		Schema: version, Engine: s.DB.Engine(), Encrypted: len(s.Recipients) > 0, Scheduled: scheduled,
	}
	if err := s.sweep(ctx); err != nil {
		return Backup{}, err
	}
	folder := FolderOf(made.Name)
	if err := s.markUnfinished(ctx, folder); err != nil {
		return Backup{}, err
	}
	err = s.writeParts(ctx, &made, progress)
	if err == nil {
		_, err = s.Store.Put(ctx, folder+descriptionFile, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(made)
		})
	}
	tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err != nil {
		_ = s.clear(tidy, folder) // what stays is swept by a later backup
		return Backup{}, err
	}
	_ = s.Store.Remove(tidy, folder+unfinishedFile)
	if err := s.noteBackup(ctx, &made); err != nil {
		return made, fmt.Errorf("made %s, but cannot note that in the database: %w", made.Name, err)
	}
	return made, nil
}

// writeParts cuts one compressed, and perhaps encrypted, stream into files.
func (s *Service) writeParts(ctx context.Context, made *Backup, progress Progress) error {
	reader, writer := io.Pipe()
	var rows int64
	dumped := make(chan struct{})
	go func() {
		defer close(dumped)
		writer.CloseWithError(s.seal(writer, func(w io.Writer) (err error) {
			rows, err = s.dump(ctx, w, made.Schema, progress)
			return err
		}))
	}()
	defer func() { _ = reader.Close(); <-dumped }()

	suffix := ".zst"
	if made.Encrypted {
		suffix += ".age"
	}
	for stream := bufio.NewReader(reader); ; {
		if _, err := stream.Peek(1); err == io.EOF { // a wrapped EOF is a broken connection
			made.Rows = rows
			return nil
		} else if err != nil {
			return err
		}
		name := fmt.Sprintf("data%s.%06d", suffix, len(made.Parts)+1)
		file, err := s.Store.Put(ctx, FolderOf(made.Name)+name, func(w io.Writer) error {
			_, err := io.Copy(w, io.LimitReader(stream, s.PartBytes))
			return err
		})
		if err != nil {
			return err
		}
		made.Parts = append(made.Parts, Part{Name: name, Size: file.Size, SHA256: file.SHA256})
	}
}

func (s *Service) seal(out io.Writer, write func(io.Writer) error) error {
	finish := func() error { return nil }
	if len(s.Recipients) > 0 {
		encrypted, err := age.Encrypt(out, s.Recipients...)
		if err != nil {
			return fmt.Errorf("encrypt to --backup-recipients: %w", err)
		}
		out, finish = encrypted, encrypted.Close
	}
	// One core, so that the rest stay with the redirects.
	compressed, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
	if err == nil {
		err = write(compressed)
	}
	if err == nil {
		err = compressed.Close()
	}
	if err == nil {
		err = finish()
	}
	return err
}

// unseal reads a backup's stream, and reports the stored bytes as it goes.
func (s *Service) unseal(ctx context.Context, from Backup, progress func(done int64), read func(io.Reader) error) error {
	if from.Encrypted && len(s.Identities) == 0 {
		return errors.New("it is encrypted: name the file of its age key in SHORTHOP_BACKUP_IDENTITY_FILE, or give the key in --backup-identity")
	}
	stored := &joined{parts: from.Parts, progress: progress, open: func(part Part) (io.ReadCloser, error) { return s.openPart(ctx, from, part) }}
	defer stored.close()
	err := s.decode(stored, from.Encrypted, read)
	if stored.failure != nil {
		return stored.failure
	}
	// Damage trips the decoders before a part's end shows it, and the file's name says more.
	if err != nil && stored.current != nil {
		if _, damage := io.Copy(io.Discard, stored.current); errors.Is(damage, filestore.ErrDamaged) {
			return damage
		}
	}
	return err
}

func (s *Service) decode(stream io.Reader, encrypted bool, read func(io.Reader) error) (err error) {
	if encrypted {
		stream, err = age.Decrypt(stream, s.Identities...)
		if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
			return errors.New("it was encrypted to another key than --backup-identity")
		} else if err != nil {
			return err
		}
	}
	plain, err := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	if err != nil {
		return err
	}
	defer plain.Close()
	return read(plain)
}

// joined reads a backup's parts as one stream.
type joined struct {
	parts    []Part
	open     func(Part) (io.ReadCloser, error)
	progress func(done int64)
	current  io.ReadCloser
	done     int64
	failure  error
}

func (j *joined) Read(buffer []byte) (n int, err error) {
	for n == 0 && j.failure == nil {
		switch {
		case j.current != nil:
			if n, err = j.current.Read(buffer); err == io.EOF { // a wrapped EOF is a broken connection
				j.close()
			} else {
				j.failure = err
			}
		case len(j.parts) == 0:
			return 0, io.EOF
		default:
			j.current, j.failure = j.open(j.parts[0])
			j.parts = j.parts[1:]
		}
	}
	j.done += int64(n)
	j.progress(j.done)
	return n, j.failure
}

func (j *joined) close() {
	if j.current != nil {
		_ = j.current.Close()
		j.current = nil
	}
}

// CreateAt is Create as the release with an older schema version did it, for tests of upgrades.
func (s *Service) CreateAt(ctx context.Context, version int64) (Backup, error) {
	return s.create(ctx, version, false, Quiet)
}
