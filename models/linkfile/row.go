package linkfile

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"shorthop/internal/tables"
	"shorthop/models/calendar"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/models/routing"
	"shorthop/models/text"
)

// Entry is one row, read.
type Entry struct {
	// Links has one link, or two where its addresses map to different domains.
	// What is wrong with the row is in their Unreadable.
	Links  []links.Incoming
	Name   string // its first address as the file has it
	Paused string // why it arrives so
	Notes  []string
}

// Reader reads rows by a plan.
type Reader struct {
	plan   Plan
	survey *Survey
	order  DateOrder
	zone   *time.Location
	now    time.Time
	named  int // how many columns the header covers
}

// NewReader refuses a plan that has open questions.
func NewReader(survey *Survey, plan Plan, now time.Time) (*Reader, error) {
	zone, err := calendar.Zone("zone", plan.Zone)
	r := &Reader{plan: plan, survey: survey, order: plan.Clues(survey).order(plan.Order), zone: zone, now: now}
	for i, column := range survey.Columns {
		// A column with no name is in order when most rows have it.
		if column.Named || plan.Uses(i) || !survey.Columns[0].Named || (column.Filled > 1 && 2*column.Filled > survey.Rows) {
			r.named = i + 1
		}
	}
	return r, errors.Join(plan.Questions(survey), err)
}

// row is a Reader at one row. It gathers what is wrong.
type row struct {
	*Reader
	cells    []tables.Cell
	problems []error
}

func (r *row) cell(field Field) tables.Cell {
	if column, mapped := r.plan.Columns[field]; mapped && column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r *row) check(field Field, err error) {
	if err != nil {
		name := r.survey.Columns[r.plan.Columns[field]].Name
		r.problems = append(r.problems, fault.At(string(field), "invalid_cell", "%s: “%s” %v.", name, text.Clip(r.cell(field).Text(), 60), err))
	}
}

// read gives nil for a cell with no value.
func read[T any](r *row, field Field, parse func(string) (T, error)) *T {
	value := r.cell(field).Text()
	if isNothing(value) {
		return nil
	}
	parsed, err := parse(value)
	if r.check(field, err); err != nil {
		return nil
	}
	return &parsed
}

func valueOf[T any](pointer *T) T { return *cmp.Or(pointer, new(T)) }

func (r *row) text(field Field) *string {
	if value := r.cell(field).Text(); value != "" && value != "NULL" && value != `\N` {
		return &value
	}
	return nil
}

func (r *row) address(field Field) string {
	address, err := addressIn(r.cell(field))
	if r.check(field, err); isNothing(address) {
		return ""
	}
	return address
}

func (r *row) time(field Field) *time.Time {
	return read(r, field, func(value string) (time.Time, error) {
		zone := r.zone
		if strings.Contains(r.survey.Columns[r.plan.Columns[field]].Name, "UTC") {
			zone = time.UTC
		}
		return parseTime(value, r.order, zone, field == Expires)
	})
}

// Read reads one row.
func (reader *Reader) Read(from tables.Row) Entry {
	r := &row{Reader: reader, cells: from.Cells}
	if len(r.cells) > r.named {
		r.problems = append(r.problems, fault.At("", "extra_cells", "The row has more cells than the header. Put quotation marks around a cell that holds the separator."))
	}
	var entry Entry
	in := r.settings(&entry)
	r.options(&in)
	if entry.Paused = r.whyPaused(&in); entry.Paused != "" {
		in.Paused = new(true)
	}
	addresses := r.addresses()
	in.Unreadable = errors.Join(r.problems...)
	anyCase := strings.Split(r.cell(aliases).Text(), ",")
	for _, address := range addresses {
		if entry.Name == "" && address.code != "" {
			entry.Name = text.Clip(address.host+"/"+address.code, 120)
		}
		in.Domain = r.plan.Domains[address.host]
		at := slices.IndexFunc(entry.Links, func(other links.Incoming) bool { return other.Domain == in.Domain })
		if at < 0 {
			at, entry.Links = len(entry.Links), append(entry.Links, in)
			in.Clicks = 0 // the source has one total for both
		}
		if address.code != "" {
			entry.Links[at].Codes = append(entry.Links[at].Codes, links.Published{Code: address.code, AnyCase: slices.Contains(anyCase, address.code)})
		}
	}
	return entry
}

func (r *row) settings(entry *Entry) links.Incoming {
	in := links.Incoming{
		Draft:     links.Draft{Title: r.text(Title), Notes: r.text(Notes), Campaign: r.text(Campaign), Archived: read(r, archived, parseFlag)},
		CreatedAt: valueOf(r.time(Created)), ExpiresAt: r.time(Expires), Purged: valueOf(read(r, purged, parseFlag)),
		Clicks: valueOf(read(r, Clicks, parseCount)) + valueOf(read(r, importedClicks, parseCount)),
	}
	if url := r.address(Destination); url != "" {
		in.URL = &url
	} else if !in.Purged {
		in.URL = new("")
	}
	if tags := r.text(Tags); tags != nil && r.plan.Source == "Shorthop" {
		in.Tags = new(strings.Split(*tags, ",")) // a tag of ours can hold the other separators
	} else if tags != nil {
		in.Tags = new(splitTags(*tags))
	}
	for _, part := range in.UTM.Parts() {
		*part.Value = valueOf(r.text(utmPrefix + Field(part.Name)))
	}
	// Other shorteners take titles from pages, whatever those hold.
	if in.Title != nil {
		var cut bool
		if *in.Title, cut = text.Fit(*in.Title, links.MaxTitle); cut {
			entry.Notes = append(entry.Notes, fmt.Sprintf("The title is cut to %d characters.", links.MaxTitle))
		}
	}
	if in.CreatedAt.After(r.now) {
		in.CreatedAt, entry.Notes = time.Time{}, append(entry.Notes, "Its creation date lies in the future, so it gets today's.")
	}
	return in
}

