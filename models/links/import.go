package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/access"
	"shorthop/models/changes"
	"shorthop/models/codes"
	"shorthop/models/fault"
	"shorthop/models/password"
)

// Incoming is a link that was published elsewhere.
type Incoming struct {
	Draft                    // but for its alias, expiry and password
	Codes        []Published // its main one first; with none it gets a new one
	CreatedAt    time.Time   // zero is now
	ExpiresAt    *time.Time  // nil is never, and it may have passed
	Clicks       int64       // counted at the source
	Spent        int64       // of MaxClicks
	PasswordHash string      // from an export of ours
	Purged       bool        // it has expired, and has no destination any more
}

// Published is a code as people have it.
type Published struct {
	Code    string
	AnyCase bool // it was an alias on another Shorthop
}

// Arrival is what became of an Incoming.
type Arrival struct {
	Link  *Link    // when it was made
	There bool     // the workspace has it already
	Lost  []string // codes that it could not keep, though it has another
	Err   error
}

// Rehearsal is an import that writes nothing. It remembers the codes of its
// earlier batches, by their hashes, as the database cannot.
type Rehearsal struct {
	seed maphash.Seed
	made map[uint64]uint32
}

// NewRehearsal starts one.
func NewRehearsal() *Rehearsal {
	return &Rehearsal{seed: maphash.MakeSeed(), made: map[uint64]uint32{}}
}

func (r *Rehearsal) hashes(link *Link, code string) (name uint64, url uint32) {
	if code == "" {
		return uint64(link.ReuseHash), 0
	}
	return maphash.String(r.seed, code) + uint64(link.DomainID), uint32(maphash.String(r.seed, link.URL))
}

// Rehearse says what Import would do with a batch. It does not ask Google.
func (s *Service) Rehearse(ctx context.Context, actor access.Actor, batch []Incoming, earlier *Rehearsal) ([]Arrival, error) {
	checked, err := s.checkIncoming(ctx, actor, batch)
	if err != nil {
		return nil, err
	}
	_, arrivals, err := s.admit(s.DB.Read(ctx), &changes.Set{}, batch, checked, earlier)
	return arrivals, err
}

// Import makes the links of a batch that are valid and not here yet, each with
// its codes as they were published. record runs in the same transaction.
func (s *Service) Import(ctx context.Context, actor access.Actor, batch []Incoming, record func(tx *gorm.DB, arrivals []Arrival) error) error {
	drafts := make([]Draft, len(batch))
	for i := range batch {
		drafts[i] = batch[i].Draft
	}
	s.vet(ctx, drafts)
	for i := range batch {
		batch[i].Draft = drafts[i]
	}
	checked, err := s.checkIncoming(ctx, actor, batch)
	for i := 0; err == nil && i < len(checked); i++ {
		checked[i].Link.ID, err = s.IDs.Next(ctx)
	}
	if err != nil {
		return err
	}
	var made []*Link
	err = s.writeClaiming(ctx, func(tx *gorm.DB, changed *changes.Set) error {
		in, arrivals, err := s.admit(tx, changed, batch, checked, nil)
		if err != nil {
			return err
		}
		made = nil
		for i, arrival := range arrivals {
			if arrival.Link != nil {
				made = append(made, arrival.Link)
				if err := s.storeImage(tx, arrival.Link, batch[i].image); err != nil {
					return err
				}
			}
		}
		if err := in.claims.storeWith(made); err != nil {
			return err
		}
		return record(tx, arrivals)
	})
	if err == nil {
		s.Created(len(made))
	}
	return err
}

