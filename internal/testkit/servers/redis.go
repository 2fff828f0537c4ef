package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// RedisPassword is that of every Redis node.
const RedisPassword = "redis-test-password"

// RedisNode is one redis-server, or a sentinel.
type RedisNode struct {
	*Process
	Address string

	dir     string
	options []string
}

// Redis is one node, a pair under a sentinel, or a cluster.
type Redis struct {
	// URL is its --redis-url, with a timeout that a busy machine does not run into.
	URL   string
	Nodes []*RedisNode // those that hold data

	sentinel *RedisNode
	dir      string
}

// StartRedis starts the kind "single", "sentinel" or "cluster". Each master of the last two has a replica.
func StartRedis(kind string) (*Redis, error) {
	for _, program := range []string{"redis-server", "redis-cli"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%s is %w", program, ErrNotInstalled)
		}
	}
	dir, err := os.MkdirTemp("", "shorthop-redis-")
	if err != nil {
		return nil, err
	}
	r := &Redis{dir: dir}
	start := map[string]func() error{"single": r.startSingle, "sentinel": r.startSentinel, "cluster": r.startCluster}[kind]
	if err := start(); err != nil {
		return nil, errors.Join(err, r.Remove())
	}
	return r, nil
}

func (r *Redis) startSingle() error {
	if err := r.addNode(); err != nil {
		return err
	}
	r.URL = "redis://:" + RedisPassword + "@" + r.Nodes[0].Address + "?timeout=2s"
	return nil
}

func (r *Redis) startSentinel() (err error) {
	if err := r.addNode(); err != nil {
		return err
	}
	master := strings.Replace(r.Nodes[0].Address, ":", " ", 1)
	if err := r.addNode("replicaof " + master); err != nil {
		return err
	}
	if err := r.Nodes[1].await("master_link_status:up", "info", "replication"); err != nil {
		return err
	}
	r.sentinel, err = r.start([]string{"--sentinel"}, "sentinel monitor main "+master+" 1", "sentinel auth-pass main "+RedisPassword,
		"sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 5000")
	if err != nil {
		return err
	}
	r.URL = "redis+sentinel://:" + RedisPassword + "@" + r.sentinel.Address + "?master_name=main&timeout=2s&password=" + RedisPassword
	return r.sentinel.await("master-link-status\nok", "sentinel", "replicas", "main")
}

func (r *Redis) startCluster() error {
	var addresses []string
	for i := range 6 {
		bus, err := FreeAddress()
		if err != nil {
			return err
		}
		_, busPort, _ := net.SplitHostPort(bus)
		if err := r.addNode("cluster-enabled yes", "cluster-port "+busPort, "cluster-node-timeout 2000", "cluster-replica-validity-factor 0"); err != nil {
			return err
		}
		addresses = append(addresses, r.Nodes[i].Address)
		// redis-cli takes the bus to be at the port plus 10,000, so the nodes are introduced by hand.
		_, port, _ := net.SplitHostPort(addresses[i])
		if _, err := r.Nodes[0].Do("cluster", "meet", "127.0.0.1", port, busPort); err != nil {
			return err
		}
	}
	r.URL = "redis+cluster://:" + RedisPassword + "@" + addresses[0] + "?timeout=2s&addr=" + addresses[1] + "&addr=" + addresses[2]
	for i, slots := range [][2]string{{"0", "5460"}, {"5461", "10922"}, {"10923", "16383"}} {
		master, replica := r.Nodes[i], r.Nodes[i+3]
		id, err := master.Do("cluster", "myid")
		err = errors.Join(err, master.await("OK", "cluster", "addslotsrange", slots[0], slots[1]))
		if err = errors.Join(err, replica.await("OK", "cluster", "replicate", id)); err != nil {
			return err
		}
	}
	for _, node := range r.Nodes {
		err := node.Await(func() error {
			info, err := node.Do("cluster", "info")
			known, _ := node.Do("cluster", "nodes")
			if replication, _ := node.Do("info", "replication"); !strings.Contains(info, "cluster_state:ok") || strings.Count(known, "slave") != 3 || strings.Contains(replication, "master_link_status:down") {
				return errors.Join(err, errors.New("the cluster is forming:\n"+known))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Redis) addNode(settings ...string) error {
	node, err := r.start(nil, append(settings, `save ""`, "masterauth "+RedisPassword, "maxmemory 256mb", "maxmemory-policy allkeys-lru", "repl-diskless-sync-delay 0")...)
	if node != nil {
		r.Nodes = append(r.Nodes, node)
	}
	return err
}

func (r *Redis) start(options []string, settings ...string) (*RedisNode, error) {
	dir, err := os.MkdirTemp(r.dir, "")
	if err != nil {
		return nil, err
	}
	node := &RedisNode{dir: dir, options: options}
	if node.Address, err = FreeAddress(); err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(node.Address)
	settings = append(settings, "bind 127.0.0.1", "port "+port, "dir "+dir, "requirepass "+RedisPassword, "")
	if err := os.WriteFile(filepath.Join(dir, "conf"), []byte(strings.Join(settings, "\n")), 0o600); err != nil {
		return nil, err
	}
	return node, node.Restart()
}

// Restart starts the node on the port that it had, and on what SAVE last wrote.
func (n *RedisNode) Restart() (err error) {
	if n.Process, err = Start(filepath.Join(n.dir, "log"), append([]string{"redis-server", filepath.Join(n.dir, "conf")}, n.options...)...); err != nil {
		return err
	}
	return n.await("PONG", "ping")
}

// Do runs one command, and returns its reply.
func (n *RedisNode) Do(command ...string) (string, error) {
	host, port, _ := net.SplitHostPort(n.Address)
	cli := exec.CommandContext(context.Background(), "redis-cli", slices.Concat([]string{"-e", "-h", host, "-p", port}, command)...)
	cli.Env = []string{"REDISCLI_AUTH=" + RedisPassword}
	reply, err := cli.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%v: %w: %s", command, err, reply)
	}
	return strings.TrimSpace(string(reply)), err
}

func (n *RedisNode) await(text string, command ...string) error {
	return n.Await(func() error {
		reply, err := n.Do(command...)
		if err == nil && !strings.Contains(reply, text) {
			err = fmt.Errorf("%v answers %s", command, reply)
		}
		return err
	})
}

// Masters returns the running nodes that take writes.
func (r *Redis) Masters() (masters []*RedisNode) {
	for _, node := range r.Nodes {
		if role, _ := node.Do("role"); strings.HasPrefix(role, "master") {
			masters = append(masters, node)
		}
	}
	return masters
}

// Remove kills every node and deletes its data.
func (r *Redis) Remove() error {
	for _, node := range append(r.Nodes, r.sentinel) {
		if node != nil && node.Process != nil {
			node.Kill()
		}
	}
	return os.RemoveAll(r.dir)
}
