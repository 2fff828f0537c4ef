//go:build unix

package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"gorm.io/gorm"

	"shorthop/internal/testkit"
	"shorthop/internal/testkit/servers"
)

// sharded is a server on a Spider router with two shards.
type sharded struct {
	*instance
	spider *servers.Spider
	name   string
	router *gorm.DB
	shards [2]*gorm.DB
}

// placed is a link, and the shards that were found to hold its rows.
type placed struct {
	id                   int64
	code                 string
	codeShard, linkShard int
}

func (p placed) needs(shard int) bool { return p.codeShard == shard || p.linkShard == shard }

// prepareShards sets a server up on migrated databases that are not split yet.
func prepareShards(t *testing.T, options ...string) *sharded {
	t.Helper()
	testkit.Need(t, "mariadb")
	spider, err := servers.StartSpider(options...)
	testkit.MustStart(t, err)
	t.Cleanup(func() { _ = spider.Remove() })
	name, err := spider.NewDatabase(func(url string) error {
		_, err := prepare(t, url).Command("", "migrate")
		return err
	})
	testkit.Must(t, err)
	s := &sharded{instance: prepare(t, spider.Router.URL(name), testkit.BehindProxy, testkit.NoRateLimit), spider: spider, name: name}
	s.router = s.read()
	for i, shard := range spider.Shards {
		s.shards[i] = prepare(t, shard.URL(name)).read()
	}
	s.key, err = s.AdminKey()
	testkit.Must(t, err)
	return s
}

func (s *sharded) split() *sharded {
	s.t.Helper()
	testkit.Must(s.t, s.spider.Run(s.name, "split.sql"))
	testkit.Must(s.t, s.spider.Run(s.name, "recover.sql"))
	testkit.Must(s.t, s.Serve())
	return s
}

func (s *sharded) emptyCache() {
	s.t.Helper()
	testkit.Must(s.t, s.Stop())
	testkit.Must(s.t, s.Serve())
}

// ask makes an API call that must succeed, and decodes its reply into into.
func (s *sharded) ask(method, path string, body, into any) {
	s.t.Helper()
	status, reply, err := s.Call(method, "/api/v1"+path, s.key, body)
	if err != nil || status >= 300 {
		s.t.Fatalf("%s %s: %d %s %v", method, path, status, reply, err)
	}
	if into != nil {
		testkit.Must(s.t, json.Unmarshal(reply, into))
	}
}

// makeLinks makes them one at a time, so that each id's sequence number is the same.
func (s *sharded) makeLinks(count int) (made []placed) {
	s.t.Helper()
	for i := range count {
		var link struct{ ID, ShortCode string }
		s.ask("POST", "/urls", testkit.JSON{"longUrl": fmt.Sprint("https://example.com/", []string{"even", "odd"}[i%2]), "tags": []string{"all"}}, &link)
		id, err := strconv.ParseInt(link.ID, 10, 64)
		testkit.Must(s.t, err)
		made = append(made, placed{id: id, code: link.ShortCode})
	}
	return made
}

// rows counts "table WHERE …" on each shard, asking the shard itself.
func (s *sharded) rows(from string, args ...any) (counts [2]int) {
	s.t.Helper()
	for i, shard := range s.shards {
		testkit.Must(s.t, shard.Raw("SELECT COUNT(*) FROM "+from, args...).Scan(&counts[i]).Error)
	}
	return counts
}

func (s *sharded) locate(links []placed) []placed {
	s.t.Helper()
	holder := func(from string, id int64) int {
		counts := s.rows(from, id)
		testkit.Equal(s.t, "copies of a row of "+from, counts[0]+counts[1], 1)
		return counts[1]
	}
	for i, link := range links {
		links[i].codeShard, links[i].linkShard = holder("codes WHERE link_id = ?", link.id), holder("links WHERE id = ?", link.id)
	}
	return links
}

// list follows the cursor to the end.
func (s *sharded) list(query string) (found []string) {
	s.t.Helper()
	for cursor := ""; ; {
		var page struct {
			Items      []struct{ ShortCode string }
			NextCursor string
		}
		s.ask("GET", "/urls?limit=7&"+query+"&cursor="+url.QueryEscape(cursor), nil, &page)
		for _, item := range page.Items {
			found = append(found, item.ShortCode)
		}
		if cursor = page.NextCursor; cursor == "" {
			return found
		}
	}
}
