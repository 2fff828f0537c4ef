//go:build unix

package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

// drill is one installation whose file store is the cluster of deploy/moosefs.
type drill struct {
	*instance
	cluster *servers.MooseFS
	store   string
}

func TestTheMooseFSDrill(t *testing.T) {
	t.Parallel()
	cluster, err := servers.StartMooseFS("../deploy/moosefs", t.TempDir())
	testkit.MustStart(t, err)
	t.Cleanup(cluster.Stop)
	store := cluster.Mount + "/shorthop"
	d := drill{instance: prepare(t, "", "--storage-url", "file://"+store, "--archive-after-days", "30"), cluster: cluster, store: store}
	d.succeed("demo", "--links", "5", "--clicks", "5000")
	for _, step := range []func(){d.loseAChunkServerWhileArchiving, d.flipBytes, d.killTheMaster, d.loseTheMastersDisk, d.restoreFromASnapshot} {
		if step(); t.Failed() {
			return
		}
	}
}

// inside is a path of the mount, as MooseFS's tools see it.
func (d drill) inside(path string) string {
	return d.cluster.Dir + "/mount" + strings.TrimPrefix(path, d.cluster.Mount)
}

func (d drill) tool(command ...string) string {
	d.t.Helper()
	output, err := d.cluster.Run(command...)
	testkit.Must(d.t, err)
	return output
}

var validCopy = regexp.MustCompile(`192\.0\.2\.1(\d):\d+ \(status:VALID\)`)

// copies returns, for each chunk of the files, the numbers of the servers that have it, such as "134".
func (d drill) copies(files ...string) (chunks []string) {
	command := []string{"mfsfileinfo"}
	for _, file := range files {
		command = append(command, d.inside(file))
	}
	for _, chunk := range strings.Split(d.tool(command...), "\tchunk ")[1:] {
		var holders strings.Builder
		for _, match := range validCopy.FindAllStringSubmatch(chunk, -1) {
			holders.WriteString(match[1])
		}
		chunks = append(chunks, holders.String())
	}
	return chunks
}