// checkIncoming gives each the checks of any new link, but lets its dates lie in the past.
func (s *Service) checkIncoming(ctx context.Context, actor access.Actor, batch []Incoming) ([]Outcome, error) {
	if err := actor.RequireEditor(); err != nil {
		return nil, err
	}
	checked := make([]Outcome, len(batch))
	for i := range batch {
		in := &batch[i]
		if err := s.digest(ctx, &in.Draft); err != nil {
			return nil, err
		}
		if in.PasswordHash != "" && !password.IsHash(in.PasswordHash) {
			in.Unreadable = errors.Join(in.Unreadable, fault.At("password", "invalid_hash", "The password's hash is not one that Shorthop has made."))
		}
		if in.passwordHash, in.Expiry = &in.PasswordHash, (&Expiry{Never: true}); in.Purged && in.ExpiresAt != nil && in.URL == nil {
			in.Expiry.purged = true
		}
		link, err := s.prepare(actor, in.Draft)
		link.ExpiresAt, link.ImportedClicks = in.ExpiresAt, in.Clicks
		if link.CreatedAt = cmp.Or(in.CreatedAt, link.CreatedAt); link.MaxClicks > 0 {
			link.Spent = in.Spent
		}
		// With no code, only what it says of itself tells that it came before.
		if link.ReuseHash = link.foundHash(); in.Codes == nil {
			link.ReuseHash = link.foundHash(slices.Concat(link.Tags, []string{link.Title, link.Campaign, link.Notes})...)
		}
		checked[i] = Outcome{Link: link, Err: cmp.Or(err, link.checkStart())}
	}
	return checked, nil
}

// intake decides on the links of one batch, in their order.
type intake struct {
	claims   *claims
	holders  map[int64]*Link // of the codes that the batch asks for
	codeless map[int64]bool  // by ReuseHash, those that are here
	earlier  *Rehearsal      // nil in a real import
}

func (s *Service) admit(tx *gorm.DB, changed *changes.Set, batch []Incoming, checked []Outcome, earlier *Rehearsal) (*intake, []Arrival, error) {
	var (
		keys   []codes.Key
		hashes []int64
		drawn  = make([]string, len(batch))
	)
	for i := range batch {
		link := &checked[i].Link
		for _, code := range batch[i].Codes {
			keys = append(keys, link.key(code.Code))
		}
		if batch[i].Codes == nil {
			drawn[i] = s.NewCode()
			keys, hashes = append(keys, link.key(drawn[i])), append(hashes, link.ReuseHash)
		}
	}
	in := &intake{claims: &claims{service: s, tx: tx, changed: changed}, earlier: earlier}
	if err := in.look(keys, hashes); err != nil {
		return nil, nil, err
	}
	arrivals := make([]Arrival, len(batch))
	for i, outcome := range checked { // a copy, so that a repeated transaction starts afresh
		link, err := &outcome.Link, error(nil)
		if earlier != nil {
			link.ID = -int64(i + 1)
		}
		switch {
		case outcome.Err != nil:
			arrivals[i].Err = outcome.Err
		case batch[i].Codes == nil:
			arrivals[i], err = in.withNewCode(link, drawn[i])
		default:
			arrivals[i], err = in.withCodes(link, batch[i].Codes)
		}
		if err != nil {
			return nil, nil, err
		}
		// One that has expired gets the whole time to be restored.
		if link.touch(s.Clock.Now()); link.Purged {
			link.CleanupFrom = nil
		} else if link.expired(link.UpdatedAt) {
			link.CleanupFrom = &link.UpdatedAt
		}
	}
	return in, arrivals, nil
}

func (in *intake) look(keys []codes.Key, hashes []int64) (err error) {
	tx := in.claims.tx.Session(&gorm.Session{})
	locked := tx
	if in.earlier == nil {
		locked = database.Locked(tx).Session(&gorm.Session{})
	}
	if in.claims.held, err = holders(locked, keys); err != nil {
		return err
	}
	var ids []int64
	for _, group := range in.claims.held {
		for _, row := range group {
			ids = append(ids, row.LinkID)
		}
	}
	in.holders, in.codeless = map[int64]*Link{}, map[int64]bool{}
	var found []*Link
	if ids != nil {
		err = locked.Select("id, workspace_id, domain_id, code, former_codes, url, purged, deleted_at").Where("id IN ?", database.Numbers(ids)).Find(&found).Error
	}
	for _, link := range found {
		in.holders[link.ID] = link
	}
	if err != nil || hashes == nil {
		return err
	}
	var hash int64
	return database.Each(tx.Model(&Link{}).Select("reuse_hash").Where("reuse_hash IN ? AND deleted_at IS NULL", database.Numbers(hashes)), []any{&hash}, func() error {
		in.codeless[hash] = true
		return nil
	})
}

