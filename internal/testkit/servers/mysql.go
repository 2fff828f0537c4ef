package servers

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/gofrs/flock"
)

// MySQL is a mysqld with a root user who has no password.
type MySQL struct {
	*Process
	Address string

	dir     string
	options []string
}

// StartMySQL starts a server on an empty data folder.
func StartMySQL(options ...string) (*MySQL, error) {
	dir, err := os.MkdirTemp("", "shorthop-mysql-")
	if err != nil {
		return nil, err
	}
	m := &MySQL{dir: dir, options: options}
	if m.Address, err = FreeAddress(); err == nil {
		err = copyEmptyData(filepath.Join(dir, "data"))
	}
	if err == nil {
		err = m.Restart()
	}
	if err != nil {
		return nil, errors.Join(err, m.Remove())
	}
	return m, nil
}

func mysqld(dataDir string, options ...string) []string {
	command := append([]string{"mysqld", "--no-defaults", "--datadir=" + dataDir}, options...)
	if os.Geteuid() == 0 {
		command = append(command, "--user=root")
	}
	return command
}

// copyEmptyData initialises a data folder once per MySQL version, which takes seconds, and copies it.
func copyEmptyData(to string) error {
	version, err := exec.CommandContext(context.Background(), "mysqld", "--version").Output()
	if err != nil {
		return err
	}
	template := filepath.Join(os.TempDir(), fmt.Sprintf("shorthop-mysql-empty-%d-%.4x", os.Geteuid(), sha256.Sum256(version)))
	lock := flock.New(template + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(filepath.Join(template, "mysql.ibd")); err != nil {
		if err := errors.Join(os.RemoveAll(template), os.RemoveAll(template+".new")); err != nil {
			return err
		}
		command := mysqld(template+".new", "--initialize-insecure")
		if output, err := exec.CommandContext(context.Background(), command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("initialise MySQL: %w\n%s", err, output)
		}
		if err := os.Rename(template+".new", template); err != nil {
			return err
		}
	}
	return os.CopyFS(to, os.DirFS(template))
}

// Restart starts the server on the data and port that it had, after Stop or Kill.
func (m *MySQL) Restart() (err error) {
	_, port, _ := net.SplitHostPort(m.Address)
	options := append([]string{"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(m.dir, "socket"), "--mysqlx=OFF", "--max-connections=500"}, m.options...)
	if m.Process, err = Start(filepath.Join(m.dir, "log"), mysqld(filepath.Join(m.dir, "data"), options...)...); err != nil {
		return err
	}
	return m.Await(func() error { return m.Exec("SELECT 1") })
}

// Open connects to a database, or to none for "".
func (m *MySQL) Open(name string) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "tcp", m.Address, name
	config.InterpolateParams, config.Logger = true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	return sql.OpenDB(connector), err
}

// Exec runs one statement on a connection of its own.
func (m *MySQL) Exec(statement string) error {
	db, err := m.Open("")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(context.Background(), statement)
	return errors.Join(err, db.Close())
}

// NewDatabase makes an empty database and returns its name.
func (m *MySQL) NewDatabase() (string, error) {
	name := "test_" + strings.ToLower(rand.Text()[:10])
	return name, m.Exec("CREATE DATABASE " + name)
}

// URL is the --database-url of a database.
func (m *MySQL) URL(name string) string { return "mysql://root@" + m.Address + "/" + name }

// Remove kills the server and deletes its data.
func (m *MySQL) Remove() error {
	if m.Process != nil {
		m.Kill()
	}
	return os.RemoveAll(m.dir)
}
