package clicks

import (
	"fmt"
	"testing"
)

func TestARecountOfEndlessValuesIsExactForThoseItLists(t *testing.T) {
	read := func(r *recount) error {
		r.add(Key{Referrer, "main"}, 1) // it is folded away before it comes again
		for i := range 1000 {
			r.add(Key{Referrer, fmt.Sprint(i)}, 2)
		}
		r.add(Key{Referrer, "main"}, 50)
		return nil
	}
	for want, listed := range map[string]Tally{
		"map[{9 \x00}:1998 {9 0}:2 {9 main}:51]": nil,
		"map[{9 \x00}:2047 {9 7}:2 {9 999}:2]":   {{Referrer, "7"}: 1, {Referrer, "999"}: 1},
	} {
		rollup, err := recountWith(2, listed, read)
		if got, _ := decode(rollup.Tally); err != nil || fmt.Sprint(got) != want {
			t.Errorf("got %q and %v, want %q", fmt.Sprint(got), err, want)
		}
	}
}
