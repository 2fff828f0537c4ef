package handlers_test

import (
	"fmt"
	"strings"
	"testing"

	"shorthop/internal/testkit"
)

// Who may use a route.
const (
	anyone  = iota
	members // any signed-in user, about their own things
	owners  // the workspace that the link or key in the path belongs to
	admins
)

type routeRule struct {
	who  int
	body JSON // what the API needs to get as far as authorising
}

var routeRules = map[string]routeRule{
	"GET /": {}, "GET /health": {}, "GET /health/live": {}, "GET /metrics": {}, "GET /robots.txt": {}, "GET /favicon.ico": {},
	"GET /static/:name": {}, "GET /static/previews/:id/:image": {}, "GET /api/v1/openapi.json": {},
	"GET /app/set-up": {}, "POST /app/set-up": {}, "GET /app/sign-in": {}, "POST /app/sign-in": {},
	"GET /app/sign-up": {}, "POST /app/sign-up": {}, "POST /app/sign-out": {}, "GET /app/shared/:token": {},
	"GET /app/captcha": {}, "GET /app/report": {}, "POST /app/report": {}, "POST /app/shorten": {},

	"GET /app/":                              {who: members},
	"POST /app/links":                        {who: members},
	"GET /app/alias":                         {who: members},
	"GET /app/links/:id":                     {who: owners},
	"GET /app/links/:id/edit":                {who: owners},
	"POST /app/links/:id/edit":               {who: owners},
	"GET /app/links/:id/targeting":           {who: owners},
	"POST /app/links/:id/targeting":          {who: owners},
	"GET /app/links/:id/preview":             {who: owners},
	"POST /app/links/:id/preview":            {who: owners},
	"GET /app/links/:id/qr":                  {who: owners},
	"POST /app/links/:id/qr":                 {who: owners},
	"GET /app/links/:id/qr-image":            {who: owners},
	"GET /app/links/:id/history":             {who: owners},
	"POST /app/links/:id/revert":             {who: owners},
	"POST /app/links/:id/duplicate":          {who: owners},
	"POST /app/act":                          {who: owners},
	"GET /app/campaign/kit":                  {who: owners},
	"POST /app/presets/:id/remove":           {who: owners},
	"GET /app/analytics":                     {who: members},
	"GET /app/analytics/suggestions":         {who: members},
	"GET /app/analytics/export":              {who: members},
	"GET /app/analytics/clicks":              {who: members},
	"GET /app/analytics/shares":              {who: members},
	"POST /app/analytics/shares":             {who: members},
	"POST /app/analytics/shares/:id/revoke":  {who: owners},
	"GET /app/bulk":                          {who: members},
	"POST /app/bulk":                         {who: members},
	"GET /app/campaigns":                     {who: members},
	"POST /app/campaigns":                    {who: members},
	"GET /app/campaign":                      {who: members},
	"GET /app/builder":                       {who: members},
	"POST /app/builder":                      {who: members},
	"POST /app/presets":                      {who: members},
	"GET /app/settings":                      {who: members},
	"POST /app/settings/time-zone":           {who: members},
	"POST /app/settings/password":            {who: members},
	"POST /app/settings/sign-out-everywhere": {who: members},
	"POST /app/settings/keys":                {who: members},
	"POST /app/settings/keys/:id/revoke":     {who: owners},
	"GET /app/admin/blocks":                  {who: admins},
	"POST /app/admin/blocks":                 {who: admins},
	"POST /app/admin/blocks/:id/lift":        {who: admins},
	"GET /app/admin/users":                   {who: admins},
	"POST /app/admin/users":                  {who: admins},
	"POST /app/admin/sign-up":                {who: admins},
	"GET /app/admin/status":                  {who: admins},
	"POST /app/admin/jobs/:name/run":         {who: admins},
	"GET /app/admin/reports":                 {who: admins},
	"GET /app/admin/reports/closed":          {who: admins},
	"GET /app/admin/links":                   {who: admins},
	"GET /app/admin/links/:id":               {who: admins},
	"POST /app/admin/decisions":              {who: admins},
	"POST /app/admin/decisions/undo":         {who: admins},
	"POST /app/admin/blocks/:id/reinstate":   {who: admins},
	"GET /app/admin/clients":                 {who: admins},
	"GET /app/admin/lists":                   {who: admins},
	"POST /app/admin/lists":                  {who: admins},
	"POST /app/admin/lists/upload":           {who: admins},
	"POST /app/admin/lists/:id/refresh":      {who: admins},
	"POST /app/admin/lists/:id/remove":       {who: admins},
	"GET /app/admin/settings":                {who: admins},
	"POST /app/admin/settings":               {who: admins},
	"GET /app/admin/audit/export":            {who: admins},
	"GET /app/admin/audit":                   {who: admins},

	"POST /api/v1/urls":                                     {members, JSON{}},
	"GET /api/v1/urls":                                      {who: members},
	"GET /api/v1/urls/:shortCode":                           {who: owners},
	"PATCH /api/v1/urls/:shortCode":                         {owners, JSON{}},
	"DELETE /api/v1/urls/:shortCode":                        {who: owners},
	"POST /api/v1/urls/:shortCode/restore":                  {who: owners},
	"GET /api/v1/urls/:shortCode/stats":                     {who: owners},
	"POST /api/v1/urls/:shortCode/duplicate":                {who: owners},
	"GET /api/v1/urls/:shortCode/try":                       {who: owners},
	"GET /api/v1/urls/:shortCode/qr":                        {who: owners},
	"GET /api/v1/urls/:shortCode/history":                   {who: owners},
	"POST /api/v1/urls/:shortCode/history/:revision/revert": {who: owners},
	"PUT /api/v1/urls/:shortCode/preview/image":             {owners, JSON{}},
	"DELETE /api/v1/urls/:shortCode/preview/image":          {who: owners},
	"POST /api/v1/bulk/urls":                                {members, JSON{}},
	"POST /api/v1/bulk/actions":                             {members, JSON{}},
	"PATCH /api/v1/qr-style":                                {members, JSON{}},
	"POST /api/v1/campaigns":                                {members, JSON{}},
	"GET /api/v1/campaigns":                                 {who: members},
	"GET /api/v1/campaigns/kit":                             {who: owners},
	"GET /api/v1/stats":                                     {who: members},
	"GET /api/v1/stats/export":                              {who: members},
	"GET /api/v1/clicks":                                    {who: members},
	"GET /api/v1/clicks/export":                             {who: members},
	"GET /api/v1/report-links":                              {who: members},
	"POST /api/v1/report-links":                             {who: members},
	"DELETE /api/v1/report-links/:id":                       {who: owners},
	"GET /api/v1/tags":                                      {who: members},
	"GET /api/v1/utm-presets":                               {who: members},
	"POST /api/v1/utm-presets":                              {members, JSON{}},
	"DELETE /api/v1/utm-presets/:id":                        {who: owners},
	"POST /api/v1/admin/blocks":                             {admins, JSON{"kind": "domain", "value": "x"}},
	"GET /api/v1/admin/lists":                               {who: admins},
	"POST /api/v1/admin/lists/upload":                       {who: admins},
	"POST /api/v1/admin/lists/:id/refresh":                  {who: admins},
	"DELETE /api/v1/admin/lists/:id":                        {who: admins},
	"GET /api/v1/admin/policy":                              {who: admins},
	"GET /api/v1/admin/reports":                             {who: admins},
	"GET /api/v1/admin/reports/closed":                      {who: admins},
	"GET /api/v1/admin/links":                               {who: admins},
	"GET /api/v1/admin/links/:id":                           {who: admins},
	"GET /api/v1/admin/trends":                              {who: admins},
	"DELETE /api/v1/admin/decisions/:id":                    {who: admins},
	"GET /api/v1/admin/audit":                               {who: admins},
	"GET /api/v1/admin/audit/export":                        {who: admins},
	"POST /api/v1/admin/blocks/preview":                     {admins, JSON{"kind": "domain", "value": "x"}},
	"POST /api/v1/admin/lists":                              {admins, JSON{"url": "x"}},
	"PUT /api/v1/admin/policy":                              {admins, JSON{"allowOnly": false, "refuseShorteners": false, "anonymousShortening": false, "linkRateCap": 0}},
	"POST /api/v1/admin/decisions":                          {admins, JSON{"action": "x"}},
	"GET /api/v1/admin/blocks":                              {who: admins},
	"DELETE /api/v1/admin/blocks/:id":                       {who: admins},
}

