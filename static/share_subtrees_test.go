package static_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os/exec"
	"strings"
	"testing"

	"github.com/oschwald/maxminddb-golang/v2"

	"shorthop/internal/testkit/geofiles"
)

// shareSubtrees runs the script of that name on a database.
func shareSubtrees(t *testing.T, database []byte) (shared []byte, complaint string) {
	t.Helper()
	const program = `
		import { buffer } from "node:stream/consumers";
		import { shareSubtrees } from "./scripts/share-subtrees.js";
		process.stdout.write(shareSubtrees(await buffer(process.stdin)));`
	var stderr strings.Builder
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", program)
	node.Stdin = bytes.NewReader(database)
	node.Stderr = &stderr
	shared, err := node.Output()
	if err != nil {
		return nil, fmt.Sprint(err, stderr.String())
	}
	return shared, ""
}

func TestSharingSubtreesShrinksADatabaseAndChangesNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	countries := []string{"DE", "NZ", "BR"}
	places := map[string]geofiles.Place{}
	var addresses []netip.Addr
	for n := range 4096 {
		for _, network := range []string{fmt.Sprintf("84.%d.%d.0/24", n/256, n%256), fmt.Sprintf("2a02:%x::/32", n)} {
			addresses = append(addresses, netip.MustParsePrefix(network).Addr().Next())
			isListed := random.IntN(4) > 0
			if isListed {
				places[network] = geofiles.Place{Country: countries[random.IntN(len(countries))]}
			}
		}
	}
	original := geofiles.File{Flat: true, RecordBits: 24, Places: places}.Bytes(t)
	shared, complaint := shareSubtrees(t, original)
	if complaint != "" {
		t.Fatal(complaint)
	}
	if len(shared) > len(original)/2 {
		t.Errorf("%d bytes became %d, want at most half", len(original), len(shared))
	}

	before, after := countriesOf(t, original, addresses), countriesOf(t, shared, addresses)
	for i, address := range addresses {
		if after[i] != before[i] {
			t.Fatalf("%s is in %q, want %q", address, after[i], before[i])
		}
	}
}

func countriesOf(t *testing.T, database []byte, addresses []netip.Addr) []string {
	t.Helper()
	reader, err := maxminddb.OpenBytes(database)
	if err != nil {
		t.Fatal(err)
	}
	countries := make([]string, len(addresses))
	for i, address := range addresses {
		err := reader.Lookup(address).DecodePath(&countries[i], "country_code")
		if err != nil {
			t.Fatal(err)
		}
	}
	return countries
}

func TestSharingSubtreesRefusesWiderRecords(t *testing.T) {
	places := map[string]geofiles.Place{"84.130.0.0/16": {Country: "DE"}}
	_, complaint := shareSubtrees(t, geofiles.File{RecordBits: 28, Places: places}.Bytes(t))
	if !strings.Contains(complaint, "not 24 bits wide") {
		t.Errorf("the script said %q", complaint)
	}
}
