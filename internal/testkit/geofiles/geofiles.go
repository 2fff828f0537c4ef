// Package geofiles makes small databases of places for tests, with MaxMind's own writer,
// and serves them as DB-IP does.
package geofiles

import (
	"bytes"
	"compress/gzip"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// Place is one network's record. An empty name is left out.
type Place struct {
	Country, Region, City string
}

// File describes a database.
type File struct {
	Type       string // such as "GeoLite2-City"
	Built      time.Time
	OnlyIPv4   bool
	RecordBits int              // 24, 28 or 32; the writer's default is 28
	Flat       bool             // the layout of ip-location-db, and not that of MaxMind and DB-IP
	Places     map[string]Place // by CIDR range
}

// Bytes is the .mmdb file.
func (f File) Bytes(t testing.TB) []byte {
	t.Helper()
	options := mmdbwriter.Options{DatabaseType: f.Type, BuildEpoch: max(0, f.Built.Unix()), RecordSize: f.RecordBits}
	if f.OnlyIPv4 {
		options.IPVersion = 4
	}
	tree, err := mmdbwriter.New(options)
	must(t, err)
	for block, place := range f.Places {
		_, network, err := net.ParseCIDR(block)
		must(t, err)
		must(t, tree.Insert(network, f.record(place)))
	}
	var content bytes.Buffer
	_, err = tree.WriteTo(&content)
	must(t, err)
	return content.Bytes()
}

func (f File) record(place Place) mmdbtype.Map {
	country := mmdbtype.String(place.Country)
	if f.Flat {
		return mmdbtype.Map{
			"country_code": country, "state1": mmdbtype.String(place.Region), "city": mmdbtype.String(place.City),
		}
	}
	record := mmdbtype.Map{"country": mmdbtype.Map{"iso_code": country}}
	if place.Region != "" {
		record["subdivisions"] = mmdbtype.Slice{named(place.Region)}
	}
	if place.City != "" {
		record["city"] = named(place.City)
	}
	return record
}

func named(name string) mmdbtype.Map {
	return mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String(name)}}
}

// Write stores the file in a new folder, and returns its path.
func (f File) Write(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "places.mmdb")
	must(t, os.WriteFile(path, f.Bytes(t), 0o600))
	return path
}

// Gzip packs a file as DB-IP publishes it.
func Gzip(t testing.TB, content []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	must(t, err)
	must(t, writer.Close())
	return packed.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
