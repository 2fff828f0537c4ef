package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// pass is one run of `go test`.
type pass struct {
	name        string
	environment []string
	flags       []string
	takes       func(test) bool
}

// noSkips makes testkit fail a test that lacks its server, as it does in CI.
const noSkips = "SHORTHOP_TEST_NO_SKIPS=true"

// The race detector needs everything compiled again, which these shorten. They replace the Makefile's flags.
const (
	noInlining  = "-gcflags=all=-dwarf=false -l"
	unoptimised = "=-dwarf=false -l -N"
)

// keepBinaries lets a pass use the test binaries of the one before, as each takes seconds to link.
// They are named after their packages' folders, so no two folders with tests may have the same name.
var keepBinaries = []string{"-o=bin/tests/", "-ldflags=-s -w"}

// raceFlags leave unoptimised the large libraries that the pass hardly runs.
func raceFlags() []string {
	flags := []string{"-race", noInlining}
	for _, libraries := range []string{
		"modernc.org", "github.com/redis", "github.com/twmb", "github.com/parquet-go", "github.com/xuri", "github.com/minio",
		"github.com/molecule-man", "github.com/andybalholm", "github.com/modelcontextprotocol", "google.golang.org/protobuf",
	} {
		flags = append(flags, "-gcflags="+libraries+"/..."+unoptimised)
	}
	return flags
}

// The first pass is `make test`, and the others are `make test-all`.
var passes = []pass{
	{
		name:        "sqlite",
		environment: []string{"SHORTHOP_TEST_DATABASE=sqlite"},
		flags:       keepBinaries,
		takes:       func(t test) bool { return !t.asks(heavyServer) },
	},
	{
		// The cluster, the shards and the file systems are here too. They mostly wait, while the rest is busy.
		name:        "mysql",
		environment: []string{"SHORTHOP_TEST_DATABASE=mysql", noSkips},
		flags:       keepBinaries,
		takes:       func(t test) bool { return (t.asks(anyDatabase) || t.asks(heavyServer)) && !isRaced(t) },
	},
	{
		// MariaDB serves only as the shards' router. This pass looks for SQL that it reads differently from MySQL.
		name:        "mariadb",
		environment: []string{"SHORTHOP_TEST_DATABASE=mariadb", noSkips},
		flags:       keepBinaries,
		takes: func(t test) bool {
			isBroad := t.isIn("internal/cli", "jobs") || t.isIn("handlers") && t.asks(breadth)
			return isBroad && t.asks(anyDatabase) && !t.asks(heavyServer)
		},
	},
	{
		// The race detector slows SQLite tenfold, so it goes with MySQL.
		name:        "race",
		environment: []string{"SHORTHOP_TEST_DATABASE=mysql", "CGO_ENABLED=1", noSkips},
		flags:       raceFlags(),
		takes:       isRaced,
	},
}

// isRaced picks the tests in which several clients or servers act at once. The detector makes a test about three
// times as slow, and finds little in the others.
func isRaced(t test) bool {
	switch {
	case t.isIn("e2e", "tools"):
		return false // the detector cannot see into the binary that e2e runs, and the tools are not shipped
	case t.isIn("internal/adapters/filestore", "internal/promises", "models/backup"):
		return false // they spend minutes compressing, and their goroutines only stand in for other servers
	case t.asks(smallDisk):
		return false // its only goroutine waits for the process that holds the disk
	default:
		return t.asks(concurrency)
	}
}

func passesNamed(names []string) ([]pass, error) {
	const choices = "sqlite, mysql, mariadb or race"
	if len(names) == 0 {
		return nil, errors.New("name a pass: " + choices)
	}
	var chosen []pass
	for _, name := range names {
		i := slices.IndexFunc(passes, func(p pass) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("the pass is %q, not %s", name, choices)
		}
		chosen = append(chosen, passes[i])
	}
	return chosen, nil
}

// arguments are those of the go command. They name the packages that the pass takes
// tests from, and the tests there that it leaves to other passes.
func (p pass) arguments(tests []test) ([]string, error) {
	packages, taken := map[string]bool{}, map[string]test{}
	for _, t := range tests {
		if p.takes(t) {
			packages[t.pkg] = true
			taken[t.name] = t
		}
	}
	if len(taken) == 0 {
		return nil, errors.New("it has no tests")
	}
	var left []string
	for _, t := range tests {
		if p.takes(t) || !packages[t.pkg] {
			continue
		}
		namesake, clashes := taken[t.name]
		if clashes {
			return nil, fmt.Errorf("rename %s in %s or in %s, as go test cannot run only one", t.name, t.pkg, namesake.pkg)
		}
		left = append(left, t.name)
	}

	// The linter runs vet. Four tests at once keep two cores busy while some of them wait.
	arguments := []string{"test", "-json", "-vet=off", "-timeout=20m", "-parallel=4"}
	arguments = append(arguments, p.flags...)
	arguments = append(arguments, "-skip=^("+strings.Join(left, "|")+")$")
	return append(arguments, slices.Sorted(maps.Keys(packages))...), nil
}
