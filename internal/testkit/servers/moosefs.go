package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// MooseFS is the cluster of deploy/moosefs, in a network and mount namespace of its own.
type MooseFS struct {
	// Dir has a folder for each part, such as master and chunkserver1.
	Dir string
	// Mount is the file system's root, as seen from outside the namespace.
	Mount string

	deploy    string
	namespace *Process
	parts     map[string]*Process
}

// StartMooseFS starts a master, a metalogger, four chunk servers and a mount, with
// the folder shorthop in three racks. deploy is the path of deploy/moosefs.
func StartMooseFS(deploy, dir string) (m *MooseFS, err error) {
	for _, program := range []string{"mfsmaster", "mfsmetalogger", "mfschunkserver", "mfsmount", "unshare", "nsenter", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%s is %w", program, ErrNotInstalled)
		}
	}
	if _, err := os.Stat("/dev/fuse"); err != nil || os.Geteuid() != 0 {
		return nil, fmt.Errorf("MooseFS needs root and /dev/fuse, and so counts as %w", ErrNotInstalled)
	}
	m = &MooseFS{Dir: dir, parts: map[string]*Process{}}
	if m.deploy, err = filepath.Abs(deploy); err != nil {
		return nil, err
	}
	const holder = `"$0/lab.sh" "$1" network && echo ready && exec sleep 3600`
	if m.namespace, err = Start(filepath.Join(dir, "namespace.log"), "unshare", "--net", "--mount", "sh", "-c", holder, m.deploy, dir); err != nil {
		return nil, err
	}
	m.Mount = fmt.Sprintf("/proc/%d/root%s/mount", m.namespace.PID(), dir)
	if err = m.startAll(); err != nil {
		m.Stop()
	}
	return m, err
}

func (m *MooseFS) startAll() error {
	if err := awaitOutput(m.namespace, "ready", 1); err != nil {
		return err
	}
	if err := m.Start("master"); err != nil {
		return err
	}
	if err := awaitOutput(m.parts["master"], "daemon initialized properly", 1); err != nil {
		return err
	}
	for _, part := range []string{"metalogger", "chunkserver 1", "chunkserver 2", "chunkserver 3", "chunkserver 4", "mount"} {
		if err := m.Start(part); err != nil {
			return err
		}
	}
	if err := awaitOutput(m.parts["master"], "chunkserver register end", 4); err != nil {
		return err
	}
	mount := filepath.Join(m.Dir, "mount")
	if err := m.parts["mount"].Await(func() error { _, err := m.Run("mfsgetsclass", mount); return err }); err != nil {
		return err
	}
	_, err := m.Run(filepath.Join(m.deploy, "prepare.sh"), mount)
	return err
}

func awaitOutput(p *Process, text string, times int) error {
	return p.Await(func() error {
		if strings.Count(p.Output(), text) < times {
			return errors.New("it has not said " + text)
		}
		return nil
	})
}

func (m *MooseFS) inside(command ...string) []string {
	return append([]string{"nsenter", "--target", strconv.Itoa(m.namespace.PID()), "--net", "--mount"}, command...)
}

// Start starts a part of lab.sh, such as "master" or "chunkserver 2", on the data that it had.
func (m *MooseFS) Start(part string) error {
	command := append([]string{filepath.Join(m.deploy, "lab.sh"), m.Dir}, strings.Fields(part)...)
	process, err := Start(filepath.Join(m.Dir, part+".log"), m.inside(command...)...)
	if err == nil {
		m.parts[part] = process
	}
	return err
}

// Part is the process that Start last made of a part.
func (m *MooseFS) Part(part string) *Process { return m.parts[part] }

// Run runs one of MooseFS's tools in the namespace, where the mount is Dir/mount.
func (m *MooseFS) Run(command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command = m.inside(command...)
	output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return string(output), err
}

// Stop kills every part. The mount goes with the namespace.
func (m *MooseFS) Stop() {
	for _, process := range m.parts {
		process.Kill()
	}
	m.namespace.Kill()
}
