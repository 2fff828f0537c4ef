package app

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"time"

	"shorthop/internal/adapters/outbound"
	"shorthop/internal/clock"
	"shorthop/internal/config"
	"shorthop/internal/ratelimit"
	"shorthop/internal/seal"
	"shorthop/jobs"
	"shorthop/models/abtests"
	"shorthop/models/abuse"
	"shorthop/models/abuse/blocklist"
	"shorthop/models/abuse/budget"
	"shorthop/models/abuse/chains"
	"shorthop/models/abuse/threats"
	"shorthop/models/accounts"
	"shorthop/models/advice"
	"shorthop/models/audit"
	"shorthop/models/brands"
	"shorthop/models/bulk"
	"shorthop/models/campaigns"
	"shorthop/models/captcha"
	"shorthop/models/certificates"
	"shorthop/models/changes"
	"shorthop/models/clicks/ingest"
	"shorthop/models/conversions"
	"shorthop/models/domains"
	"shorthop/models/expiring"
	"shorthop/models/icons"
	"shorthop/models/ids"
	"shorthop/models/imports"
	"shorthop/models/links"
	"shorthop/models/mail"
	"shorthop/models/overview"
	"shorthop/models/password"
	"shorthop/models/picture"
	"shorthop/models/qr"
	"shorthop/models/resolve"
	"shorthop/models/settings/options"
	"shorthop/models/stats"
	"shorthop/models/webhooks"
	"shorthop/models/workspaces"
	"shorthop/static"
)

// Open wires the parts, each from those before it. It does not need the database to be up: Prepare does.
func Open(cfg config.Config, log *slog.Logger) (*App, error) {
	if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder (--data-dir): %w", err)
	}
	db, err := cfg.Database.Open(cfg.DatabaseURL, cfg.DataDir)
	if err != nil {
		return nil, err
	}
	a := &App{
		Config: cfg, Log: log, Clock: &clock.Clock{}, DB: db, Pacer: &ingest.Pacer{},
		hasher: password.NewHasher(),
		outbound: outbound.New(func(address netip.Addr) bool {
			return outbound.IsPublic(address) || cfg.OutboundAllow.Trusts(address)
		}),
	}
	for _, open := range []func() error{a.openCluster, a.openClicks, a.openStorage} {
		if err := open(); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	a.wireAccounts()
	a.wireGeoIP()
	a.wireLinks()
	a.wireFeatures()
	a.wireConversions()
	a.wireReportMail()
	a.wireJobs()
	return a, nil
}

// wireAccounts makes what every operation rests on: who may act, and what is blocked.
func (a *App) wireAccounts() {
	cfg := a.Config
	a.BaseURL = cfg.Base.Text
	a.Limits = &ratelimit.Shared{Clock: a.Clock, Redis: a.Redis}
	a.Audit = &audit.Log{DB: a.DB, Clock: a.Clock}
	a.Feed = &changes.Feed{DB: a.DB, Clock: a.Clock, Journal: a.journal}
	a.Blocks = blocklist.New(a.DB, a.Clock, a.Audit, a.Feed, a.outbound, cfg.Proxies, a.Limits)
	a.Captcha = &captcha.Service{DB: a.DB, Clock: a.Clock, Cost: captcha.Cost, On: static.HasScripts() && cfg.SecureContext()}
	a.Options = options.New(options.Parts{
		DB: a.DB, Clock: a.Clock, Audit: a.Audit, Feed: a.Feed, SiteHost: cfg.Base.Host,
		SecretKey: seal.Key{Given: cfg.SecretKey, Dir: cfg.DataDir}, Flags: cfg.Options, FlagMail: cfg.Mail,
	})
	a.Mail = &mail.Outbox{DB: a.DB, Clock: a.Clock, Log: a.Log, Settings: a.Options}
	a.workers = append(a.workers, a.warnOfNoSender)
	a.Workspaces = workspaces.New(workspaces.Parts{
		DB: a.DB, Clock: a.Clock, Audit: a.Audit, Feed: a.Feed, Mail: a.Mail, Limits: a.Limits, BaseURL: a.BaseURL,
		Blocks:  a.Blocks,
		Holders: []workspaces.Holder{stats.ShareHolder{Clock: a.Clock}, webhooks.Holder{Clock: a.Clock}},
		// The brands are made later, as they rest on the domains.
		Signature: func(workspaceID int64) string { return a.Brands.Signature(workspaceID) },
	})
	a.Accounts = accounts.New(accounts.Parts{
		DB: a.DB, Clock: a.Clock, Audit: a.Audit, Blocks: a.Blocks, Captcha: a.Captcha, Hasher: a.hasher,
		Limits: a.Limits, Mail: a.Mail, Workspaces: a.Workspaces, BaseURL: a.BaseURL, SignOn: cfg.SignOn,
		SecretKey: seal.Key{Given: cfg.SecretKey, Dir: cfg.DataDir},
	})
}

