// Package locale translates what visitors and clients read, and writes their numbers and dates.
//
// The translations are go-i18n files, named catalog/AREA.LANGUAGE.json. A language is offered once it has files there.
package locale

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

//go:embed catalog/*.json
var files embed.FS

// maxHeaderBytes is far more than a browser's list of languages takes.
const maxHeaderBytes = 256

// rightToLeft lists the scripts that are written from the right.
var rightToLeft = []string{"Arab", "Hebr", "Thaa"}

// Language is one of those in the catalogue.
type Language struct {
	Code string // such as "de"
	Name string // in the language itself

	tag       language.Tag
	localizer func() *i18n.Localizer
}

type catalog struct {
	languages []Language // English is first
	matcher   language.Matcher
}

// loaded lists the languages. Each one's files are read when it is first spoken, as most sites need few.
var loaded = sync.OnceValue(func() catalog {
	codes := []string{"en"}
	names, _ := fs.Glob(files, "catalog/*.json")
	for _, name := range names {
		code := strings.Split(name, ".")[1]
		if !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	var (
		languages []Language
		tags      []language.Tag
	)
	for _, code := range codes {
		tag := language.MustParse(code)
		localizer := sync.OnceValue(func() *i18n.Localizer { return readMessages(code) })
		languages = append(languages, Language{Code: code, Name: display.Self.Name(tag), tag: tag, localizer: localizer})
		tags = append(tags, tag)
	}
	return catalog{languages: languages, matcher: language.NewMatcher(tags)}
})

// readMessages reads one language's files. They are part of the program, and a test reads them all.
func readMessages(code string) *i18n.Localizer {
	bundle := i18n.NewBundle(language.MustParse(code))
	names, _ := fs.Glob(files, "catalog/*."+code+".json")
	for _, name := range names {
		if _, err := bundle.LoadMessageFileFS(files, name); err != nil {
			panic(fmt.Errorf("read %s: %w", name, err))
		}
	}
	return i18n.NewLocalizer(bundle, code)
}

// All lists the languages, with English first.
func All() []Language { return loaded().languages }

// English is the language of whatever names no other.
func English() Language { return All()[0] }

// Match picks the language for an Accept-Language header.
func Match(header string) Language {
	if len(header) > maxHeaderBytes {
		return English()
	}
	wanted, _, _ := language.ParseAcceptLanguage(header)
	_, index, confidence := loaded().matcher.Match(wanted...)
	if confidence == language.No {
		return English()
	}
	return All()[index]
}

// Named finds a language by its code. An unknown code gives English.
func Named(code string) (found Language, known bool) {
	index := slices.IndexFunc(All(), func(l Language) bool { return l.Code == code })
	if index < 0 {
		return English(), false
	}
	return All()[index], true
}

type contextKey struct{}

// With makes the pages that are rendered under the context use the language.
func With(ctx context.Context, l Language) context.Context {
	return context.WithValue(ctx, contextKey{}, l)
}

// Of is the language that With chose, or English.
func Of(ctx context.Context) Language {
	if l, chosen := ctx.Value(contextKey{}).(Language); chosen {
		return l
	}
	return English()
}

// Direction is the value of HTML's dir attribute.
func (l Language) Direction() string {
	script, _ := l.tag.Script()
	if slices.Contains(rightToLeft, script.String()) {
		return "rtl"
	}
	return "ltr"
}

// Say translates a message. After its id come the names and values of its placeholders, in pairs.
// The result is plain text, which the page or mail escapes.
func (l Language) Say(id string, pairs ...any) string {
	return l.localize(&i18n.LocalizeConfig{MessageID: id, TemplateData: placeholders(pairs)})
}

// Count is Say for a message with plural forms. Its placeholder Count is the number, as the language writes it.
func (l Language) Count(id string, count int64, pairs ...any) string {
	values := placeholders(pairs)
	values["Count"] = l.Number(count)
	return l.localize(&i18n.LocalizeConfig{MessageID: id, PluralCount: count, TemplateData: values})
}

func (l Language) localize(config *i18n.LocalizeConfig) string {
	said, _ := l.localizer().Localize(config)
	if said == "" {
		// A message that the language lacks comes in English. The package's test fails on one.
		said, _ = English().localizer().Localize(config)
	}
	return said
}

func placeholders(pairs []any) map[string]any {
	values := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		values[fmt.Sprint(pair[0])] = pair[1]
	}
	return values
}
