package linkfile

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"shorthop/models/calendar"
	"shorthop/models/fault"
)

// Plan is how to read a file's rows. Imports store it as JSON.
type Plan struct {
	Source  string // the program that wrote the file, if it is known
	Columns map[Field]int
	// Guessed says that no header named the destination, so someone must confirm the columns.
	Guessed bool
	Order   DateOrder         // empty while the file leaves it open
	Zone    string            // of the times that name none
	Domains map[string]string // ours by the file's; one that is not listed, or maps to "", is the default domain
}

// Propose makes the plan that the headers suggest. ours lists the workspace's domains.
func (s *Survey) Propose(zone string, ours []string) Plan {
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		if column.Named {
			names[i] = column.Name
		}
	}
	plan := Plan{Zone: zone, Domains: map[string]string{}}
	plan.Source, plan.Columns = recognise(names)
	if _, named := plan.Columns[Destination]; !named {
		var candidates []int
		for i, column := range s.Columns {
			if 2*column.URLs > column.Filled && !plan.Uses(i) {
				candidates = append(candidates, i)
			}
		}
		if plan.Guessed = len(s.Columns) > 1; len(candidates) == 1 {
			plan.Columns[Destination] = candidates[0]
		}
	}
	for _, host := range ours {
		plan.Domains[host] = host
	}
	return plan
}

// Uses reports whether any field is read from a column.
func (p Plan) Uses(column int) bool {
	return slices.Contains(slices.Collect(maps.Values(p.Columns)), column)
}

// Choices is what a user says of a plan. What they leave out stays.
type Choices struct {
	Columns map[Field]int // -1 is none
	Order   string
	Zone    string
	Domains map[string]string
}

// With returns the plan after a user's choices.
func (p Plan) With(choices Choices, survey *Survey) (Plan, error) {
	p.Columns, p.Domains = maps.Clone(p.Columns), maps.Clone(p.Domains)
	// A column has one meaning, so a chosen one leaves the field that had it.
	maps.DeleteFunc(p.Columns, func(field Field, column int) bool {
		_, chosen := choices.Columns[field]
		return chosen || slices.Contains(slices.Collect(maps.Values(choices.Columns)), column)
	})
	var problems []error
	for field, column := range choices.Columns {
		if !slices.ContainsFunc(Mappable(), func(m Meaning) bool { return m.Field == field }) || column >= len(survey.Columns) {
			problems = append(problems, fault.At(string(field), "invalid_column", "There is no such field or column."))
		} else if column >= 0 {
			p.Columns[field], p.Guessed = column, p.Guessed && field != Destination
		}
	}
	switch order := DateOrder(choices.Order); order {
	case DayFirst, MonthFirst:
		p.Order = order
	case "":
	default:
		problems = append(problems, fault.At("order", "invalid_order", "The order of dates is %s or %s.", DayFirst, MonthFirst))
	}
	if choices.Zone != "" {
		zone, err := calendar.Zone("zone", choices.Zone)
		p.Zone, problems = zone.String(), append(problems, err)
	}
	for from, to := range choices.Domains {
		p.Domains[strings.ToLower(from)] = to
	}
	return p, errors.Join(problems...)
}

// Clues gathers what the plan's columns of dates have shown.
func (p Plan) Clues(survey *Survey) (all DateClues) {
	for _, field := range []Field{Created, Expires, starts} {
		if column, mapped := p.Columns[field]; mapped {
			all.merge(survey.Columns[column].Dates)
		}
	}
	return all
}

// Questions are what a user must answer before any row can be read.
func (p Plan) Questions(survey *Survey) error {
	var open []error
	if _, mapped := p.Columns[Destination]; !mapped || p.Guessed {
		open = append(open, fault.At(string(Destination), "columns_unknown", "No header says which column holds the destinations."))
	}
	if clues := p.Clues(survey); clues.Ambiguous != "" && clues.order(p.Order) == "" {
		open = append(open, fault.At("order", "ambiguous_date", "The file does not show whether the day or the month comes first in “%s”.", clues.Ambiguous))
	}
	return errors.Join(open...)
}

// Hosts lists the file's domains.
func (p Plan) Hosts(survey *Survey) (hosts []string) {
	for _, field := range []Field{ShortLink, CustomLink, Domain, Code} {
		if column, mapped := p.Columns[field]; mapped && (field != Code || survey.Columns[column].URLs > 0) {
			hosts = append(hosts, survey.Columns[column].Hosts...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Ignored names the columns that hold something and are not read.
func (p Plan) Ignored(survey *Survey) (names []string) {
	for i, column := range survey.Columns {
		if column.Filled > 0 && !p.Uses(i) {
			names = append(names, column.Name)
		}
	}
	return names
}

// KeepsCodes reports whether the file's links come with codes of their own.
func (p Plan) KeepsCodes() bool {
	return slices.ContainsFunc([]Field{ShortLink, CustomLink, Code}, func(field Field) bool {
		_, mapped := p.Columns[field]
		return mapped
	})
}
