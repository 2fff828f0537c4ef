// These tests hold every kind of store to the same contract.
package contracttest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"shorthop/internal/adapters/filestore"
	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

// subject is a new store, with a way to change its files behind its back.
type subject struct {
	*filestore.Store
	t      *testing.T
	url    string
	tamper func(name string, content []byte) // nil content deletes
}

func open(t *testing.T, url string) *filestore.Store {
	t.Helper()
	location, err := filestore.Parse(url)
	testkit.Must(t, err)
	store, err := filestore.New(location)
	testkit.Must(t, err)
	return store
}

func inFolder(t *testing.T, parent string) subject {
	dir, err := os.MkdirTemp(parent, "store")
	testkit.Must(t, err)
	return subject{Store: open(t, "file://"+dir), t: t, url: "file://" + dir, tamper: func(name string, content []byte) {
		if path := filepath.Join(dir, name); content == nil {
			testkit.Must(t, os.Remove(path))
		} else {
			testkit.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
		}
	}}
}

func TestContractOnADirectory(t *testing.T) {
	t.Parallel()
	contract(t, func(t *testing.T) subject { return inFolder(t, t.TempDir()) })
}

func TestContractOnMooseFS(t *testing.T) {
	t.Parallel()
	cluster, err := servers.StartMooseFS("../../../../deploy/moosefs", t.TempDir())
	testkit.MustStart(t, err)
	t.Cleanup(cluster.Stop)
	contract(t, func(t *testing.T) subject { return inFolder(t, cluster.Mount+"/shorthop") })
}

