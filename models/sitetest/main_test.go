// These are the models' tests that need a whole site. They share one package, as each package
// links the app and starts MySQL anew. A file's name starts with its subject.
package sitetest

import (
	"os"
	"testing"
	"time"

	"shorthop/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

type JSON = testkit.JSON

const day = 24 * time.Hour

func runJob(t *testing.T, site *testkit.Site, name string) (result string) {
	t.Helper()
	result, err := site.Jobs.RunNow(t.Context(), name)
	testkit.Must(t, err)
	return result
}
