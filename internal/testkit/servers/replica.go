package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
)

// Replicated is a MySQL primary and its replica, with one database.
type Replicated struct {
	Primary, Replica *MySQL
	Database         string
}

// StartReplicated starts both. They do not wait for the disk, so stop them rather than kill them.
func StartReplicated() (*Replicated, error) {
	options := func(more ...string) []string {
		return append(more, "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--binlog-row-image=MINIMAL",
			"--performance-schema=OFF", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--sync-binlog=0")
	}
	r, started := &Replicated{}, make(chan error)
	go func() {
		var err error
		r.Replica, err = StartMySQL(options("--server-id=2", "--read-only=ON", "--super-read-only=ON")...)
		started <- err
	}()
	var err error
	r.Primary, err = StartMySQL(options("--server-id=1")...)
	if err = errors.Join(err, <-started); err == nil {
		_, port, _ := net.SplitHostPort(r.Primary.Address)
		err = errors.Join(
			r.Replica.Exec("CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_PORT="+port+", SOURCE_USER='root', SOURCE_AUTO_POSITION=1, SOURCE_CONNECT_RETRY=1, SOURCE_RETRY_COUNT=1000"),
			r.Replica.Exec("START REPLICA"))
	}
	if err == nil {
		r.Database, err = r.Primary.NewDatabase()
	}
	if err != nil {
		return nil, errors.Join(err, r.Remove())
	}
	return r, nil
}

// CatchUp waits until the replica has all that the primary has now.
func (r *Replicated) CatchUp() error {
	ask := func(server *MySQL, query string, args ...any) (answer string, err error) {
		db, err := server.Open("")
		if err != nil {
			return "", err
		}
		defer db.Close()
		err = db.QueryRowContext(context.Background(), query, args...).Scan(&answer)
		return answer, err
	}
	executed, err := ask(r.Primary, "SELECT @@gtid_executed")
	if err != nil {
		return err
	}
	timedOut, err := ask(r.Replica, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 120)", executed)
	if err == nil && timedOut != "0" {
		err = fmt.Errorf("the replica did not catch up:\n%s", r.Replica.Output())
	}
	return err
}

// Remove kills both and deletes their data.
func (r *Replicated) Remove() (err error) {
	for _, server := range []*MySQL{r.Primary, r.Replica} {
		if server != nil {
			err = errors.Join(err, server.Remove())
		}
	}
	return err
}
