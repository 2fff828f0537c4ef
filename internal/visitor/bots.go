package visitor

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

//go:embed data/bots.json
var botList []byte

// botPattern is one entry of isbot's list. Go's regexp has no lookaround, so
// the few entries that use it are matched in three parts.
type botPattern struct {
	literal             string // set when no regexp is needed
	core                *regexp.Regexp
	notAfter, notBefore *regexp.Regexp
}

// The list is embedded and covered by tests, so a bad entry is a bug.
var botPatterns = sync.OnceValue(func() []botPattern {
	var entries []string
	if err := json.Unmarshal(botList, &entries); err != nil {
		panic(err)
	}
	lookaround := regexp.MustCompile(`^(?:\(\?<!(.*?)\))?(.*?)(?:\(\?!(.*)\))?$`)
	patterns := make([]botPattern, len(entries))
	for i, entry := range entries {
		if regexp.QuoteMeta(entry) == entry {
			patterns[i].literal = entry
			continue
		}
		parts := lookaround.FindStringSubmatch(entry)
		patterns[i].core = regexp.MustCompile(parts[2])
		if parts[1] != "" {
			patterns[i].notAfter = regexp.MustCompile("(?:" + parts[1] + ")$")
		}
		if parts[3] != "" {
			patterns[i].notBefore = regexp.MustCompile("^(?:" + parts[3] + ")")
		}
	}
	return patterns
})

func (p botPattern) matches(agent string) bool {
	if p.core == nil {
		return strings.Contains(agent, p.literal)
	}
	for _, at := range p.core.FindAllStringIndex(agent, -1) {
		if (p.notAfter == nil || !p.notAfter.MatchString(agent[:at[0]])) && (p.notBefore == nil || !p.notBefore.MatchString(agent[at[1]:])) {
			return true
		}
	}
	return false
}

// looksLikeBot takes a lower-cased agent.
func looksLikeBot(agent string) bool {
	for _, pattern := range botPatterns() {
		if pattern.matches(agent) {
			return true
		}
	}
	return false
}