func (d drill) allFiles() (files []string) {
	testkit.Must(d.t, filepath.WalkDir(d.store, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

// awaitCopies waits until each chunk is on just the servers that pattern matches.
// The master visits a chunk once a minute at worst.
func (d drill) awaitCopies(pattern string) {
	d.t.Helper()
	placed, files := regexp.MustCompile("^("+pattern+" )+$"), d.allFiles()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(time.Second) {
		found := strings.Join(d.copies(files...), " ") + " "
		if placed.MatchString(found) {
			return
		}
		if time.Now().After(deadline) {
			d.t.Fatalf("the copies are on the servers %s, not %s", found, pattern)
		}
	}
}

func (d drill) loseAChunkServerWhileArchiving() {
	t := d.t
	d.succeed("backup")
	d.awaitCopies("[12]34") // a copy in each rack
	before := d.tables()["access_log"]
	segments := func() int { return len(matches(d.store + "/clicks/*/*/*/*.parquet")) }
	archiving, _ := d.inBackground("jobs", "run", "archive")
	testkit.Eventually(t, "the archive has begun", func() bool { return segments() >= 2 })
	d.cluster.Part("chunkserver 3").Kill() // alone in its rack, so it has a copy of everything
	atTheKill := segments()
	testkit.Must(t, archiving.Await(func() error {
		if !strings.Contains(archiving.Output(), "Clicks archived") {
			return errors.New("the archive job has not ended")
		}
		return nil
	}))
	testkit.Must(t, archiving.Wait())
	testkit.Equal(t, "segments were written after the kill", segments() > atTheKill, true)
	testkit.Equal(t, "clicks have left the database", d.tables()["access_log"] != before, true)
	d.awaitCopies("124")
	d.succeed("archive", "verify")
	d.checkArchiveSize()
	d.succeed("archive", "restore")
	testkit.Equal(t, "the clicks, back from the archive", d.tables()["access_log"], before)
}

func (d drill) checkArchiveSize() {
	files, size := matches(d.store+"/clicks/*/*/*/*.parquet"), 0
	for _, file := range files {
		info, err := os.Stat(file)
		testkit.Must(d.t, err)
		size += int(info.Size())
	}
	testkit.Must(d.t, d.Serve())
	testkit.Equal(d.t, "the archive's files, in the metrics", d.metric("archive_files"), len(files))
	testkit.Equal(d.t, "their size", d.metric("archive_bytes"), size)
	testkit.Must(d.t, d.Stop())
}

// backUp returns a new backup's name, its data file, and the rows that it must hold.
func (d drill) backUp() (name, data string, rows map[string]string) {
	name = d.succeed("backup")
	return name, matches(d.store + "/backups/*/*/*/" + name + "/data*")[0], d.tables()
}

func (d drill) flip(path string, offset int64) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	testkit.Must(d.t, err)
	one := make([]byte, 1)
	_, err = file.ReadAt(one, offset)
	testkit.Must(d.t, err)
	one[0] ^= 1
	_, err = file.WriteAt(one, offset)
	testkit.Must(d.t, errors.Join(err, file.Sync(), file.Close()))
}

func (d drill) flipBytes() {
	t := d.t
	// On the disks of two of the three servers, where MooseFS's checksums must catch it.
	name, data, rows := d.backUp()
	chunk := regexp.MustCompile(`[0-9A-F]{16}_[0-9A-F]{8}`).FindString(d.tool("mfsfileinfo", d.inside(data)))
	onDisk := matches(d.cluster.Dir + "/chunkserver[12]/disk/*/chunk_" + chunk + ".mfs")
	testkit.Equal(t, "copies in rack A", len(onDisk), 2)
	for _, path := range onDisk {
		d.flip(path, 20_000) // past the chunk's header
	}
	d.cluster.Part("chunkserver 4").Kill() // so that only the damaged copies can be read
	noticed := func() bool {
		return strings.Contains(d.cluster.Part("chunkserver 1").Output()+d.cluster.Part("chunkserver 2").Output(), "crc error")
	}
	// For a moment, caches still have the good bytes. After that a restore waits for a good copy.
	for tries, waited := 0, false; !waited; tries++ {
		if tries == 20 {
			t.Fatal("no chunk server has seen the damage")
		}
		time.Sleep(2 * time.Second)
		target := prepare(t, "", "--storage-url", d.store)
		restoring, _ := target.inBackground("restore", name)
		testkit.Eventually(t, "the restore ends, or meets the damage", func() bool { return noticed() || strings.Contains(restoring.Output(), "Restored") })
		if waited = noticed(); waited {
			testkit.Must(t, errors.Join(d.cluster.Start("chunkserver 4"), d.cluster.Start("chunkserver 3")))
		}
		testkit.Must(t, restoring.Wait())
		testkit.SameTables(t, "restored", target.tables(), rows)
	}

	// Through the mount, where all copies agree on the wrong byte and only the manifest knows.
	name, data, _ = d.backUp()
	d.flip(data, 20_000)
	target := prepare(t, "", "--storage-url", d.store)
	target.failSaying("it is damaged", "restore", name)
	testkit.Equal(t, "tables restored", len(target.tables()), 0)
	d.failSaying(strings.TrimPrefix(data, d.store+"/")+": it is damaged", "archive", "verify")
	d.succeed("backup", "remove", name)
}

// masterReturns starts the master, and checks that the backup from just before its death is there.
func (d drill) masterReturns(name string, rows map[string]string) {
	registered := func() int { return strings.Count(d.cluster.Part("master").Output(), "chunkserver register end") }
	before := registered()
	testkit.Must(d.t, d.cluster.Start("master"))
	testkit.Eventually(d.t, "the chunk servers are back", func() bool { return registered() >= before+4 })
	testkit.SameTables(d.t, "after the master's return", restoredFrom(d.t, "", d.store, name).tables(), rows)
	d.succeed("archive", "verify")
}

func (d drill) killTheMaster() {
	name, _, rows := d.backUp()
	d.cluster.Part("master").Kill()
	d.masterReturns(name, rows)
}

func (d drill) loseTheMastersDisk() {
	t := d.t
	name, _, rows := d.backUp()
	master, metalogger := d.cluster.Dir+"/master", d.cluster.Dir+"/metalogger"
	// The metalogger follows a moment behind. A folder made after the backup shows when it has caught up.
	testkit.Must(t, os.Mkdir(d.cluster.Mount+"/caught-up", 0o700))
	testkit.Eventually(t, "the metalogger has caught up", func() bool {
		log, _ := os.ReadFile(metalogger + "/changelog_ml.0.mfs")
		return strings.Contains(string(log), "caught-up")
	})
	d.cluster.Part("master").Kill()
	testkit.Must(t, errors.Join(os.RemoveAll(master), os.CopyFS(master, os.DirFS(metalogger))))
	d.masterReturns(name, rows)
}

func (d drill) restoreFromASnapshot() {
	name, data, rows := d.backUp()
	snapshot := d.cluster.Mount + "/snapshot"
	d.tool("mfsmakesnapshot", d.inside(d.store), d.inside(snapshot))
	d.succeed("backup", "remove", name)
	testkit.Equal(d.t, fmt.Sprint("files left of ", name), len(matches(data)), 0)
	prepare(d.t, "", "--storage-url", d.store).failSaying("there is no backup", "restore", name)
	testkit.SameTables(d.t, "from the snapshot", restoredFrom(d.t, "", snapshot, name).tables(), rows)
}
