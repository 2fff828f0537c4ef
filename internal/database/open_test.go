package database

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestMySQLAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://app:p%40ss%2Fword@db.example/links":      "app p@ss/word db.example:3306 links",
		"mysql://app:p@ss@[::1]:3307/links?timeout=9s":    "app p@ss [::1]:3307 links",
		"app:a://b?c@d@tcp(mysql:3306)/shorthop":          "app a://b?c@d mysql:3306 shorthop",
		"app@unix(/run/mysqld/mysqld.sock)/links?loc=UTC": "app  /run/mysqld/mysqld.sock links",
	} {
		config, err := ParseMySQL(address)
		if err != nil {
			t.Errorf("%s: %v", address, err)
		} else if got := strings.Join([]string{config.User, config.Passwd, config.Addr, config.DBName}, " "); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
	for _, address := range []string{"postgres://app:secret@db/x", "mysql://app:secret@db", "mysql://app:secret#1@db/x", "secret"} {
		if _, err := ParseMySQL(address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want a refusal without the password", address, err)
		}
	}
}

func TestAFileThatCannotBeOpenedIsNoOutage(t *testing.T) {
	if _, err := os.Open(t.TempDir() + "/missing"); IsUnavailable(fmt.Errorf("lock: %w", err)) {
		t.Errorf("%v would be waited out for ever", err)
	}
}