func TestContractOnSeaweedFS(t *testing.T) {
	t.Parallel()
	server, err := servers.StartSeaweedFS(t.TempDir())
	testkit.MustStart(t, err)
	t.Cleanup(server.Kill)
	contract(t, func(t *testing.T) subject {
		prefix := fmt.Sprint("stores/", rand.Uint64())
		return subject{Store: open(t, server.URL(prefix)), t: t, url: server.URL(prefix), tamper: func(name string, content []byte) {
			if content == nil {
				testkit.Must(t, server.Client.RemoveObject(t.Context(), "shorthop", prefix+"/"+name, minio.RemoveObjectOptions{}))
				return
			}
			_, err := server.Client.PutObject(t.Context(), "shorthop", prefix+"/"+name, bytes.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
			testkit.Must(t, err)
		}}
	})

	fails(t, "a bucket that is not there", open(t, strings.Replace(server.URL("a"), "@shorthop", "@other", 1)).Check(t.Context()), filestore.ErrAbsent)
	err = open(t, strings.Replace(server.URL("a"), servers.S3Secret, "wrong-secret", 1)).Check(t.Context())
	if err == nil || !strings.Contains(err.Error(), "SignatureDoesNotMatch") || strings.Contains(err.Error(), "wrong-secret") {
		t.Errorf("with a wrong secret: %v", err)
	}
	server.Kill()
	if err := open(t, server.URL("a")).Check(t.Context()); err == nil || !strings.Contains(err.Error(), "refused") || strings.Contains(err.Error(), servers.S3Secret) {
		t.Errorf("with the server dead: %v", err)
	}
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(content)
	return content
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

func (s subject) put(name string, content []byte) filestore.File {
	s.t.Helper()
	file, err := s.Put(s.t.Context(), name, writing(content))
	testkit.Must(s.t, err)
	return file
}

// holds checks the listed files, and then those that are there without an entry.
func (s subject) holds(prefix, listed, unlisted string) {
	s.t.Helper()
	files, err := s.List(s.t.Context(), prefix)
	testkit.Must(s.t, err)
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	testkit.Equal(s.t, "listed under "+prefix, strings.Join(names, " "), listed)
	names, err = s.Unlisted(s.t.Context(), prefix)
	testkit.Must(s.t, err)
	testkit.Equal(s.t, "unlisted under "+prefix, strings.Join(names, " "), unlisted)
}

func fails(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func contract(t *testing.T, fresh func(*testing.T) subject) {
	for name, check := range map[string]func(*testing.T, subject){
		"files of any size come back": filesComeBack, "a name is used once": namesAreUsedOnce, "listing by prefix": listing,
		"a failed write leaves nothing": failedWrites, "damage is never read as good": damageIsSeen, "only cut writes are swept": sweeping,
		"writers at once": writersAtOnce, "a store that has gone is not filled": goneStore,
	} {
		t.Run(name, func(t *testing.T) { check(t, fresh(t)) })
	}
}

func filesComeBack(t *testing.T, s subject) {
	for _, size := range []int{0, 1, 1 << 20, 16<<20 + 1} { // the last takes two parts in a bucket
		name, content := fmt.Sprintf("clicks/2030/01/31/size=%d.bin", size), noise(size)
		file := s.put(name, content)
		testkit.Equal(t, "size", file.Size, int64(size))
		testkit.Equal(t, "checksum", file.SHA256, fmt.Sprintf("%x", sha256.Sum256(content)))
		other := open(t, s.url)
		listed, err := other.Stat(t.Context(), name)
		testkit.Must(t, err)
		testkit.Equal(t, "the entry, to another process", listed, file)
		source, err := other.Open(t.Context(), name)
		testkit.Must(t, err)
		read, err := io.ReadAll(source)
		testkit.Must(t, errors.Join(err, source.Close()))
		testkit.Equal(t, "it reads back the same", bytes.Equal(read, content), true)
	}
}

func namesAreUsedOnce(t *testing.T, s subject) {
	s.put("a/file", []byte("first"))
	_, err := s.Put(t.Context(), "a/file", writing([]byte("second")))
	fails(t, "a second write", err, filestore.ErrExists)
	source, err := s.Open(t.Context(), "a/file")
	testkit.Must(t, err)
	content, err := io.ReadAll(source)
	testkit.Must(t, errors.Join(err, source.Close()))
	testkit.Equal(t, "content", string(content), "first")
	for _, name := range []string{"", ".", "../up", "/a", "a//b", "a/", "a/.hidden", `a\b`, "a b", "manifest/a", "pending/a", "manifest", "shorthop-store.json"} {
		if _, err := s.Put(t.Context(), name, writing(nil)); err == nil || s.Remove(t.Context(), name) == nil {
			t.Errorf("%q was taken as a name", name)
		}
	}
}

func listing(t *testing.T, s subject) {
	s.holds("", "", "")
	for _, name := range []string{"b/2", "a/x/1", "a/x.1", "ab/1"} {
		s.put(name, []byte(name))
	}
	s.holds("", "a/x.1 a/x/1 ab/1 b/2", "")
	s.holds("a/", "a/x.1 a/x/1", "")
	s.holds("a", "a/x.1 a/x/1 ab/1", "")
	s.holds("c/d/", "", "")
	for range 2 {
		testkit.Must(t, s.Remove(t.Context(), "a/x/1"))
	}
	s.holds("a", "a/x.1 ab/1", "")
	fails(t, "a removed file", s.Verify(t.Context(), "a/x/1"), filestore.ErrNotListed)
}

func failedWrites(t *testing.T, s subject) {
	errSource := errors.New("the source broke")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, end := range map[error]func() error{errSource: func() error { return errSource }, context.Canceled: func() error { cancel(); return nil }} { //nolint:unparam // the table gives its type
		within := t.Context()
		if errors.Is(want, context.Canceled) {
			within = ctx
		}
		_, err := s.Put(within, "a/file", func(w io.Writer) error {
			testkit.Must(t, writing(noise(2<<20))(w))
			s.holds("", "", "")
			return end()
		})
		fails(t, "the write", err, want)
		s.holds("", "", "")
	}
}

func damageIsSeen(t *testing.T, s subject) {
	content := noise(100_000)
	flipped := bytes.Clone(content)
	flipped[70_000] ^= 1
	for i, c := range []struct {
		path    string
		content []byte
		want    error
	}{
		{"%s", flipped, filestore.ErrDamaged},
		{"%s", content[:99_999], filestore.ErrDamaged},
		{"%s", append(bytes.Clone(content), 0), filestore.ErrDamaged},
		{"%s", nil, filestore.ErrMissing},
		{"manifest/%s.json", []byte(`{"name":`), filestore.ErrDamaged},
		{"manifest/%s.json", nil, filestore.ErrNotListed},
	} {
		name := fmt.Sprint("a/", i)
		s.put(name, content)
		s.tamper(fmt.Sprintf(c.path, name), c.content)
		err := s.Verify(t.Context(), name)
		fails(t, "verify "+name, err, c.want)
		testkit.Equal(t, "the error names the file", strings.Contains(fmt.Sprint(err), name), true)
	}
	s.holds("a/", "a/0 a/1 a/2 a/3 a/4", "a/5")
}

func sweeping(t *testing.T, s subject) {
	note := fmt.Appendf(nil, `{"since":%q}`, time.Now().Add(-time.Hour).Format(time.RFC3339))
	s.put("a/listed", []byte("x"))
	s.tamper("pending/a/listed.json", note)
	s.tamper("a/cut", []byte("x"))
	s.tamper("pending/a/cut.json", note)
	s.tamper("a/entry-lost", []byte("x"))
	testkit.Must(t, s.Sweep(t.Context(), "a/", 2*time.Hour))
	_, err := s.Put(t.Context(), "a/cut", writing(nil))
	fails(t, "a recent write", err, filestore.ErrExists)
	testkit.Must(t, s.Sweep(t.Context(), "a/", time.Minute))
	s.holds("a/", "a/listed", "a/entry-lost")
	s.put("a/cut", nil)
	testkit.Must(t, s.Verify(t.Context(), "a/listed"))
}

func writersAtOnce(t *testing.T, s subject) {
	var writers sync.WaitGroup
	for i := range 6 {
		store, name := open(t, s.url), fmt.Sprint("a/b/c/", i)
		writers.Go(func() {
			_, err := store.Put(t.Context(), name, writing([]byte(name)))
			if err == nil && i%2 == 0 {
				err = store.Remove(t.Context(), name)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	s.holds("", "a/b/c/1 a/b/c/3 a/b/c/5", "")
}

func goneStore(t *testing.T, s subject) {
	s.Known = func(context.Context) (bool, error) { return true, nil }
	_, err := s.Put(t.Context(), "a/file", writing(nil))
	fails(t, "a write", err, filestore.ErrAbsent)
	_, err = s.List(t.Context(), "")
	fails(t, "a listing", err, filestore.ErrAbsent)
	testkit.Equal(t, "marked", s.IsMarked(t.Context()), false)
	testkit.Must(t, s.Init(t.Context()))
	s.put("a/file", nil)
}
