// Package imports brings in files of links.
//
// An uploaded file is stored in batches, so any server can go on with it. A batch's
// links and the import's progress commit together, so each is done exactly once.
// The package alone writes imports and import_batches.
package imports

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/internal/sheet"
	"shorthop/models/access"
	"shorthop/models/accounts"
	"shorthop/models/fault"
	"shorthop/models/linkfile"
	"shorthop/models/links"
	"shorthop/models/text"
)

const (
	// KeptDays is how long an import's report and refused rows stay.
	KeptDays = 7
	maxOpen  = 5  // a workspace's imports that are not finished
	maxKept  = 20 // and its finished ones
)

// State is how far an import is.
type State string

// The states, in their order. A change of plan goes back to Asking or Checking.
const (
	storing   State = "storing"
	Asking    State = "asking"   // its plan has open questions
	Checking  State = "checking" // its preview is being made
	Ready     State = "ready"
	Importing State = "importing"
	Done      State = "done"
	Stopped   State = "stopped" // by a member, or for its Problem
)

// Import is one uploaded file.
type Import struct {
	ID          int64
	WorkspaceID int64
	UserID      int64 // whose rights it runs with
	Name        string
	State       State
	Revision    int64 // rises with each change of plan, and at the start
	Batches     int
	Done        int             // batches that were checked or imported
	Survey      linkfile.Survey `gorm:"serializer:json"`
	Plan        linkfile.Plan   `gorm:"serializer:json"`
	Report      Report          `gorm:"serializer:json"`
	Problem     string
	CreatedAt   time.Time
}

// Busy reports whether the background job has work to do on it.
func (i *Import) Busy() bool { return i.State == Checking || i.State == Importing }

// Started reports whether its plan is past changing.
func (i *Import) Started() bool { return i.State == Importing || i.State == Done || i.State == Stopped }

type storedBatch struct {
	ImportID int64  `gorm:"primaryKey;autoIncrement:false"`
	Number   int    `gorm:"primaryKey;autoIncrement:false"`
	Content  []byte // emptied once imported
	Refused  []byte
}

func (storedBatch) TableName() string { return "import_batches" }

// Service runs imports.
type Service struct {
	DB       *database.DB
	Links    *links.Service
	Accounts *accounts.Service
}

func ownedBy(tx *gorm.DB, actor access.Actor) *gorm.DB {
	return tx.Model(&Import{}).Where("workspace_id = ? AND state <> ?", actor.WorkspaceID, storing)
}

// Propose is the plan that a file's headers suggest for the actor's workspace.
func (s *Service) Propose(actor access.Actor, survey *linkfile.Survey) linkfile.Plan {
	return survey.Propose(actor.Zone.String(), s.Links.Domains.Hosts(actor.WorkspaceID))
}

// Upload stores a file and starts on its preview. It makes no link.
func (s *Service) Upload(ctx context.Context, actor access.Actor, name string, content io.ReaderAt, size int64) (int64, error) {
	if err := cmp.Or(actor.RequireEditor(), s.Links.Blocks.CheckClient(actor.Client)); err != nil {
		return 0, err
	}
	var open int64
	if err := ownedBy(s.DB.Read(ctx), actor).Where("state NOT IN ?", []State{Done, Stopped}).Count(&open).Error; err != nil {
		return 0, err
	} else if open >= maxOpen {
		return 0, fault.At("file", "too_many_imports", "This workspace has %d imports that are not finished, which is the limit. Finish or discard one first.", maxOpen)
	}
	file, err := Stage(ctx, content, size)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	made := Import{
		WorkspaceID: actor.WorkspaceID, UserID: actor.UserID, Name: text.Clip(name, 200), State: storing, Batches: len(file.sizes),
		Survey: file.Survey, Plan: s.Propose(actor, &file.Survey), CreatedAt: s.Links.Clock.Now(),
	}
	if err := s.DB.Write(ctx, func(tx *gorm.DB) error { made.ID = 0; return tx.Create(&made).Error }); err != nil {
		return 0, err
	}
	err = file.eachPacked(func(number int, packed []byte) error {
		return s.DB.Write(ctx, func(tx *gorm.DB) error { return tx.Create(&storedBatch{made.ID, number, packed, []byte{}}).Error })
	})
	if err != nil {
		return 0, err
	}
	return made.ID, s.begin(ctx, actor, made, Checking)
}

// begin starts a pass over the batches. A file of one is done before it returns.
func (s *Service) begin(ctx context.Context, actor access.Actor, was Import, pass State) error {
	now := was
	if now.State = pass; was.Plan.Questions(&was.Survey) != nil {
		now.State = Asking
	}
	now.UserID, now.Revision, now.Done, now.Report = actor.UserID, was.Revision+1, 0, Report{}
	err := s.DB.Write(ctx, func(tx *gorm.DB) error {
		return database.Changed(tx.Model(&Import{}).Where("id = ? AND revision = ?", was.ID, was.Revision).Select("user_id", "state", "revision", "done", "plan", "report").Updates(&now), errChanged())
	})
	if err == nil && now.Busy() && now.Batches == 1 {
		err = s.step(ctx, &now, links.NewRehearsal())
	}
	if errors.Is(err, errMoved) {
		return nil // the job was quicker
	}
	return err
}

