//go:build unix

package contracttest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"shorthop/internal/adapters/filestore"
	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

func TestOnlyTheDefaultStoreIsEverMadeAndOnlyByAWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store, err := filestore.New(filestore.Default(dir))
	testkit.Must(t, err)
	s := subject{Store: store, t: t}
	s.holds("", "", "")
	testkit.Must(t, s.Sweep(t.Context(), "", 0))
	unmounted := open(t, "file://"+dir+"/mount/shorthop")
	_, err = unmounted.Put(t.Context(), "a/file", writing(nil))
	fails(t, "a write to a folder that is not there", err, filestore.ErrAbsent)
	fails(t, "setting it up", unmounted.Init(t.Context()), filestore.ErrAbsent)
	made, _ := os.ReadDir(dir)
	testkit.Equal(t, "folders made", len(made), 0)

	s.put("a/file", nil)
	testkit.Must(t, os.RemoveAll(filepath.Join(dir, "storage")))
	_, err = s.Put(t.Context(), "a/other", writing(nil))
	fails(t, "a write after the store has gone", err, filestore.ErrAbsent)
}

func TestAReadThatHangsEndsInAnError(t *testing.T) {
	t.Parallel()
	s := inFolder(t, t.TempDir())
	s.put("a/file", []byte("x"))
	s.tamper("a/file", nil)
	// Opening a pipe blocks in the kernel, as a dead mount does.
	testkit.Must(t, syscall.Mkfifo(strings.TrimPrefix(s.url, "file://")+"/a/file", 0o600))
	s.Patience = 200 * time.Millisecond
	fails(t, "the read", s.Verify(t.Context(), "a/file"), filestore.ErrStalled)
}

// flipper changes the first byte of each read.
type flipper struct{ io.ReadCloser }

func (f flipper) Read(buffer []byte) (int, error) {
	n, err := f.ReadCloser.Read(buffer)
	if n > 0 {
		buffer[0] ^= 1
	}
	return n, err
}

func TestABucketThatLiesOrFreezesListsNothing(t *testing.T) {
	t.Parallel()
	server, err := servers.StartSeaweedFS(t.TempDir())
	testkit.MustStart(t, err)
	t.Cleanup(server.Kill)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	proxy.ModifyResponse = func(reply *http.Response) error {
		if strings.HasSuffix(reply.Request.URL.Path, ".bin") && reply.StatusCode == http.StatusOK {
			reply.Body = flipper{reply.Body}
		}
		return nil
	}
	liar := httptest.NewServer(proxy)
	defer liar.Close()
	_, err = open(t, strings.Replace(server.URL("p"), "http://"+server.Address, liar.URL, 1)).Put(t.Context(), "a/lied.bin", writing(noise(1000)))
	fails(t, "a write that reads back wrong", err, filestore.ErrDamaged)

	impatient := open(t, server.URL("p"))
	impatient.Patience = 10 * time.Second
	_, err = impatient.Put(t.Context(), "a/frozen.bin", func(w io.Writer) error {
		testkit.Must(t, server.Signal(syscall.SIGSTOP))
		return writing(noise(1000))(w)
	})
	fails(t, "a write to a frozen bucket", err, filestore.ErrStalled)
	testkit.Must(t, server.Signal(syscall.SIGCONT))
	names, err := open(t, server.URL("p")).Names(t.Context(), "")
	testkit.Must(t, err)
	testkit.Equal(t, "files listed", len(names), 0)
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"file:///mnt/a%20b/": "/mnt/a b",
		"/mnt/plain":         "/mnt/plain",
		"s3://bucket":        "s3://bucket",
		"s3://key:hush%2F@bucket/a/b/?region=eu-west-1":       "s3://bucket/a/b",
		"s3://key:hush@bucket/a?endpoint=http://127.0.0.1:83": "s3://bucket/a at 127.0.0.1:83",
	} {
		location, err := filestore.Parse(address)
		testkit.Must(t, err)
		testkit.Equal(t, address, location.String(), want)
	}
	for _, address := range []string{
		"storage", "file://mnt/a", "file://", "file:a", "ftp://a/b", "s3://", "s3://hush@bucket", "s3://key:hush/hush@bucket", "s3://key:1/hush@bucket", "s3://key:hush#@bucket",
		"s3://key:hush@bucket?endpont=a", "s3://key:hush@bucket?endpoint=ftp://a", "s3://key:hush@bucket?endpoint=http://a/path", "s3://key:hush@Not_A_Bucket",
	} {
		if _, err := filestore.Parse(address); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
