package handlers_test

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
)

func yourls(site *testkit.Site, c *testkit.Client, query string) *testkit.Reply {
	return site.Visit("/yourls-api.php?" + query + "&format=json&signature=" + c.Key)
}

func TestYOURLSActionsAnswerAsYOURLSDoes(t *testing.T) {
	site, user := newSite(t)
	const page = "https://example.com/a?b=1&c=2"
	shorten := "action=shorturl&url=" + url.QueryEscape(page)
	made := yourls(site, user, shorten+"&title=A+%3Cb%3E").Is(200).Has("status", "success", "code", "", "statusCode", "200", "url.url", page, "title", "A <b>", "message", page+" added to database")
	short := made.Get("shorturl")
	testkit.Equal(t, "the short URL", short, site.URL+"/"+made.Get("url.keyword"))
	site.Visit("/" + made.Get("url.keyword")).LeadsTo(page)
	site.Settle()
	yourls(site, user, shorten).Is(400).Has("status", "fail", "code", "error:url", "errorCode", "400", "shorturl", short, "url.clicks", "1")
	yourls(site, user, shorten+"&keyword=named").Is(200).Has("shorturl", site.URL+"/named")
	user.API("GET", "/urls/named", nil).Has("expiresAt", "null")
	importFile(t, user.SignIn(), "keyword,url,title,timestamp,clicks\n1,https://example.com/old,Old,2015-01-02 03:04:05,70", "1 0 0 0")
	for query, code := range map[string]string{
		shorten + "&keyword=named": "error:url", "action=shorturl&url=https://example.com/old": "error:url",
		"action=shorturl": "error:nourl", "action=shorturl&url=ftp://example.com/": "error:nourl", "action=shorturl&url=" + short: "error:noloop",
		"action=shorturl&url=https://example.com/&keyword=NAMED": "error:keyword", shorten + "&keyword=api": "error:keyword", shorten + "&keyword=a%21": "error:keyword",
	} {
		yourls(site, user, query).Is(400).Has("status", "fail", "code", code, "statusCode", "400")
	}

	yourls(site, user, "action=expand&shorturl="+short).Has("longurl", page, "message", "success", "statusCode", "200")
	yourls(site, user, "action=url-stats&shorturl=1").Has("link.clicks", "70", "link.timestamp", "2015-01-02 03:04:05", "link.title", "Old")
	yourls(site, site.User(), "action=expand&shorturl=named").Is(404).Has("errorCode", "404", "keyword", "named").Hides("example.com")
	yourls(site, user, "action=url-stats&shorturl=nothing").Is(404).Has("statusCode", "404", "message", "Error: short URL not found")
	yourls(site, user, "action=db-stats").Has("db-stats.total_links", "3", "db-stats.total_clicks", "71")
	yourls(site, user, "action=stats").Has("stats.total_links", "3").Hides("link_1")
	yourls(site, user, "action=stats&limit=2").Has("links.link_1.clicks", "70", "links.link_2.clicks", "1").Hides("link_3")
	yourls(site, user, "action=stats&filter=bottom&limit=1&start=1").Has("links.link_1.clicks", "1")
	yourls(site, user, "action=stats&filter=last&limit=1").Has("links.link_1.shorturl", site.URL+"/named")
	yourls(site, user, "action=stats&filter=rand&limit=9").Shows("link_3").Hides("link_4")
	yourls(site, user, "action=version&db=1").Has("version", "1.10.4", "db_version", "507")
	yourls(site, user, "action=delete").Is(400).Has("errorCode", "400")

	expand := "/yourls-api.php?signature=" + user.Key + "&action=expand&shorturl=" + made.Get("url.keyword")
	site.Visit(expand).Shows("<root><keyword>", "<longurl>https://example.com/a?b=1&amp;c=2</longurl>", "<title>A &lt;b&gt;</title>")
	site.Visit(expand+"&format=jsonp&callback=got.it").Shows(`got.it({"keyword":`, `"callback":"got.it"})`)
	site.Visit(expand + "&format=jsonp&callback=alert(1)").Is(400).Hides("alert")
	testkit.Equal(t, "simple", site.Visit(expand+"&format=simple").Body, page)
	form := url.Values{"action": {"shorturl"}, "url": {"https://example.com/old"}, "format": {"simple"}, "username": {"anyone"}, "password": {user.Key}}
	posted := site.Stranger().Do("POST", "/yourls-api.php", strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded")
	testkit.Equal(t, "a duplicate, simple", posted.Is(400).Body, site.URL+"/1")
}

func TestYOURLSTakesAKeyPlainOrTimed(t *testing.T) {
	site, user := newSite(t)
	user.Shorten("mine", "https://example.com/")
	site.User()
	call := func(proof string) *testkit.Reply {
		return site.Visit("/yourls-api.php?format=json&action=expand&shorturl=mine&" + proof)
	}
	now := fmt.Sprint(time.Now().Unix())
	timed := fmt.Sprintf("timestamp=%s&signature=%x", now, md5.Sum([]byte(now+user.Key)))
	call(timed).Is(200)
	call(fmt.Sprintf("timestamp=%s&hash=sha256&signature=%x", now, sha256.Sum256([]byte(user.Key+now)))).Is(200)
	call(fmt.Sprintf("timestamp=%s&hash=sha512&signature=%X", now, sha512.Sum512([]byte(now+user.Key)))).Is(200)
	call("").Is(403).Has("message", "Please log in", "errorCode", "403")
	for _, wrong := range []string{"signature=shk_wrong", "username=user1@example.com&password=correct+horse+battery", strings.Replace(timed, now, now[:9]+"x", 1), fmt.Sprintf("timestamp=%s&signature=%x", now, md5.Sum([]byte(now)))} {
		call(wrong).Is(403).Has("message", "Invalid username or password")
	}
	var sealed []string
	testkit.Must(t, site.DB.Read(t.Context()).Table("api_keys").Pluck("sealed", &sealed).Error)
	testkit.Equal(t, "a key is stored in the clear", strings.Contains(strings.Join(sealed, ""), "shk_"), false)

	site.Exec("UPDATE api_keys SET read_only = ?", true)
	yourls(site, user, "action=shorturl&url=https://example.com/new").Is(403)
	site.Clock.Advance(13 * time.Hour)
	call(timed).Is(403)
	site.Clock.Advance(-13 * time.Hour)
	site.Exec("DELETE FROM api_keys")
	call(timed).Is(403)
}

func TestYOURLSHandsOutNoImportedLinkThatIsLimited(t *testing.T) {
	site, user := newSite(t)
	importFile(t, user.SignIn(), `{"links": [{"shortCode": "once", "longUrl": "https://example.com/", "maxClicks": 1}]}`, "1 0 0 0")
	user.API("GET", "/urls/once", nil).Has("maxClicks", "1")
	yourls(site, user, "action=shorturl&url=https://example.com/&title=a%0Ab").Is(200).Has("title", "a b").Hides("/once")
}