func fromJSON[T any](value string) (parsed T, err error) {
	if json.Unmarshal([]byte(value), &parsed) != nil {
		err = errors.New("is not as Shorthop exports it")
	}
	return parsed, err
}

func (r *row) options(in *links.Incoming) {
	in.StartsAt, in.Fallback, in.ForwardQuery = r.time(starts), r.text(fallback), read(r, forwardQuery, parseFlag)
	in.PreviewTitle, in.PreviewDescription = r.text(previewTitle), r.text(previewText)
	in.PreviewImage, in.PasswordHash = read(r, previewImage, base64.StdEncoding.DecodeString), r.cell(passwordHash).Text()
	// Another shortener's limit counts all of a link's clicks.
	in.MaxClicks, in.Spent = read(r, maxClicks, parseCount), *cmp.Or(read(r, spentClicks, parseCount), &in.Clicks)
	if status := read(r, redirectStatus, parseCount); status != nil {
		in.Status = new(int(min(*status, 999)))
	}
	if all := read(r, rules, fromJSON[[]rule]); all != nil {
		in.Rules = new([]routing.Rule)
		for _, one := range *all {
			*in.Rules = append(*in.Rules, routing.Rule{When: one.When, Place: routing.Place{URL: one.LongURL}})
		}
	}
	if all := read(r, variants, fromJSON[[]variant]); all != nil {
		in.Variants = new([]routing.Variant)
		for _, one := range *all {
			*in.Variants = append(*in.Variants, routing.Variant{Weight: one.Weight, Place: routing.Place{URL: one.LongURL}})
		}
	}
}

// whyPaused keeps a link that visitors could not open at the source from opening here.
func (r *row) whyPaused(in *links.Incoming) string {
	// Such a column may hold the password or the date itself.
	holds := func(field Field) bool {
		return valueOf(read(r, field, func(value string) (bool, error) {
			flag, err := parseFlag(value)
			return flag || err != nil, nil
		}))
	}
	status := strings.ToLower(r.cell(Status).Text())
	if isOneOf(status, "archived", "hidden") {
		in.Archived = new(true)
	}
	switch {
	case in.PasswordHash == "" && holds(protected):
		return "It has a password at the source, which cannot be carried over. Set one, then resume it."
	case holds(banned):
		return "It is " + plain(r.survey.Columns[r.plan.Columns[banned]].Name) + " at the source."
	case isOneOf(status, "deleted", "removed", "banned", "blocked", "suspended", "disabled", "deactivated", "inactive", "paused"),
		status == "expired" && in.ExpiresAt == nil && in.MaxClicks == nil:
		return "It is " + status + " at the source."
	case valueOf(read(r, paused, parseFlag)):
		return "It is paused at the source."
	}
	return ""
}

type address struct{ host, code string }

// addresses lists the row's, the main one first. A row with no code has one without.
func (r *row) addresses() (all []address) {
	// Bitly can list several.
	for custom := range strings.FieldsFuncSeq(r.address(CustomLink), func(r rune) bool { return strings.ContainsRune(",;| \n", r) }) {
		if host, code := splitAddress(custom, true); code != "" {
			all = append(all, address{host, code})
		}
	}
	var main address
	short := r.address(ShortLink)
	main.host, main.code = splitAddress(short, false)
	// A column of its own is surer: the short link may have a folder before the code.
	if host, code := splitAddress(valueOf(r.text(Code)), true); code != "" {
		main = address{cmp.Or(host, main.host), code}
	}
	main.host = cmp.Or(hostIn(r.address(Domain)), main.host)
	if (short != "" && main.code == "") || main.code == "_root" {
		r.problems = append(r.problems, fault.At("", "root_link", "This is a domain's home page, not a link. Set that under Settings, Domains."))
	}
	for i := range all {
		all[i].host = cmp.Or(all[i].host, main.host)
	}
	if main.code != "" || all == nil {
		all = append(all, main)
	}
	for code := range strings.FieldsFuncSeq(r.cell(otherCodes).Text(), func(r rune) bool { return r == ',' || r == ' ' }) {
		if main.code != "" {
			all = append(all, address{main.host, code})
		}
	}
	return all
}

// Values gives a row's cells as text that reads back the same.
func (reader *Reader) Values(from tables.Row) []string {
	values := make([]string, len(from.Cells))
	for i, cell := range from.Cells {
		values[i] = cell.Text()
	}
	for _, field := range []Field{Destination, ShortLink, CustomLink} {
		if column, mapped := reader.plan.Columns[field]; mapped && column < len(values) {
			values[column], _ = addressIn(from.Cells[column]) // the row's reason names the other address
		}
	}
	return values
}
