package spool

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"shorthop/internal/testkit/seeded"
)

func open(t *testing.T, dir string, maxBytes int64) *Spool {
	t.Helper()
	s, err := Open(dir, maxBytes, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// drain reads as the ingester does, in small batches.
func drain(t *testing.T, s *Spool, positions map[int64]int64) (records []string) {
	t.Helper()
	for head, waiting := s.Head(); waiting; head, waiting = s.Head() {
		if head.Drained {
			if err := s.Remove(head.ID); err != nil {
				t.Fatal(err)
			}
			continue
		}
		batch, err := s.Read(head.ID, positions[head.ID], 70)
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range batch.Records {
			records = append(records, string(record.Data))
		}
		positions[head.ID] = batch.End
		s.Acknowledge(batch)
	}
	return records
}

func TestEveryRecordIsReadOnceAcrossSegmentsAndRestarts(t *testing.T) {
	dir, positions := t.TempDir(), map[int64]int64{}
	s := open(t, dir, 1<<20)
	var want, got []string
	var writers sync.WaitGroup
	for writer := range 4 {
		records := make([]string, 1000)
		for i := range records {
			records[i] = fmt.Sprintf("%d-%0100d", writer, i)
		}
		want = append(want, records...)
		writers.Go(func() {
			for _, record := range records {
				if !s.Append([]byte(record)) {
					t.Error("a record was dropped")
				}
			}
		})
	}
	got = drain(t, s, positions)
	writers.Wait()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s = open(t, dir, 1<<20)
	got = append(got, drain(t, s, positions)...)
	slices.Sort(got)
	if stats := s.Stats(); !slices.Equal(got, want) || stats.Damaged+stats.Dropped != 0 || stats.BacklogBytes != 0 {
		t.Errorf("read %d of %d records; %+v", len(got), len(want), stats)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("a drained spool keeps %v", left)
	}
}

func TestAFullSpoolDropsCountsAndRecovers(t *testing.T) {
	s := open(t, t.TempDir(), 64<<10)
	defer s.Close()
	kept := 0
	for range 200 {
		if s.Append(make([]byte, 1000)) {
			kept++
		}
	}
	if stats := s.Stats(); !stats.Full || int(stats.Dropped) != 200-kept || kept < 32 || stats.BacklogBytes > 64<<10 {
		t.Fatalf("kept %d; %+v", kept, stats)
	}
	if err := s.Seal(); err != nil {
		t.Fatal(err)
	}
	if read := len(drain(t, s, map[int64]int64{})); read != kept {
		t.Errorf("read %d of the %d records that were kept", read, kept)
	}
	s.prepareSpare()
	if !s.Append([]byte("again")) || s.Stats().Full {
		t.Error("the spool did not recover")
	}
}

func TestASlowKeeperCostsNeitherTheLimitNorTheOrder(t *testing.T) {
	s := open(t, t.TempDir(), 64<<10)
	defer s.Close()
	began := make(chan struct{})
	s.mu.Lock()
	s.create = func(dir string, sequence int64, size int) (*segment, error) {
		if sequence == 1 {
			close(began)
			time.Sleep(100 * time.Millisecond)
		}
		return createSegment(dir, sequence, size)
	}
	s.mu.Unlock()
	record := make([]byte, 1000)
	s.Append(record) // takes the spare, so the keeper starts on the next
	<-began
	for range 199 {
		s.Append(record)
	}
	time.Sleep(150 * time.Millisecond)
	s.Append(record)

	// Four segments hold 16 of these each.
	if stats := s.Stats(); stats.Appended != 64 || !stats.Full {
		t.Errorf("%+v", stats)
	}
	if !slices.IsSortedFunc(s.segments, func(a, b *segment) int { return strings.Compare(a.path, b.path) }) {
		t.Error("a restart would read the segments in another order than they were written in")
	}
}

func TestCrashesLeaveNoUnusedRoomBehind(t *testing.T) {
	dir := t.TempDir()
	var want []string
	for i := range 10 {
		// Copying the folder of an open spool gives what a kill would leave.
		s := open(t, dir, 1<<20)
		want = append(want, fmt.Sprint(i, "ends in zeros\x00\x00"))
		s.Append([]byte(want[i]))
		crashed := t.TempDir()
		if err := errors.Join(os.CopyFS(crashed, os.DirFS(dir)), s.Close()); err != nil {
			t.Fatal(err)
		}
		dir = crashed
	}
	s := open(t, dir, 1<<20)
	defer s.Close()
	if got := drain(t, s, map[int64]int64{}); !slices.Equal(got, want) || s.Stats().Damaged > 0 {
		t.Errorf("read %q; %+v", got, s.Stats())
	}
}

func TestAFileCutUnderTheWriterCostsADropAndNoCrash(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 1<<20)
	defer s.Close()
	s.Append([]byte("first"))
	files, _ := filepath.Glob(filepath.Join(dir, "*.spool"))
	if err := os.Truncate(files[0], 0); err != nil {
		t.Fatal(err)
	}
	if s.Append([]byte("second")) || s.Stats().Dropped != 1 {
		t.Errorf("the write was not counted as dropped: %+v", s.Stats())
	}
	if !s.Append([]byte("third")) {
		t.Error("the spool did not move on to a sound segment")
	}
	if err := s.Seal(); err != nil {
		t.Fatal(err)
	}
	if got := drain(t, s, map[int64]int64{}); !slices.Equal(got, []string{"third"}) || s.Stats().Damaged != 1 {
		t.Errorf("read %q; %+v", got, s.Stats())
	}
}

// badSector cannot read its second page.
type badSector struct{ *bytes.Reader }

func (b badSector) ReadAt(into []byte, at int64) (int, error) {
	if at >= 8192 || at+int64(len(into)) <= 4096 {
		return b.Reader.ReadAt(into, at)
	}
	n, _ := b.Reader.ReadAt(into[:max(0, 4096-at)], at)
	return n, syscall.EIO
}

func TestABadSectorCostsOnlyItsRecords(t *testing.T) {
	whole, _ := frames(0, slices.Repeat([][]byte{make([]byte, 1024-headerSize)}, 12))
	data, err := salvage(badSector{bytes.NewReader(whole)}, 1024, make([]byte, 11*1024))
	if records, _, damaged := scan(data, 1024, 100); err != nil || len(records) != 7 || damaged != 1 {
		t.Errorf("read %d records, with %d damaged places: %v", len(records), damaged, err)
	}
}

func frames(base int64, records [][]byte) (data []byte, starts []int) {
	for _, record := range records {
		start := len(data)
		data, starts = append(data, make([]byte, headerSize+len(record))...), append(starts, start)
		putFrame(data[start:], base+int64(start), record)
	}
	return data, append(starts, len(data))
}

func TestDamageCostsOnlyTheRecordsThatItTouches(t *testing.T) {
	seeded.Check(t, 2000, func(t *rapid.T) {
		records := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 1, 60), 1, 12).Draw(t, "records")
		// A visitor's header can hold a whole frame.
		forged, _ := frames(77, [][]byte{[]byte("forged")})
		records[0] = append(records[0], forged...)
		whole, starts := frames(77, records)
		broken := slices.Clone(whole)
		from := rapid.IntRange(0, len(whole)-1).Draw(t, "from")
		switch noise := rapid.SliceOfN(rapid.Byte(), 1, 40).Draw(t, "noise"); rapid.IntRange(0, 2).Draw(t, "kind") {
		case 0:
			copy(broken[from:], noise)
		case 1:
			clear(broken[from:min(len(broken), from+len(noise))])
		default:
			broken = broken[:from]
		}
		var want, got [][]byte
		for i, record := range records {
			if starts[i+1] <= len(broken) && bytes.Equal(broken[starts[i]:starts[i+1]], whole[starts[i]:starts[i+1]]) {
				want = append(want, record)
			}
		}
		found, _, damaged := scan(broken, 77, 100)
		for _, record := range found {
			got = append(got, record.Data)
		}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("read %q, want %q", got, want)
		}
		// A loss at the very end that left only zeros looks like unused room.
		lostInside := len(want) > 0 && len(want) < len(records) && found[len(found)-1].ID == 77+int64(starts[len(records)-1])
		if (lostInside && damaged == 0) || (len(want) == len(records) && damaged > 0) {
			t.Fatalf("reported %d damaged places with %d of %d records whole", damaged, len(want), len(records))
		}
	})
}

// FuzzScan puts any bytes between two records. Both must survive.
func FuzzScan(f *testing.F) {
	valid, _ := frames(0, [][]byte{[]byte("one"), []byte("two")})
	for _, seed := range [][]byte{nil, {0, 0, 0}, {marker, version, 0xff, 0xff}, valid, valid[:13]} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, junk []byte) {
		first, _ := frames(1<<40, [][]byte{[]byte("first")})
		last, _ := frames(1<<40+int64(len(first)+len(junk)), [][]byte{[]byte("last")})
		data := slices.Concat(first, junk, last)
		records, used, _ := scan(data, 1<<40, len(data))
		if used != len(data) || len(records) < 2 || string(records[0].Data) != "first" || string(records[len(records)-1].Data) != "last" {
			t.Fatalf("used %d of %d bytes, and read %v", used, len(data), records)
		}
	})
}
