package linkfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"shorthop/internal/tables"
	"shorthop/models/fault"
	"shorthop/models/text"
)

// Limits of a file.
const (
	MaxBytes = 256 << 20
	MaxRows  = 2_000_000

	batchRows  = 1000
	batchBytes = 1 << 20
	// headerWindow is how far down the header may stand.
	headerWindow = 30
	maxHosts     = 100
)

// Survey is what one reading of a file has found. Imports store it as JSON.
type Survey struct {
	Format  string
	Rows    int
	Columns []Column
	Notices []string
}

// Column is what a column holds.
type Column struct {
	Name    string
	Named   bool // by the file
	Example string
	Filled  int
	URLs    int
	Hosts   []string // the first maxHosts, were it a column of addresses or domains
	Dates   DateClues
}

func refuse(format string, args ...any) error {
	return fault.At("file", "invalid_file", format, args...)
}

// surveyor takes a file's rows, and passes them on in batches.
type surveyor struct {
	Survey
	header []string // nil until a sheet is chosen
	batch  []tables.Row
	bytes  int // in the batch
	total  int64
	keep   func([]tables.Row) error
}

// Read goes through a file once, and hands keep the rows below its header in batches.
func Read(content io.ReaderAt, size int64, keep func([]tables.Row) error) (Survey, error) {
	if size > MaxBytes {
		return Survey{}, refuse("The file is over the limit of %d MB. Split it.", MaxBytes>>20)
	}
	file, err := tables.Open(content, size, isKnown)
	if err != nil {
		return Survey{}, err
	}
	defer file.Close()
	s := &surveyor{Survey: Survey{Format: file.Format}, keep: keep}
	if err := s.readSheets(file.Sheets); err != nil {
		return Survey{}, err
	}
	if version, _ := strconv.Atoi(file.Envelope["version"]); file.Envelope["format"] == exportFormat && version > exportVersion {
		return Survey{}, refuse("The file is from a newer Shorthop. Upgrade this one first.")
	}
	if s.Rows == 0 {
		return Survey{}, refuse("The file has no rows with links in it.")
	}
	if file.Legacy {
		s.Notices = append(s.Notices, "The file is not UTF-8, so it was read as Windows-1252. If titles look wrong, save it as UTF-8.")
	}
	s.widen(len(s.header))
	for i := range s.Columns {
		if s.Columns[i].Name = fmt.Sprint("Column ", i+1); i < len(s.header) && s.header[i] != "" {
			s.Columns[i].Name, s.Columns[i].Named = text.Clip(s.header[i], 100), true
		}
	}
	return s.Survey, s.flush()
}

// top is the start of a sheet.
type top struct {
	header   []string
	ends     int // the number of the last row that is not data
	known    int // how many of its headers are
	hasLinks bool
}

// readSheets takes the sheet that looks most like links, and any other with the same header.
func (s *surveyor) readSheets(sheets []tables.Sheet) error {
	if len(sheets) == 1 && sheets[0].Keys != nil {
		err := sheets[0].Each(s.add)
		s.header = sheets[0].Keys()
		return err
	}
	tops, best := make([]top, len(sheets)), 0
	for i, sheet := range sheets {
		var err error
		if tops[i], err = findHeader(sheet); err != nil {
			return err
		}
		if (tops[i].hasLinks && !tops[best].hasLinks) || (tops[i].hasLinks == tops[best].hasLinks && tops[i].known > tops[best].known) {
			best = i
		}
	}
	for i, sheet := range sheets {
		if s.header = tops[best].header; i != best && (s.header == nil || !slices.Equal(tops[i].header, s.header)) {
			if tops[i].hasLinks {
				s.Notices = append(s.Notices, fmt.Sprintf("The worksheet “%s” has other columns, and is left out.", text.Clip(sheet.Name, 60)))
			}
			continue
		}
		err := sheet.Each(func(row tables.Row) error {
			// Files that were joined repeat their header.
			if row.Number <= tops[i].ends || slices.EqualFunc(row.Cells, s.header, func(cell tables.Cell, name string) bool { return cell.Text() == name }) {
				return nil
			}
			return s.add(row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// findHeader takes the row with the most known names. With none, it takes the
// row above the first that holds an address. What stands higher is a title.
func findHeader(sheet tables.Sheet) (found top, err error) {
	var rows []tables.Row
	err = sheet.Each(func(row tables.Row) error {
		if rows = append(rows, row); len(rows) == headerWindow {
			return io.EOF
		}
		return nil
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return found, err
	}
	take := func(row tables.Row) {
		found.header, found.ends = nil, row.Number
		for _, cell := range row.Cells {
			found.header = append(found.header, cell.Text())
		}
	}
	firstLink := -1
	for i, row := range rows {
		known := 0
		for _, cell := range row.Cells {
			if isKnown(cell.Text()) {
				known++
			}
		}
		if slices.ContainsFunc(row.Cells, isAddress) {
			if found.hasLinks = true; firstLink < 0 {
				firstLink = i
			}
		} else if known > found.known && (firstLink < 0 || known > 1) {
			found.known = known
			take(row)
		}
	}
	if found.known == 0 && firstLink > 0 && 2*len(rows[firstLink-1].Cells) > len(rows[firstLink].Cells) {
		take(rows[firstLink-1])
	}
	return found, nil
}

func isAddress(cell tables.Cell) bool {
	host, _, hasPath := strings.Cut(cell.Text(), "/")
	return cell.Link() != "" || hasScheme(string(cell)) || ((hasPath || strings.HasPrefix(host, "www.")) && looksLikeHost(host))
}

func (s *surveyor) widen(columns int) {
	s.Columns = append(s.Columns, make([]Column, max(0, columns-len(s.Columns)))...)
}

func (s *surveyor) add(row tables.Row) error {
	if s.Rows++; s.Rows > MaxRows {
		return refuse("The file has over %d million rows, which is the limit. Split it.", MaxRows/1_000_000)
	}
	s.widen(len(row.Cells))
	for i, cell := range row.Cells {
		// A workbook holds a text once, however many cells have it.
		if s.total += int64(len(cell)); s.total > tables.MaxUnpacked {
			return refuse("The file's cells hold over %d MB of text, which is the limit. Split it.", tables.MaxUnpacked>>20)
		}
		if s.bytes += len(cell); cell != "" {
			s.Columns[i].note(cell)
		}
	}
	if s.batch = append(s.batch, row); len(s.batch) == batchRows || s.bytes > batchBytes {
		return s.flush()
	}
	return nil
}

func (s *surveyor) flush() error {
	if s.batch == nil {
		return nil
	}
	batch := s.batch
	s.batch, s.bytes = nil, 0
	return s.keep(batch)
}

func (c *Column) note(cell tables.Cell) {
	if c.Filled++; c.Example == "" {
		c.Example = text.Clip(cell.Text(), 60)
	}
	if isAddress(cell) {
		c.URLs++
	}
	if len(c.Hosts) < maxHosts {
		address, _ := addressIn(cell) // its row says what is wrong
		if host := hostIn(address); host != "" && !slices.Contains(c.Hosts, host) {
			c.Hosts = append(c.Hosts, strings.Clone(host))
		}
	}
	c.Dates.note(cell.Text())
}
