// Package picker is a searchable picker over a plain text field. Without a script the field takes
// typed values, separated by commas, and the browser suggests them. static/js/picker.js does the rest.
package picker

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"shorthop/views/ui"
)

// regionalLanguages are the languages with a region that browsers commonly ask for.
const regionalLanguages = "ar-AE ar-EG ar-SA de-AT de-CH de-DE en-AU en-CA en-GB en-IE en-IN en-NZ en-US en-ZA " +
	"es-419 es-AR es-CL es-CO es-ES es-MX es-US fr-BE fr-CA fr-CH fr-FR it-CH it-IT nl-BE nl-NL pt-BR pt-PT " +
	"sv-FI sv-SE zh-CN zh-HK zh-SG zh-TW"

// notCountries are codes that the standard reserves, or has withdrawn, and that no visitor is placed in.
const notCountries = "AC AN CP CS DG EA EZ IC NT SU TA UN YU"

func twoLetterCodes() []string {
	var codes []string
	for first := 'a'; first <= 'z'; first++ {
		for second := 'a'; second <= 'z'; second++ {
			codes = append(codes, string([]rune{first, second}))
		}
	}
	return codes
}

// Countries lists every country by its English name, with its two-letter code as the value.
var Countries = sync.OnceValue(func() []ui.Option {
	names := map[string]string{}
	for _, code := range twoLetterCodes() {
		code = strings.ToUpper(code)
		region, err := language.ParseRegion(code)
		if err != nil || !region.IsCountry() || region.Canonicalize() != region || strings.Contains(notCountries, code) {
			continue
		}
		if name := ui.CountryName(code); name != "" {
			names[code] = name
		}
	}
	return ui.OptionsOf(names)
})

// Languages lists the languages that have a two-letter code, and their common regional forms.
var Languages = sync.OnceValue(func() []ui.Option {
	names := map[string]string{}
	for _, code := range append(twoLetterCodes(), "fil") {
		tag, err := language.Parse(code)
		if err == nil && tag.String() == code && LanguageName(code) != code {
			names[code] = LanguageName(code)
		}
	}
	for code := range strings.FieldsSeq(regionalLanguages) {
		names[code] = LanguageName(code)
	}
	return ui.OptionsOf(names)
})

// ownNames are for the languages that the library names after another: Bokmål and Akan.
var ownNames = map[string]string{"no": "Norwegian", "tw": "Twi"}

// LanguageName is a language's English name, such as "Chinese (Taiwan)", or else its code.
func LanguageName(code string) string {
	tag, err := language.Parse(code)
	base, script, region := tag.Raw()
	name := cmp.Or(ownNames[base.String()], display.English.Languages().Name(base))
	switch {
	case err != nil || name == "":
		return code
	case script != (language.Script{}):
		return name + " (" + code + ")"
	case region != (language.Region{}):
		return name + " (" + display.English.Regions().Name(region) + ")"
	}
	return name
}
