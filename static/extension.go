package static

import (
	"archive/zip"
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// The extension's pages use the app's own tokens and controls.
//
//go:embed extension css/1-base.css css/3-controls.css css/3-messages.css
var extensionSource embed.FS

// The browsers that the extension is packed for.
const (
	Chrome  = "chrome"
	Firefox = "firefox"
)

// Extension is one copy of the browser extension.
type Extension struct {
	Browser string
	// Server is the base URL of the one server that this copy has access to. Without it,
	// the copy asks its user for a server, and the browser for permission to reach that.
	Server string
}

// FileName is the name of the ZIP file.
func (e Extension) FileName() string { return "shorthop-" + e.Browser + ".zip" }

// Zip packs the extension with its manifest at the top, as browsers and their stores want it.
func (e Extension) Zip() ([]byte, error) {
	contents, err := e.contents()
	if err != nil {
		return nil, fmt.Errorf("pack the extension for %s: %w", e.Browser, err)
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	fixedTime := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // so that one commit always gives the same file
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: fixedTime})
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(contents[name]); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return packed.Bytes(), err
}

func (e Extension) contents() (map[string][]byte, error) {
	manifest, err := e.manifest()
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{"manifest.json": manifest}
	sources, _ := fs.Glob(extensionSource, "*/*") // neither the pattern nor an embedded file can fail
	for _, source := range sources {
		name := path.Base(source)
		if !strings.HasPrefix(name, "manifest.") {
			contents[name], _ = extensionSource.ReadFile(source)
		}
	}
	return contents, nil
}

// manifest joins the common manifest, the browser's own, and the server's address.
func (e Extension) manifest() ([]byte, error) {
	manifest := map[string]any{}
	for _, name := range []string{"manifest.json", "manifest." + e.Browser + ".json"} {
		content, err := extensionSource.ReadFile("extension/" + name)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(content, &manifest); err != nil {
			return nil, err
		}
	}
	if e.Server != "" {
		pattern, err := e.hostPattern()
		if err != nil {
			return nil, err
		}
		delete(manifest, "optional_host_permissions")
		manifest["host_permissions"] = []string{pattern}
		manifest["homepage_url"] = e.Server
	}
	return json.MarshalIndent(manifest, "", "  ")
}

// hostPattern matches the server's addresses. requestAccess in extension/connection.js asks for the same one.
func (e Extension) hostPattern() (string, error) {
	server, err := url.Parse(e.Server)
	if err != nil {
		return "", err
	}
	host := server.Host
	if e.Browser == Firefox {
		host = strings.TrimSuffix(host, ":"+server.Port()) // its patterns cannot have a port
	}
	return server.Scheme + "://" + host + "/*", nil
}
