package imports

import (
	"strings"

	"shorthop/internal/sheet"
	"shorthop/internal/tables"
	"shorthop/models/fault"
	"shorthop/models/linkfile"
	"shorthop/models/links"
	"shorthop/models/text"
)

// MaxExamples is how many rows of each kind a report names.
const MaxExamples = 20

// Report is what becomes, or became, of a file's rows. Each is made, skipped or
// refused. Paused and Noted are among the made.
type Report struct {
	Made, Skipped, Refused, Paused, Noted Tally
}

// Tally counts rows of one kind, and names the first.
type Tally struct {
	Count    int64
	Examples []Example
}

// Example is one row.
type Example struct {
	Row         int
	Link        string // as the file has it; empty for one that gets a new code
	Destination string
	Title       string
	Reason      string
}

// Rows counts all that were looked at.
func (r *Report) Rows() int64 { return r.Made.Count + r.Skipped.Count + r.Refused.Count }

func (t *Tally) add(example Example, reason string) {
	if t.Count++; len(t.Examples) < MaxExamples {
		example.Reason = reason
		t.Examples = append(t.Examples, example)
	}
}

// refusal is a row to fix.
type refusal struct {
	Row    int
	Reason string
	Values []string
}

// batch is some rows on their way in.
type batch struct {
	reader   *linkfile.Reader
	rows     []tables.Row
	entries  []linkfile.Entry
	incoming []links.Incoming // of all the entries, in order
}

func readBatch(reader *linkfile.Reader, rows []tables.Row) batch {
	b := batch{reader: reader, rows: rows, entries: make([]linkfile.Entry, len(rows)), incoming: make([]links.Incoming, 0, len(rows))}
	for i, row := range rows {
		b.entries[i] = reader.Read(row)
		b.incoming = append(b.incoming, b.entries[i].Links...)
	}
	return b
}

func reasonOf(err error) string {
	var reasons []string
	for _, problem := range fault.All(err) {
		// The validator's words are for a form, where the field stands beside them.
		if problem.Code == "too_long" || problem.Code == "invalid_text" || problem.Code == "invalid_url" {
			reasons = append(reasons, strings.Replace(problem.Field, "longUrl", "Destination", 1)+":")
		}
		reasons = append(reasons, problem.Message)
	}
	return strings.Join(reasons, " ")
}

// with returns the report after a batch, and the batch's refused rows.
func (r Report) with(b batch, arrivals []links.Arrival) (Report, []refusal) {
	var refused []refusal
	for i, entry := range b.entries {
		example := Example{Row: b.rows[i].Number, Link: entry.Name}
		if draft := entry.Links[0].Draft; draft.URL != nil {
			if example.Destination = text.Clip(*draft.URL, 200); draft.Title != nil {
				example.Title = *draft.Title
			}
		}
		var made, there bool
		var reason string
		for _, arrival := range arrivals[:len(entry.Links)] {
			made, there = made || arrival.Link != nil, there || arrival.There
			if arrival.Err != nil {
				reason = reasonOf(arrival.Err)
			}
			for _, code := range arrival.Lost {
				entry.Notes = append(entry.Notes, "Its address /"+text.Clip(code, 80)+" is taken or not possible here, and is not kept.")
			}
		}
		arrivals = arrivals[len(entry.Links):]
		switch {
		case made:
			if r.Made.add(example, ""); entry.Paused != "" {
				r.Paused.add(example, entry.Paused)
			}
			if reason != "" {
				entry.Notes = append(entry.Notes, "One of its addresses is not kept. "+reason)
			}
			if entry.Notes != nil {
				r.Noted.add(example, strings.Join(entry.Notes, " "))
			}
		case there:
			r.Skipped.add(example, "It is already in this workspace, or earlier in the file.")
		default:
			r.Refused.add(example, reason)
			refused = append(refused, refusal{example.Row, reason, b.reader.Values(b.rows[i])})
		}
	}
	return r, refused
}

// startRefused writes the header of a file of refused rows, which can be fixed and imported as it is.
func startRefused(w sheet.Writer, survey *linkfile.Survey) error {
	header := []string{"Row", "Problem"}
	for _, column := range survey.Columns {
		header = append(header, text.Cell(column.Name))
	}
	return w.Table("Refused", header...)
}

func writeRefused(w sheet.Writer, refused []refusal) error {
	for _, row := range refused {
		cells := []any{int64(row.Row), row.Reason}
		for _, value := range row.Values {
			cells = append(cells, value)
		}
		if err := w.Row(cells...); err != nil {
			return err
		}
	}
	return nil
}
