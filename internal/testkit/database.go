package testkit

import (
	"os"
	"os/exec"
	"sync"
	"testing"

	"shorthop/internal/testkit/servers"
)

// Need skips the test when a program is missing. In CI that is a failure.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, program+" is not on the PATH")
		}
	}
}

// Skip says why a test cannot run here. In CI that is a failure.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("cannot skip in CI: " + reason)
	}
	t.Skip(reason)
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// One MySQL serves all the tests of a package, each with a database of its own.
var shared struct {
	once  sync.Once
	mysql *servers.MySQL
	err   error
}

// Main runs a package's tests, and then stops the MySQL that they shared.
func Main(m *testing.M) int {
	defer func() {
		if shared.mysql != nil {
			_ = shared.mysql.Remove()
		}
	}()
	return m.Run()
}

// MySQLURL makes an empty database on the package's MySQL.
func MySQLURL(t testing.TB) string {
	t.Helper()
	Need(t, "mysqld")
	shared.once.Do(func() {
		// These tests never crash the server, so it need not wait for the disk.
		shared.mysql, shared.err = servers.StartMySQL("--skip-log-bin", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--performance-schema=OFF")
	})
	Must(t, shared.err)
	name, err := shared.mysql.NewDatabase()
	Must(t, err)
	return shared.mysql.URL(name)
}

// DatabaseURL is a private --database-url on the engine under test: SQLite,
// unless SHORTHOP_TEST_DATABASE is mysql.
func DatabaseURL(t testing.TB) string {
	t.Helper()
	if os.Getenv("SHORTHOP_TEST_DATABASE") == "mysql" {
		return MySQLURL(t)
	}
	return ""
}
