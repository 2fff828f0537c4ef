package filestore

import (
	"io"
	"testing"
)

func TestRoundTrip(t *testing.T) {
	store, _ := New(Default(t.TempDir()), t.TempDir())
	if _, err := store.Put(t.Context(), "a/b/c.txt", func(w io.Writer) error { _, err := io.WriteString(w, "hello"); return err }); err != nil {
		t.Fatal(err)
	}
	if files, err := store.List(t.Context(), "a/"); err != nil || len(files) != 1 || files[0].Size != 5 {
		t.Fatal(files, err)
	}
	if err := store.Remove(t.Context(), "a/b/c.txt"); err != nil {
		t.Fatal(err)
	}
	if files, err := store.List(t.Context(), ""); err != nil || len(files) != 0 {
		t.Fatal(files, err)
	}
}