func errChanged() error {
	return fault.New(fault.Conflict, "import_changed", "This import has changed since the page was loaded. Look at it again.")
}

// Get returns one of the workspace's imports.
func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (found Import, err error) {
	if err := actor.RequireEditor(); err != nil {
		return found, err
	}
	if err = ownedBy(s.DB.Read(ctx), actor).Where("id = ?", id).Take(&found).Error; database.IsMissing(err) {
		err = fault.Missing("import")
	}
	return found, err
}

// List returns the workspace's imports, newest first, without their surveys and plans.
func (s *Service) List(ctx context.Context, actor access.Actor) (all []Import, err error) {
	if err := actor.RequireEditor(); err != nil {
		return nil, err
	}
	err = ownedBy(s.DB.Read(ctx), actor).Omit("survey", "plan").Order("id DESC").Limit(maxOpen + maxKept).Find(&all).Error
	return all, err
}

// Revise changes the plan, and starts the preview afresh.
func (s *Service) Revise(ctx context.Context, actor access.Actor, id int64, choices linkfile.Choices) error {
	found, err := s.Get(ctx, actor, id)
	if err != nil {
		return err
	} else if found.Started() {
		return errChanged()
	}
	found.Plan, err = found.Plan.With(choices, &found.Survey)
	if err := errors.Join(err, s.checkDomains(actor, found.Plan, &found.Survey)); err != nil {
		return err
	}
	return s.begin(ctx, actor, found, Checking)
}

func (s *Service) checkDomains(actor access.Actor, plan linkfile.Plan, survey *linkfile.Survey) error {
	for _, host := range append(plan.Hosts(survey), "") {
		if _, err := s.Links.Domains.Find(actor, plan.Domains[host], true); err != nil {
			return fault.At("", "unknown_domain", "%s", err.Error())
		}
	}
	return nil
}

// Start imports by the plan whose preview the user has seen, which revision names.
func (s *Service) Start(ctx context.Context, actor access.Actor, id, revision int64) error {
	found, err := s.Get(ctx, actor, id)
	if err = cmp.Or(err, s.Links.Blocks.CheckClient(actor.Client)); err != nil || found.Started() {
		return err
	} else if found.State != Ready || found.Revision != revision {
		return errChanged()
	}
	return s.begin(ctx, actor, found, Importing)
}

// Cancel stops an import that runs, and removes any other. The links that it has made stay.
func (s *Service) Cancel(ctx context.Context, actor access.Actor, id int64) (removed bool, err error) {
	found, err := s.Get(ctx, actor, id)
	if err != nil {
		return false, err
	} else if found.State == Importing {
		return false, s.stop(ctx, id, "It was stopped by "+actor.Email+".")
	}
	return true, s.remove(ctx, id)
}

// WriteRefused writes the refused rows as CSV, each with its reason.
func (s *Service) WriteRefused(ctx context.Context, found Import, out io.Writer) error {
	return sheet.CSV.Write(out, func(w sheet.Writer) error {
		err := startRefused(w, &found.Survey)
		for number := 0; err == nil && number < found.Done; number++ {
			var (
				stored  storedBatch
				refused []refusal
			)
			if err = s.DB.Read(ctx).Select("refused").Where("import_id = ? AND number = ?", found.ID, number).Take(&stored).Error; err == nil {
				refused, err = unpack[refusal](stored.Refused)
			}
			err = errors.Join(err, writeRefused(w, refused))
		}
		return err
	})
}

// remove hides the import first, so that one which is half removed is left to Prune.
func (s *Service) remove(ctx context.Context, id int64) error {
	err := s.DB.Write(ctx, func(tx *gorm.DB) error {
		return tx.Model(&Import{}).Where("id = ?", id).Updates(map[string]any{"state": storing, "revision": -1}).Error
	})
	if err == nil {
		_, err = s.DB.DeleteAll(ctx, "import_batches", "import_id, number", "import_id = ?", id)
	}
	if err == nil {
		_, err = s.DB.DeleteAll(ctx, "imports", "id", "id = ?", id)
	}
	return err
}

// Prune removes old imports, uploads that broke off, and each workspace's finished ones past maxKept.
func (s *Service) Prune(ctx context.Context) (int64, error) {
	now := s.Links.Clock.Now()
	return s.removeAll(ctx, "(state <> ? AND created_at < ?) OR (state = ? AND created_at < ?) OR "+
		"(state IN ? AND (SELECT COUNT(*) FROM imports newer WHERE newer.workspace_id = imports.workspace_id AND newer.id > imports.id) >= ?)",
		Importing, now.AddDate(0, 0, -KeptDays), storing, now.Add(-time.Hour), []State{Done, Stopped}, maxKept)
}

// EraseWorkspace removes a deleted workspace's imports.
func (s *Service) EraseWorkspace(ctx context.Context, id int64) error {
	_, err := s.removeAll(ctx, "workspace_id = ?", id)
	return err
}

func (s *Service) removeAll(ctx context.Context, where string, args ...any) (int64, error) {
	var ids []int64
	err := s.DB.Read(ctx).Model(&Import{}).Where(where, args...).Pluck("id", &ids).Error
	for _, id := range ids {
		err = errors.Join(err, s.remove(ctx, id))
	}
	return int64(len(ids)), err
}
