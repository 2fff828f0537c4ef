package stats

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"shorthop/internal/visitor"
	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/routing"
	"shorthop/models/text"
)

// None as a filter's value asks for the clicks where that value is unknown.
const None = clicks.None

// Facet is a dimension that can narrow a report.
type Facet struct {
	Name      string // the query parameter
	Dimension clicks.Dimension
	column    string
}

// Facets lists the filters.
func Facets() []Facet {
	return []Facet{
		{"country", clicks.Country, "country"},
		{"source", clicks.Source, "source"},
		{"referrer", clicks.Referrer, "referrer"},
		{"device", clicks.Device, "device"},
		{"os", clicks.OS, "os"},
		{"browser", clicks.Browser, "browser"},
		{"language", clicks.Language, "language"},
		{"utmSource", clicks.UTMSource, "utm_source"},
		{"utmMedium", clicks.UTMMedium, "utm_medium"},
		{"utmCampaign", clicks.UTMCampaign, "utm_campaign"},
		{"utmTerm", clicks.UTMTerm, "utm_term"},
		{"utmContent", clicks.UTMContent, "utm_content"},
		{"variant", clicks.Variant, "variant"},
	}
}

// FacetOf is the parameter that narrows a report to one of a dimension's values.
func FacetOf(dimension clicks.Dimension) Facet {
	if dimension == clicks.PreviewedIn {
		dimension = clicks.Source
	}
	for _, facet := range Facets() {
		if facet.Dimension == dimension {
			return facet
		}
	}
	return Facet{Name: "link", Dimension: ByLink}
}

// Filters holds the wanted value by facet name.
type Filters map[string]string

// check returns each value in the spelling in which it is stored.
func (f Filters) check() (Filters, error) {
	checked := Filters{}
	for _, facet := range Facets() {
		value, err := text.Line(facet.Name, f[facet.Name], 128)
		if err == nil && value != "" && value != None {
			value, err = facet.spell(value)
		}
		if err != nil {
			return nil, err
		}
		if value != "" {
			checked[facet.Name] = value
		}
	}
	return checked, nil
}

func (f Facet) spell(value string) (string, error) {
	switch f.Dimension {
	case clicks.Country:
		if value = strings.ToUpper(value); len(value) != 2 || strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			return "", fault.At(f.Name, "invalid_filter", "A country is a two-letter code, such as DE.")
		}
	case clicks.Device:
		if value = strings.ToLower(value); visitor.Devices[value] == "" {
			return "", fault.At(f.Name, "invalid_filter", "The devices are %s.", strings.Join(slices.Sorted(maps.Keys(visitor.Devices)), ", "))
		}
	case clicks.Variant:
		if number, err := strconv.Atoi(value); err != nil || number < 1 || number > routing.MaxVariants || strconv.Itoa(number) != value {
			return "", fault.At(f.Name, "invalid_filter", "A variant is its position, from 1 to %d.", routing.MaxVariants)
		}
	case clicks.Referrer, clicks.OS, clicks.Language:
		value = strings.ToLower(value)
	default:
	}
	return value, nil
}

func (f Filters) narrow(query *gorm.DB) *gorm.DB {
	for _, facet := range Facets() {
		switch value := f[facet.Name]; {
		case value == None && facet.Dimension == clicks.Variant:
			query = query.Where("variant = 0")
		case value == None:
			query = query.Where(facet.column + " = ''")
		case value != "":
			query = query.Where(facet.column+" = ?", value)
		}
	}
	return query
}
