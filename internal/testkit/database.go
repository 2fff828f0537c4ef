package testkit

import (
	"errors"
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

// MustStart is Must for the start of a server, and Skip when that is not installed.
func MustStart(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, servers.ErrNotInstalled) {
		Skip(t, err.Error())
	}
	Must(t, err)
}

// sharedServer serves all the tests of a package, each with a database of its own.
type sharedServer struct {
	once   sync.Once
	server *servers.MySQL
	err    error
}

var sharedMySQL, sharedMariaDB sharedServer

// Main runs a package's tests, and then stops the servers that they shared.
func Main(m *testing.M) int {
	defer func() {
		for _, server := range []*servers.MySQL{sharedMySQL.server, sharedMariaDB.server} {
			if server != nil {
				_ = server.Remove()
			}
		}
	}()
	return m.Run()
}

// Throwaway is the options of a server that is never crashed, and so need not
// wait for the disk. They also make each test's tables cheaper to create.
func Throwaway(more ...string) []string {
	return append([]string{
		"--skip-log-bin", "--performance-schema=OFF", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-file-per-table=OFF", "--innodb-stats-persistent=OFF",
		"--loose-innodb-log-writer-threads=OFF", "--loose-debug-no-sync", // one for MySQL, and one for MariaDB
	}, more...)
}

func (s *sharedServer) newURL(t testing.TB, start func(...string) (*servers.MySQL, error)) string {
	t.Helper()
	s.once.Do(func() { s.server, s.err = start(Throwaway()...) })
	MustStart(t, s.err)
	name, err := s.server.NewDatabase()
	Must(t, err)
	return s.server.URL(name)
}

// MySQLURL makes an empty database on the package's MySQL.
func MySQLURL(t testing.TB) string {
	t.Helper()
	return sharedMySQL.newURL(t, servers.StartMySQL)
}

// DatabaseURL is a private --database-url on the engine that
// SHORTHOP_TEST_DATABASE names. It is SQLite by default.
func DatabaseURL(t testing.TB) string {
	t.Helper()
	switch engine := os.Getenv("SHORTHOP_TEST_DATABASE"); engine {
	case "", "sqlite":
	case "mysql":
		return MySQLURL(t)
	case "mariadb":
		return sharedMariaDB.newURL(t, servers.StartMariaDB)
	default:
		t.Fatalf("SHORTHOP_TEST_DATABASE is %q, not sqlite, mysql or mariadb", engine)
	}
	return ""
}
