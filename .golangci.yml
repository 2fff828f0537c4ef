version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocritic
    - misspell
    - modernize
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: '^gorm\.DB\.(Save|Or|First|Last|FirstOrCreate|FirstOrInit)$'
          msg: Save and Or drop a workspace's scope, and First runs text as SQL; use Where with Take or Updates
        - pattern: '^fiber\.Ctx\.(IP|IPs|Hostname|Protocol|BaseURL)$'
          msg: these believe any client's forwarding headers; use request.Clients and the base URL
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: "${base-path}/tools/lint/rules.go"
          failOn: all
    depguard:
      rules:
        fiber:
          files: ["!**/handlers/**"]
          deny:
            - { pkg: github.com/gofiber, desc: Fiber stays inside handlers }
            - { pkg: github.com/valyala/fasthttp, desc: Fiber stays inside handlers }
        echarts:
          files: ["!**/views/charts/**"]
          deny:
            - { pkg: github.com/go-echarts, desc: only views/charts draws charts }
        presentation:
          files: ["**/handlers/**", "**/views/**", "!$test"]
          deny:
            - { pkg: gorm.io, desc: queries belong in models }
            - { pkg: database/sql, desc: queries belong in models }
        views:
          files: ["**/views/**"]
          deny:
            - { pkg: shorthop/handlers, desc: "handlers import views, not the other way" }
        models:
          files: ["**/models/**", "**/jobs/**", "!$test"]
          deny:
            - { pkg: github.com/a-h/templ, desc: models know nothing of pages }
            - { pkg: shorthop/views, desc: models know nothing of pages }
            - { pkg: shorthop/handlers, desc: models know nothing of HTTP }
        migrations:
          files: ["**/migrations/**", "!$test"]
          deny:
            - { pkg: shorthop/, desc: a migration must not change when the models do }
        # The layers, from the top. docs/developers/architecture.md lists them.
        below-the-wiring:
          files: ["**/handlers/**", "**/views/**", "**/jobs/**", "**/models/**", "!$test"]
          deny:
            - { pkg: shorthop/internal/app, desc: only the top wires the parts }
            - { pkg: shorthop/internal/cli, desc: only the top wires the parts }
        below-the-jobs:
          files: ["**/models/**", "!$test"]
          deny:
            - { pkg: shorthop/jobs, desc: a model is handed what it uses }
            - { pkg: shorthop/internal/config, desc: a model is handed what it uses }
            - { pkg: shorthop/internal/monitor, desc: a model is handed what it uses }
        below-the-features:
          files: ["**/models/*/**", "!**/models/{stats,abtests,bulk,conversions,campaigns,imports,webhooks,backup,resolve,expiring,overview,reportmail}/**", "!**/models/abuse/*.go", "!$test"]
          deny:
            - { pkg: shorthop/models/stats, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/abtests, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/conversions, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/campaigns, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/bulk, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/imports, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/webhooks, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/backup, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/abuse$, desc: only the top and other features use a feature }
            - { pkg: shorthop/models/resolve, desc: only the top and other features use a feature }
        below-links:
          files: ["**/models/clicks/**", "**/models/{accounts,workspaces,domains,brands,certificates,audit,captcha,changes,ids,mail,qr,replies,settings}/**", "**/models/abuse/*/**", "!$test"]
          deny:
            - { pkg: shorthop/models/links$, desc: links is a higher layer }
        below-ingest:
          files: ["**/models/clicks/*.go", "**/models/clicks/{rollups,clicklog}/**", "!$test"]
          deny:
            - { pkg: shorthop/models/clicks/ingest, desc: these use the rollups and the log }
            - { pkg: shorthop/models/clicks/archive, desc: these use the rollups and the log }
        below-the-rollups:
          files: ["**/models/clicks/*.go", "**/models/clicks/clicklog/**", "!$test"]
          deny:
            - { pkg: shorthop/models/clicks/rollups, desc: the rollups are counted from the log }
        below-clicks:
          files: ["**/models/{accounts,workspaces,domains,brands,certificates,audit,captcha,changes,ids,mail,qr,replies,settings}/**", "**/models/abuse/*/**", "!$test"]
          deny:
            - { pkg: shorthop/models/clicks, desc: clicks is a higher layer }
        rules:
          files: ["**/models/{fault,text,access,calendar,password,picture}/**", "**/models/links/*/**", "**/models/abuse/{feeds,threats}/**", "**/models/clicks/*.go", "!$test"]
          deny:
            - { pkg: gorm.io, desc: these hold rules and no queries }
            - { pkg: shorthop/internal/database, desc: these hold rules and no queries }
        bottom:
          files: ["**/internal/**", "!**/internal/{app,cli,config,monitor,demo,testkit,promises}/**", "!$test"]
          deny:
            - { pkg: shorthop/models, desc: the bottom imports nothing above it }
            - { pkg: shorthop/jobs, desc: the bottom imports nothing above it }
            - { pkg: shorthop/handlers, desc: the bottom imports nothing above it }
            - { pkg: shorthop/views, desc: the bottom imports nothing above it }
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
