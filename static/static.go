// Package static embeds the style sheet, the logo, the built scripts, the installable app's files and the extension.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"sync"
)

// dist holds only a placeholder until `make` has bundled the scripts.
//
//go:embed css img dist app
var embedded embed.FS

// File is one file to serve. Each of its two forms takes memory only once it is asked for.
type File struct {
	Type    string
	Version string // changes with the content, so that browsers may keep it for ever
	Content func() []byte
	Gzipped func() []byte
}

// visitorSheets are also joined into visitor.css, for the pages that must be light.
var visitorSheets = []string{
	"1-base.css", "2-layout.css", "3-controls.css", "3-messages.css",
	"6-brand.css", "6-chain.css", "6-link-page.css", "6-visitor.css",
}

var files = sync.OnceValue(func() map[string]*File {
	types := map[string]string{
		".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".json": "application/json", ".svg": "image/svg+xml",
		".png": "image/png", ".webmanifest": "application/manifest+json",
	}
	partsOf := map[string][]string{}
	names, _ := fs.Glob(embedded, "*/*") // the pattern is valid
	for _, name := range names {
		served := path.Base(name)
		if slices.Contains(visitorSheets, served) {
			partsOf["visitor.css"] = append(partsOf["visitor.css"], name)
		}
		// The style sheets are joined here, in order of name, so that a plain `go build` has them.
		if path.Dir(name) == "css" {
			served = "app.css"
		}
		partsOf[served] = append(partsOf[served], name)
	}
	all := map[string]*File{}
	for name, parts := range partsOf {
		if kind := types[path.Ext(name)]; kind != "" {
			all[name] = newFile(kind, parts)
		}
	}
	return all
})

// newFile joins embedded files into one.
func newFile(kind string, parts []string) *File {
	read := func() (content []byte) {
		for _, name := range parts {
			part, _ := embedded.ReadFile(name) // an embedded file cannot fail
			content = append(content, part...)
		}
		return content
	}
	sum := sha256.Sum256(read())
	return &File{
		Type:    kind,
		Version: hex.EncodeToString(sum[:5]),
		Content: sync.OnceValue(read),
		Gzipped: sync.OnceValue(func() []byte { return pack(read()) }),
	}
}

func pack(content []byte) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid, and a buffer cannot fail
	_, _ = writer.Write(content)
	_ = writer.Close()
	return packed.Bytes()
}

// Find returns nil when there is no such file.
func Find(name string) *File { return files()[name] }

// URL is where pages load a file from, or "" when this binary lacks it.
func URL(name string) string {
	if file := Find(name); file != nil {
		return "/static/" + name + "?v=" + file.Version
	}
	return ""
}

// HasScripts reports whether the binary was built with its scripts.
func HasScripts() bool { return Find("app.js") != nil }
