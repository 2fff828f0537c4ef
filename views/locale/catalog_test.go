package locale

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	placeholder = regexp.MustCompile(`\{\{\.(\w+)\}\}`)
	quotedID    = regexp.MustCompile(`(Say\(|Count\()?"(([a-z]+):[a-zA-Z]\w*)"`)
)

// messagesOf reads a language's files, by message id.
func messagesOf(t *testing.T, code string) map[string]*i18n.Message {
	messages := map[string]*i18n.Message{}
	names, err := fs.Glob(files, "catalog/*."+code+".json")
	require.NoError(t, err)
	for _, name := range names {
		content, err := files.ReadFile(name)
		require.NoError(t, err)
		file, err := i18n.ParseMessageFileBytes(content, name, nil)
		require.NoError(t, err)
		for _, message := range file.Messages {
			messages[message.ID] = message
		}
	}
	return messages
}

// placeholdersOf leaves out Count, which a form such as "one click" may spell out.
func placeholdersOf(form string) []string {
	names := map[string]bool{}
	for _, match := range placeholder.FindAllStringSubmatch(form, -1) {
		names[match[1]] = true
	}
	delete(names, "Count")
	return slices.Sorted(maps.Keys(names))
}

func TestEveryLanguageHasEveryMessage(t *testing.T) {
	english := messagesOf(t, "en")
	for _, l := range All() {
		messages := messagesOf(t, l.Code)
		for id := range english {
			assert.Contains(t, slices.Collect(maps.Keys(messages)), id, "missing in %s", l.Code)
		}
		for id, message := range messages {
			original, known := english[id]
			if !known {
				t.Errorf("%s has %s, and English does not", l.Code, id)
				continue
			}
			assert.NotEmpty(t, message.Other, "%s in %s", id, l.Code)
			for _, form := range []string{message.Zero, message.One, message.Two, message.Few, message.Many, message.Other} {
				if form != "" {
					assert.Equal(t, placeholdersOf(original.Other), placeholdersOf(form), "%s in %s", id, l.Code)
				}
			}
			if original.One == "" {
				continue
			}
			for _, count := range []int{0, 1, 2, 3, 5, 11, 21, 100, 1_000_000} {
				_, err := l.localizer().Localize(&i18n.LocalizeConfig{MessageID: id, PluralCount: count})
				assert.NoError(t, err, "%s in %s, for %d", id, l.Code, count)
			}
		}
	}
}

func TestTheCodeUsesEveryMessageAndNoOther(t *testing.T) {
	english := messagesOf(t, "en")
	areas := map[string]bool{}
	for id := range english {
		area, _, _ := strings.Cut(id, ":")
		areas[area] = true
	}

	used := map[string]bool{}
	project := os.DirFS("../..")
	scan := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(project, name)
		for _, match := range quotedID.FindAllStringSubmatch(string(source), -1) {
			call, id, area := match[1], match[2], match[3]
			if call != "" || areas[area] {
				used[id] = true
			}
		}
		return err
	}
	for _, folder := range []string{"views", "handlers", "models"} {
		require.NoError(t, fs.WalkDir(project, folder, scan))
	}

	for id := range used {
		assert.NotNil(t, english[id], "%s is used, and is not in the catalogue", id)
	}
	for id := range english {
		assert.True(t, used[id], "%s is never used", id)
	}
}
