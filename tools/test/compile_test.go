package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Go compiles a package again with its internal tests. If its other tests use testkit, so are all the
// packages between the two, which takes a minute or more.
func TestNoPackagesTestsCompileTheAppAgain(t *testing.T) {
	const copies = `{{if and .ForTest (eq .Name "testkit")}}{{.ForTest}}{{end}}`
	output, err := exec.CommandContext(t.Context(), "go", "list", "-test", "-deps", "-f", copies, "shorthop/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(output)) {
		if pkg != "shorthop/internal/testkit" {
			t.Errorf("%s has internal tests, so move those that use testkit to models/sitetest", pkg)
		}
	}
}
