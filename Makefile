# `build`, `test` and `bench` need Go, a C compiler and npm. `lint` also needs python3.

GOLANGCI_LINT_VERSION := v2.15.0
RUFF_VERSION := 0.17.8
MYPY_VERSION := 2.5.0

GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
PYTHON_TOOLS := bin/ruff-$(RUFF_VERSION)-mypy-$(MYPY_VERSION)
PYTHON_SOURCE = $(shell find . -name '*.py' -not -path './bin/*' -not -path '*/.*')

# Which benchmarks `make bench` runs, as a regular expression.
BENCH ?= .

.PHONY: build test bench lint lint-go lint-python

build:
	go build -o plumbline .

# The first run downloads the native libraries and the model, and a mirror's first byte can take minutes.
test:
	go test -race -timeout 45m ./...

# One package at a time, so that benchmarks do not compete for cores.
bench: build
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchmem -timeout 60m ./...
	go run ./loadtest -binary ./plumbline -pipeline fast
	go run ./loadtest -binary ./plumbline -pipeline detect-then-correct -probes 5 -events 20

lint: lint-go lint-python

lint-go: $(GOLANGCI_LINT)
	go mod tidy -diff
	go vet ./...
	$(GOLANGCI_LINT) run ./...

lint-python: $(PYTHON_TOOLS)/installed
	$(PYTHON_TOOLS)/bin/ruff check .
	$(PYTHON_TOOLS)/bin/ruff format --check $(PYTHON_SOURCE)
	$(PYTHON_TOOLS)/bin/mypy $(PYTHON_SOURCE)

$(GOLANGCI_LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(PYTHON_TOOLS)/installed:
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet ruff==$(RUFF_VERSION) mypy==$(MYPY_VERSION)
	touch $@
