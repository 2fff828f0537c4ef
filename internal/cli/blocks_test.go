package cli_test

import (
	"strings"
	"testing"

	"shorthop/internal/testkit"
	"shorthop/models/access"
)

func TestRemovingABlockNeverRemovesAnException(t *testing.T) {
	site := testkit.New(t)
	sh := beside(t, site)
	_, err := site.Blocks.Upload(t.Context(), access.Operator(), "mine", strings.NewReader("bad.example"))
	testkit.Must(t, err)
	says(t, sh.run(0, "", "block list"), "(Domains, 1 entry)")
	sh.run(0, "", "block add bad.example")
	testkit.Equal(t, "output", sh.run(0, "", "block remove bad.example"),
		"Removed one of the blocks on bad.example.\nIt is on the blocklist “mine”. Added an exception for bad.example.\n")
	says(t, sh.run(1, "", "block remove bad.example"), "is not blocked", "--exception bad.example")
	says(t, sh.run(0, "", "block remove --exception bad.example"), "Removed the exception for bad.example")
	says(t, sh.run(1, "", "block remove --exception bad.example"), "no exception")
}
