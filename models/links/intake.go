package links

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shorthop/internal/database"
	"shorthop/models/changes"
	"shorthop/models/codes"
	"shorthop/models/fault"
)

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