func lastID(t *testing.T, site *testkit.Site, table string) (id string) {
	t.Helper()
	testkit.Must(t, site.DB.Read(t.Context()).Raw("SELECT MAX(id) FROM "+table).Scan(&id).Error)
	return id
}

// fill makes a fresh thing of the owner's for the route's parameters to name.
func fill(t *testing.T, site *testkit.Site, owner, admin *testkit.Client, path string, serial int) (filled, id string) {
	t.Helper()
	code := fmt.Sprint("private", serial)
	id = owner.Shorten(code, "https://example.com/private-page", JSON{"campaign": code})
	owner.API("PATCH", "/urls/"+code, JSON{"title": "Private title"}).Is(200)
	query := "?name=" + code + "&revision=1"
	switch {
	case strings.Contains(path, "presets/"):
		id = owner.API("POST", "/utm-presets", JSON{"name": "Private title", "utm": JSON{"source": "x"}}).Get("id")
	case strings.Contains(path, "/shares/"), strings.Contains(path, "/report-links/"):
		id = owner.API("POST", "/report-links?name=Private+title", nil).Get("id")
	case strings.Contains(path, "/keys/"):
		owner.Post("/app/settings/keys").Is(200)
		id = lastID(t, site, "api_keys")
	case strings.Contains(path, "/blocks/"):
		id = admin.API("POST", "/admin/blocks", JSON{"kind": "domain", "value": code + ".example"}).Get("id")
		if strings.HasSuffix(path, "/reinstate") {
			admin.API("DELETE", "/admin/blocks/"+id, nil)
		}
	case strings.Contains(path, "/lists/:id"):
		id = admin.API("POST", "/admin/lists/upload?name="+code, code+".example").Get("id")
	case strings.Contains(path, "/decisions/"):
		id = admin.API("POST", "/admin/decisions", JSON{"action": "block-link", "links": []string{id}}).Get("id")
		query += "&decision=" + id
	}
	return strings.NewReplacer(":id", id, ":shortCode", code, ":revision", "1", "jobs/:name", "jobs/cleanup", ":name", "app.css").Replace(path) + query, id
}

