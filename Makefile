VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SCRIPTS := static/dist/app.js

.PHONY: run build demo test bench lint generate data clean

run: build
	bin/shorthop serve

build: $(SCRIPTS)
	CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" -o bin/shorthop .

# Starts afresh each time, on SQLite whatever the environment says.
demo: build
	rm -rf data-demo
	env -u SHORTHOP_DATABASE_URL -u SHORTHOP_DATABASE_URL_FILE sh -c \
		'bin/shorthop demo --data-dir data-demo && exec bin/shorthop serve --data-dir data-demo'

# The packages in ON_MYSQL use a database, and run a second time on a throwaway MySQL.
ON_MYSQL := ./handlers/... ./internal/cli/... ./jobs/...
test: $(SCRIPTS)
	go test -race -timeout 20m ./...
	SHORTHOP_TEST_DATABASE=mysql go test -race -timeout 20m $(ON_MYSQL)

# BENCH picks benchmarks by name, as in: make bench BENCH=cached,misses
bench: build
	go run ./bench -binary bin/shorthop -only "$(BENCH)"

lint: static/node_modules/.package-lock.json
	go vet ./...
	golangci-lint run
	npm --prefix static run --silent lint
	go tool templ fmt -fail views
	go tool templ generate -check -path views
	go mod tidy -diff

generate:
	go tool templ fmt views
	go tool templ generate -path views

data:
	node static/scripts/refresh-data.js

clean:
	rm -rf bin data-demo static/node_modules static/dist/*.js static/dist/*.css static/dist/*.json

static/node_modules/.package-lock.json: static/package-lock.json
	npm --prefix static ci --ignore-scripts --no-audit --no-fund
	touch $@

$(SCRIPTS): static/node_modules/.package-lock.json $(wildcard static/js/*.js static/scripts/*.js)
	npm --prefix static run --silent build