// rehearsed reports whether an earlier row of a rehearsal took code, and whether for the same page.
func (in *intake) rehearsed(link *Link, code string) (taken, same bool) {
	if in.earlier == nil {
		return false, false
	}
	name, url := in.earlier.hashes(link, code)
	held, taken := in.earlier.made[name]
	return taken, taken && held == url
}

func (in *intake) remember(link *Link, code string) {
	if in.earlier != nil {
		name, url := in.earlier.hashes(link, code)
		in.earlier.made[name] = url
	}
}

func (in *intake) withNewCode(link *Link, drawn string) (Arrival, error) {
	if _, same := in.rehearsed(link, ""); same || in.codeless[link.ReuseHash] {
		return Arrival{There: true}, nil
	}
	in.codeless[link.ReuseHash] = true
	in.remember(link, "")
	return Arrival{Link: link}, in.claims.generated(link, drawn)
}

func (in *intake) withCodes(link *Link, published []Published) (arrival Arrival, err error) {
	var free []Published
	for _, code := range published {
		there, refusal := in.judge(link, code)
		switch {
		case there:
			return Arrival{There: true}, nil
		case refusal != nil:
			arrival.Lost, arrival.Err = append(arrival.Lost, code.Code), cmp.Or(arrival.Err, refusal)
		case len(free) > maxFormerCodes:
			arrival.Lost = append(arrival.Lost, code.Code)
		default:
			free = append(free, code)
		}
	}
	if free == nil {
		return Arrival{Err: arrival.Err}, nil
	}
	var kept []string
	for _, code := range free {
		// Its own earlier code may cover this one.
		if slices.ContainsFunc(in.claims.held[link.key(code.Code)], func(row Code) bool { return row.LinkID == link.ID && row.clashes(code) }) {
			continue
		}
		if err := in.take(link, code); err != nil {
			return Arrival{}, err
		}
		kept = append(kept, code.Code)
	}
	link.Code, link.FormerCodes = kept[0], strings.Join(kept[1:], " ")
	in.holders[link.ID] = link
	return Arrival{Link: link, Lost: arrival.Lost}, nil
}

// clashes allows two exact codes that differ by case. An alias takes every case for itself.
func (c Code) clashes(code Published) bool { return c.Spelling == code.Code || c.Alias || code.AnyCase }

// judge says whether code leads to such a link already, or else why link cannot have it.
func (in *intake) judge(link *Link, code Published) (there bool, refusal error) {
	if err := codes.CheckPublished(code.Code); err != nil {
		return false, err
	}
	taken := func(by string) error {
		return fault.Taken("code", "code_taken", fmt.Sprintf("The code “%s” is taken by %s.", code.Code, by))
	}
	const ours = "a link to another page, in this workspace or earlier in the file"
	if seen, same := in.rehearsed(link, code.Code); seen && !same {
		return false, taken(ours)
	} else if seen {
		return true, nil
	}
	for _, row := range in.claims.held[link.key(code.Code)] {
		switch holder := in.holders[row.LinkID]; {
		case !row.clashes(code):
		case row.WorkspaceID != link.WorkspaceID:
			return false, taken("a link outside this workspace")
		case holder == nil || holder.DeletedAt != nil: // it gives way
		case holder.Purged && link.expired(in.claims.service.Clock.Now()):
			there = true
		case holder.URL == link.URL && (row.Spelling == code.Code || row.Alias):
			there = true
		default:
			return false, taken(ours)
		}
	}
	return there, nil
}

// take gives link a code that judge has allowed, from any deleted link that holds it.
func (in *intake) take(link *Link, code Published) error {
	key := link.key(code.Code)
	var kept []Code
	for _, row := range in.claims.held[key] {
		if !row.clashes(code) {
			kept = append(kept, row)
		} else if in.earlier == nil {
			if err := in.claims.free(key, row, in.holders[row.LinkID]); err != nil {
				return err
			}
		}
	}
	in.claims.announce(key)
	in.claims.add(link, code.Code, code.AnyCase)
	in.claims.held[key] = append(kept, Code{Spelling: code.Code, Alias: code.AnyCase, LinkID: link.ID, WorkspaceID: link.WorkspaceID})
	in.remember(link, code.Code)
	return nil
}
