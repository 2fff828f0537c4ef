// Package sheet streams tables as CSV or xlsx, in which text stays text.
package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"

	"shorthop/models/fault"
	"shorthop/models/text"
)

// Writer takes tables row by row. A cell is a string, an int64, a bool, a
// Share, a Date or a time.Time, which is shown in its own zone.
type Writer interface {
	// Table starts a worksheet. In CSV it only writes the header.
	Table(name string, columns ...string) error
	Row(cells ...any) error
	Close() error
}

// Share is a fraction, shown as a percentage.
type Share float64

// Date is a time of which only the day is shown.
type Date time.Time

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// ParseFormat reads a request's format. The default is CSV.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case "", CSV:
		return CSV, nil
	case XLSX:
		return XLSX, nil
	}
	return "", fault.At("format", "invalid_format", "The format must be csv or xlsx.")
}

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == XLSX {
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	return "text/csv; charset=utf-8"
}

// Write sends to out the tables that fill makes. After an error the file is left unfinished.
func (f Format) Write(out io.Writer, fill func(Writer) error) error {
	var w Writer
	if f == XLSX {
		w = newWorkbook(out)
	} else {
		// Excel reads UTF-8 only after this mark.
		if _, err := io.WriteString(out, "\ufeff"); err != nil {
			return err
		}
		lines := csv.NewWriter(out)
		lines.UseCRLF = true
		w = &csvFile{lines: lines}
	}
	if err := fill(w); err != nil {
		return err
	}
	return w.Close()
}

type csvFile struct {
	lines  *csv.Writer
	fields []string
}

func (f *csvFile) Table(_ string, columns ...string) error { return f.lines.Write(columns) }

func (f *csvFile) Row(cells ...any) error {
	f.fields = f.fields[:0]
	for _, cell := range cells {
		f.fields = append(f.fields, csvField(cell))
	}
	return f.lines.Write(f.fields)
}

func csvField(cell any) string {
	switch value := cell.(type) {
	case string:
		return text.Cell(value)
	case time.Time:
		return value.Format(time.DateTime)
	case Date:
		return time.Time(value).Format(time.DateOnly)
	case Share:
		return fmt.Sprintf("%.1f%%", 100*value)
	}
	return fmt.Sprint(cell)
}

func (f *csvFile) Close() error {
	f.lines.Flush()
	return f.lines.Error()
}