func (a *App) wireLinks() {
	cfg := a.Config
	pictures := picture.NewProcessor()
	a.WebRisk = &budget.Budget{DB: a.DB, Clock: a.Clock, Limit: cfg.WebRiskBudget}
	a.Threats = threats.New(cfg.Threats, a.Clock, a.WebRisk)
	a.Domains = domains.New(domains.Parts{
		DB: a.DB, Clock: a.Clock, Audit: a.Audit, Feed: a.Feed, Blocks: a.Blocks, Base: cfg.Base,
		DNS: domains.NewResolver(cfg.DNSServer),
	})
	a.Brands = brands.New(brands.Parts{DB: a.DB, Feed: a.Feed, Domains: a.Domains, Pictures: pictures})
	a.Certificates = certificates.New(certificates.Parts{
		Settings: cfg.HTTPS.Settings, DB: a.DB, Clock: a.Clock, Log: a.Log, Feed: a.Feed, Domains: a.Domains,
		SecretKey: seal.Key{Given: cfg.SecretKey, Dir: cfg.DataDir}, DataDir: cfg.DataDir,
	})
	a.Chains = chains.NewStore(a.DB, a.Feed, a.Blocks, a.Options.Switch(options.FollowRedirects))
	a.Links = links.New(links.Parts{
		DB: a.DB, Clock: a.Clock, IDs: &ids.Generator{DB: a.DB, Clock: a.Clock}, Feed: a.Feed,
		Blocks: a.Blocks, Domains: a.Domains, Threats: a.Threats, Hasher: a.hasher, Pictures: pictures,
		Warehouse: a.Warehouse, Rollups: a.Rollups, Listener: webhooks.Outbox{Clock: a.Clock},
		Eraser: conversions.Eraser{DB: a.DB}, Tests: a.testKeeper(), Chains: a.Chains,
		Limits: a.Limits, Base: cfg.Base, RestoreWindow: time.Duration(cfg.RestoreDays) * 24 * time.Hour,
		ListedApps: func() string { return a.Options.Now().Text(options.AppSchemes) },
	})
	a.QR = &qr.Service{DB: a.DB, Pictures: pictures}
	a.Icons = &icons.Service{DB: a.DB, Clock: a.Clock, Client: a.outbound, Pictures: pictures}
	a.Advice = advice.New(a.Clock, a.Links, a.outbound, a.Limits)
	a.Cache = resolve.NewCache(a.linkSources(), a.Feed, a.Pacer, uint64(cfg.CacheBytes))
}

// wireFeatures makes what builds on links.
func (a *App) wireFeatures() {
	a.Expiring = &expiring.Service{
		DB: a.DB, Clock: a.Clock, Blocks: a.Blocks, Links: a.Links, Brands: a.Brands, Mail: a.Mail, BaseURL: a.BaseURL,
	}
	a.Imports = &imports.Service{
		DB: a.DB, Clock: a.Clock, Blocks: a.Blocks, Domains: a.Domains, Links: a.Links, Accounts: a.Accounts,
	}
	a.Bulk = &bulk.Service{DB: a.DB, Clock: a.Clock, Blocks: a.Blocks, Links: a.Links, Accounts: a.Accounts}
	a.Webhooks = webhooks.New(webhooks.Parts{
		DB: a.DB, Clock: a.Clock, Blocks: a.Blocks, Links: a.Links, Audit: a.Audit,
		Client: a.outbound, ForOwners: a.Options.Switch(options.OwnerWebhooks),
	}, a.Feed)
	a.Stats = stats.New(stats.Parts{
		DB: a.DB, Clock: a.Clock, Blocks: a.Blocks, Links: a.Links,
		Warehouse: a.Warehouse, Archive: a.Archive, Rollups: a.Rollups, Delays: a.Delays,
		Domains: a.Domains, Hasher: a.hasher, Limits: a.Limits, Languages: languageCodes(),
	})
	a.ABTests = &abtests.Service{Keeper: a.testKeeper(), Links: a.Links, Delays: a.Delays, Reports: a.Stats}
	a.Overview = &overview.Service{Workspaces: a.Workspaces, Links: a.Links, Expiring: a.Expiring, Stats: a.Stats}
	a.Campaigns = &campaigns.Service{
		DB: a.DB, Clock: a.Clock, Domains: a.Domains, Links: a.Links, QR: a.QR, Stats: a.Stats,
	}
	a.Abuse = abuse.New(abuse.Parts{
		DB: a.DB, Clock: a.Clock, Audit: a.Audit, Limits: a.Limits, Accounts: a.Accounts, Blocks: a.Blocks,
		Threats: a.Threats, Budget: a.WebRisk, Captcha: a.Captcha, Links: a.Links, Locator: a.GeoIP.Locator,
		Chains: a.Chains, Follower: chains.Follower{Client: a.outbound, IsShortLink: a.Domains.IsShortLink},
		ProtectedNames: func() string { return a.Options.Now().Text(options.ProtectedNames) },
		Mail:           a.Mail, BaseURL: a.BaseURL,
	})
}

func (a *App) wireJobs() {
	cfg := a.Config
	table := jobs.All(jobs.Parts{
		Services: a.Services, DB: a.DB, Clock: a.Clock, Feed: a.Feed, Client: a.outbound,
		Warehouse: a.Warehouse, ClickHouse: a.ClickHouse, Archive: a.Archive, Scrubber: a.Scrubber,
		UsesKafka: a.producer != nil, VerifyEvery: cfg.Storage.VerifyEvery,
	})
	a.Jobs = &jobs.Runner{DB: a.DB, Clock: a.Clock, Audit: a.Audit, Log: a.Log, Jobs: table}
}

func (a *App) lease(name string) jobs.Lease {
	return jobs.Lease{DB: a.DB, Clock: a.Clock, Log: a.Log, Name: name}
}
