package picker

import (
	"slices"
	"testing"

	"shorthop/models/links/routing"
	"shorthop/views/ui"
)

func TestARuleTakesEveryOptionAsItIs(t *testing.T) {
	var rules []routing.Rule
	for _, country := range Countries() {
		rules = append(rules, routing.Rule{When: routing.When{Country: []string{country.Value}}})
	}
	for _, language := range Languages() {
		rules = append(rules, routing.Rule{When: routing.When{Language: []string{language.Value}}})
	}
	anyPlace := func(_, _ string) (routing.Place, error) { return routing.Place{}, nil }
	for _, rule := range rules {
		checked, err := routing.CheckRules([]routing.Rule{rule}, anyPlace)
		got, want := checked[0].When, rule.When
		if err != nil || !slices.Equal(got.Country, want.Country) || !slices.Equal(got.Language, want.Language) {
			t.Errorf("%v%v became %v%v (%v)", want.Country, want.Language, got.Country, got.Language, err)
		}
	}
}

func TestTheListsAreWhole(t *testing.T) {
	// ISO 3166 has 249 countries, and Kosovo has a code outside it.
	if got := len(Countries()); got != 250 {
		t.Errorf("%d countries: %v", got, Countries())
	}
	for _, want := range []ui.Option{{Value: "zh-TW", Label: "Chinese (Taiwan)"}, {Value: "he", Label: "Hebrew"}} {
		if !slices.Contains(Languages(), want) {
			t.Errorf("%v is missing", want)
		}
	}
}

func TestNoTwoOptionsReadTheSame(t *testing.T) {
	for _, options := range [][]ui.Option{Countries(), Languages()} {
		values := map[string]string{}
		for _, option := range options {
			if other, taken := values[option.Label]; taken {
				t.Errorf("%s is both %s and %s", option.Label, other, option.Value)
			}
			values[option.Label] = option.Value
		}
	}
}
