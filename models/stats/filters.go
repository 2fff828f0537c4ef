package stats

import (
	"strings"

	"gorm.io/gorm"

	"shorthop/models/clicks"
	"shorthop/models/fault"
	"shorthop/models/text"
)

// None as a filter's value asks for the clicks where that value is unknown.
const None = "(none)"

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
	}
}

// Filters holds the wanted value by facet name.
type Filters map[string]string

// FiltersFrom collects the filters among a request's parameters.
func FiltersFrom(parameter func(name string) string) Filters {
	filters := Filters{}
	for _, facet := range Facets() {
		if value := parameter(facet.Name); value != "" {
			filters[facet.Name] = value
		}
	}
	return filters
}

// check puts each value in the spelling in which it is stored.
func (f Filters) check() error {
	for _, facet := range Facets() {
		if f[facet.Name] == "" || f[facet.Name] == None {
			continue
		}
		value, err := text.Line(facet.Name, f[facet.Name], 128)
		if err != nil {
			return err
		}
		switch facet.Dimension {
		case clicks.Country:
			if value = strings.ToUpper(value); len(value) != 2 || strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
				return fault.At(facet.Name, "invalid_filter", "A country is a two-letter code, such as DE.")
			}
		case clicks.Referrer, clicks.Device, clicks.OS, clicks.Language:
			value = strings.ToLower(value)
		default:
		}
		f[facet.Name] = value
	}
	return nil
}

func (f Filters) narrow(query *gorm.DB) *gorm.DB {
	for _, facet := range Facets() {
		if value := f[facet.Name]; value == None {
			query = query.Where(facet.column + " = ''")
		} else if value != "" {
			query = query.Where(facet.column+" = ?", value)
		}
	}
	return query
}
