package backup

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// The stream is lines. A heading is a line of JSON. A table's heading is followed
// by its rows, as tab-separated fields, and then by endOfRows.
const (
	endOfRows = `\.`
	null      = `\N`
	maxLine   = 256 << 20
)

type heading struct {
	// The first line.
	Format int   `json:"shorthop,omitempty"`
	Schema int64 `json:"schema,omitempty"`
	// A table.
	Table   string   `json:"table,omitempty"`
	Columns []string `json:"columns,omitempty"`
	LastID  int64    `json:"lastId,omitempty"`
	// A file of the data folder.
	File    string `json:"file,omitempty"`
	Content []byte `json:"content,omitempty"`
	// The last line.
	End  bool  `json:"end,omitempty"`
	Rows int64 `json:"rows,omitempty"`
}

func appendRow(line []byte, values []any) ([]byte, error) {
	for i, value := range values {
		if i > 0 {
			line = append(line, '\t')
		}
		switch value := value.(type) {
		case nil:
			line = append(line, null...)
		case int64:
			line = strconv.AppendInt(line, value, 10)
		case uint64:
			line = strconv.AppendUint(line, value, 10)
		case float64:
			line = strconv.AppendFloat(line, value, 'g', -1, 64)
		case time.Time:
			line = value.UTC().AppendFormat(line, time.RFC3339Nano)
		case string:
			line = appendEscaped(line, value)
		case []byte:
			line = appendEscaped(line, value)
		default:
			return nil, fmt.Errorf("backups do not know values of type %T", value)
		}
	}
	return append(line, '\n'), nil
}

func appendEscaped[T string | []byte](line []byte, content T) []byte {
	for i := range len(content) {
		switch char := content[i]; char {
		case '\\':
			line = append(line, `\\`...)
		case '\t':
			line = append(line, `\t`...)
		case '\n':
			line = append(line, `\n`...)
		case '\r':
			line = append(line, `\r`...)
		default:
			line = append(line, char)
		}
	}
	return line
}

// unescape returns new bytes, which are never nil: drivers store nil as NULL.
func unescape(field []byte) []byte {
	content := make([]byte, 0, len(field))
	for i := 0; i < len(field); i++ {
		char := field[i]
		if char == '\\' && i+1 < len(field) {
			i++
			switch char = field[i]; char {
			case 't':
				char = '\t'
			case 'n':
				char = '\n'
			case 'r':
				char = '\r'
			}
		}
		content = append(content, char)
	}
	return content
}

// appendValues adds a row's values to values. text says how the database takes text.
func appendValues(values []any, line []byte, of table, text func([]byte) any) ([]any, error) {
	if fields := bytes.Count(line, []byte{'\t'}) + 1; fields != len(of.columns) {
		return nil, fmt.Errorf("a row of %s has %d fields, not %d", of.name, fields, len(of.columns))
	}
	for i, kind := range of.kinds {
		var field []byte
		var value any
		var err error
		field, line, _ = bytes.Cut(line, []byte{'\t'})
		switch {
		case string(field) == null:
		case kind == textKind:
			value = text(unescape(field))
		case kind == blobKind:
			value = unescape(field)
		case kind == timeKind:
			value, err = time.Parse(time.RFC3339Nano, string(field))
		case kind == realKind:
			value, err = strconv.ParseFloat(string(field), 64)
		default:
			value, err = strconv.ParseInt(string(field), 10, 64)
		}
		if err != nil {
			return nil, fmt.Errorf("a value of %s.%s is not of type %s", of.name, of.columns[i], kind)
		}
		values = append(values, value)
	}
	return values, nil
}

type scanner struct{ lines *bufio.Scanner }

func newScanner(stream io.Reader) scanner {
	lines := bufio.NewScanner(stream)
	lines.Buffer(make([]byte, 256<<10), maxLine)
	return scanner{lines}
}

func (s scanner) line() ([]byte, error) {
	more := s.lines.Scan()
	if err := s.lines.Err(); err != nil {
		return nil, err
	} else if !more {
		return nil, errors.New("it ends early")
	}
	return s.lines.Bytes(), nil
}

func (s scanner) heading() (next heading, err error) {
	line, err := s.line()
	if err == nil && json.Unmarshal(line, &next) != nil {
		err = errors.New("it has a line that is no heading")
	}
	return next, err
}

// rows visits the rows under the last heading.
func (s scanner) rows(visit func(line []byte) error) error {
	for {
		line, err := s.line()
		if err != nil || string(line) == endOfRows {
			return err
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// end reads past the last line, which is where the checksums are compared.
func (s scanner) end() error {
	if s.lines.Scan() {
		return errors.New("it goes on after its end")
	}
	return s.lines.Err()
}
