package handlers_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"shorthop/internal/testkit"
)

func TestNamesAreListedAsAReaderWouldSortThem(t *testing.T) {
	site, user := newSite(t)
	user.SignIn()
	for _, name := range []string{"zeta shop", "shop 10 shop", "éclair shop", "shop 2 shop", "fig shop"} {
		user.Shorten("", "https://example.com/", JSON{"tags": []string{"tag " + name}, "campaign": "Campaign " + name})
		user.API("POST", "/utm-presets", JSON{"name": "Preset " + name, "utm": JSON{"source": "x"}}).Is(201)
		_, err := site.Workspaces.Create(t.Context(), user.Actor, "Client "+name)
		testkit.Must(t, err)
	}

	for _, list := range []struct{ path, prefix string }{
		{"/app/new", "tag"},
		{"/app/new", "Campaign"},
		{"/app/new", "Preset"},
		{"/app/new", "Client"},
		{"/app/clients", "Client"},
	} {
		page := user.Get(list.path).Is(200).Body
		if list.path != "/app/new" {
			_, page, _ = strings.Cut(page, "<main") // the sidebar lists the workspaces too
		}
		var names []string
		for _, match := range regexp.MustCompile(list.prefix+` (\pL+(?: \d+)?) shop`).FindAllStringSubmatch(page, -1) {
			if !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
		testkit.Equal(t, list.prefix+" names on "+list.path, strings.Join(names, ", "), "éclair, fig, shop 2, shop 10, zeta")
	}
}