func TestEveryRouteAdmitsOnlyWhomItShould(t *testing.T) {
	site, owner := newSite(t)
	outsider, admin := site.User().SignIn(), site.Admin().SignIn()
	owner.SignIn()
	routes := site.HTTP.Routes()
	testkit.Equal(t, "routes with a rule", len(routeRules), len(routes))
	for serial, route := range routes {
		rule, listed := routeRules[route]
		if !listed {
			t.Errorf("%s has no row in routeRules", route)
			continue
		}
		method, path, _ := strings.Cut(route, " ")
		path, id := fill(t, site, owner, admin, path, serial)
		call := func(c *testkit.Client) *testkit.Reply {
			switch apiPath, isAPI := strings.CutPrefix(path, "/api/v1"); {
			case isAPI && rule.body != nil:
				return c.API(method, apiPath, rule.body)
			case isAPI:
				return c.API(method, apiPath, nil)
			case strings.Contains(path, "/upload"):
				return c.UploadLarge(strings.Split(path, "?")[0], "list.txt", "")
			case method == "POST":
				return c.Post(path, "id", id, "action", "pause")
			}
			return c.Get(path)
		}
		admitted := func(c *testkit.Client) {
			reply := call(c)
			if strings.Contains(path, "sign-out") {
				c.Get("/app/sign-in")
				c.SignIn()
			} else if reply.Status == 401 || reply.Status == 403 || reply.Status == 404 || reply.Status >= 500 || strings.Contains(reply.Header.Get("Location"), "sign-in") {
				t.Errorf("%s refuses %s with %d", route, c.Actor.Email, reply.Status)
			}
			if c != owner && rule.who != admins {
				reply.Hides("private-page", "Private title")
			}
		}

		asStranger := call(site.Stranger()).Hides("private-page", "Private title")
		if sentAway := asStranger.Status == 401 || strings.Contains(asStranger.Header.Get("Location"), "/app/sign-in"); asStranger.Status >= 500 || (rule.who != anyone && !sentAway) {
			t.Errorf("%s answers a stranger with %d", route, asStranger.Status)
		}
		switch rule.who {
		case members:
			admitted(outsider)
		case owners:
			call(outsider).Is(404).Hides("private-page")
			call(admin).Is(404)
			admitted(owner)
		case admins:
			call(owner).Is(403)
			admitted(admin)
		}
	}
}

func TestTheOpenAPIDocumentCoversEveryOperation(t *testing.T) {
	site, _ := newSite(t)
	document := site.Visit("/api/v1/openapi.json").Is(200).Hides("ErrorModel")
	for _, route := range site.HTTP.Routes() {
		method, path, _ := strings.Cut(route, " ")
		if !strings.HasPrefix(path, "/api/") || strings.HasSuffix(path, ".json") {
			continue
		}
		path = strings.NewReplacer(":shortCode", "{shortCode}", ":id", "{id}", ":revision", "{revision}").Replace(path)
		document.Has("paths."+path+"."+strings.ToLower(method)+".responses.default.content.application/problem+json.schema.$ref", "#/components/schemas/Problem")
	}
}
