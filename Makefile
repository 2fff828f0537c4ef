VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SCRIPTS := static/dist/app.js
# The build, the tests and the linters each install their own npm packages.
BUILD_PACKAGES := static/node_modules/.package-lock.json
TEST_PACKAGES := e2e/testdata/node_modules/.package-lock.json
LINT_PACKAGES := tools/lint/node_modules/.package-lock.json
# The binary, the linters and most tests then share one compilation. None of them reads
# the debugger's tables, which are slow to write.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath -gcflags=all=-dwarf=false
# Inlining copies each of go-redis's commands into a dozen types, which costs megabytes. The Dockerfile turns it off too.
export GOFLAGS += '-gcflags=github.com/redis/...=-dwarf=false -l'
# `go tool` would compile the standard library again, without those flags.
TEMPL := go run github.com/a-h/templ/cmd/templ

.PHONY: run build npm-packages dist demo screenshots test test-all bench lint generate data clean

run: build
	bin/shorthop serve

build: $(SCRIPTS)
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/shorthop .

npm-packages: $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)

# PLATFORMS picks some, as in: make dist PLATFORMS=linux/amd64
dist: $(SCRIPTS)
	rm -rf dist
	go run ./tools/dist -version "$(VERSION)" $(if $(PLATFORMS),-platforms "$(PLATFORMS)")

# Starts afresh each time, on SQLite whatever the environment says.
demo: build
	rm -rf data-demo
	env -u SHORTHOP_DATABASE_URL -u SHORTHOP_DATABASE_URL_FILE sh -c \
		'bin/shorthop demo --data-dir data-demo && exec bin/shorthop serve --data-dir data-demo'

# Takes the manual's pictures again. It needs Chromium, and they look best with the font Inter.
screenshots: build
	go run ./tools/screenshots

# One pass, on SQLite. tools/test/passes.go says which tests each pass takes.
test: $(SCRIPTS) $(TEST_PACKAGES)
	go run ./tools/test sqlite

# The further passes. PASSES picks some, as in: make test-all PASSES=race
PASSES := mysql mariadb race
test-all: $(SCRIPTS) $(TEST_PACKAGES)
	go run ./tools/test $(PASSES)

# BENCH picks benchmarks by name, as in: make bench BENCH=cached,misses
bench: build
	go run ./bench -binary bin/shorthop -only "$(BENCH)"

# The linter's cache holds absolute paths, so two checkouts cannot share one.
lint: $(BUILD_PACKAGES) $(LINT_PACKAGES)
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/.lint" golangci-lint run
	npm --prefix static run --silent lint
	$(TEMPL) fmt -fail views
	$(TEMPL) generate -check -path views
	go mod tidy -diff

generate:
	$(TEMPL) fmt views
	$(TEMPL) generate -path views

data:
	node static/scripts/refresh-data.js

clean:
	rm -rf bin dist data-demo $(filter-out %/README.txt,$(wildcard static/dist/*))
	rm -rf $(dir $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES))

$(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES): %/node_modules/.package-lock.json: %/package-lock.json
	npm --prefix $* ci --ignore-scripts --no-audit --no-fund
	touch $@

$(SCRIPTS): $(BUILD_PACKAGES) $(wildcard static/js/*.js static/scripts/*.js)
	npm --prefix static run --silent build
