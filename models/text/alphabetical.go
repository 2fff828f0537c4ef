package text

import (
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Alphabetical compares as a reader would: Émile beside Emma, 2 before 10, and @anna under A.
// What it returns is for one goroutine.
func Alphabetical() func(a, b string) int {
	collator := collate.New(language.Und, collate.Numeric)
	return func(a, b string) int {
		return collator.CompareString(strings.TrimPrefix(a, "@"), strings.TrimPrefix(b, "@"))
	}
}

// SortByName puts items in Alphabetical order, which neither database gives. Namesakes keep their order.
func SortByName[T any](items []T, nameOf func(T) string) {
	if len(items) < 2 {
		return
	}
	compare := Alphabetical()
	slices.SortStableFunc(items, func(a, b T) int { return compare(nameOf(a), nameOf(b)) })
}
