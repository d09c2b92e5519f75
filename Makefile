GO ?= go
# .ci/run sets this to -race.
TESTFLAGS ?=
# The profile that guides the compiler. With "off" the build is quicker, and the master a little slower.
PGO ?= $(CURDIR)/packaging/scoria.pgo

PREFIX ?= /usr/local
FULL_PREFIX = $(shell realpath -ms "$(patsubst ~%,$(HOME)%,$(PREFIX))")
ARCHS ?= amd64 arm64

TOOLS := $(CURDIR)/.tools
LINT_VERSION := v2.15.0
NFPM_VERSION := v2.48.0

# How long each fuzz target runs.
FUZZTIME ?= 2m

.PHONY: build build-core install uninstall dist bench profile test test-short test-clients test-ec2 test-netns fuzz demo lint vulncheck generate clean

build: build-core
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./cmd/scoria-ec2

# All but scoria-ec2, whose SDK takes minutes to compile.
build-core:
	CGO_ENABLED=0 $(GO) build -trimpath -pgo="$(PGO)" -o bin/ ./cmd/scoria
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./cmd/scoria-lsf
	@bin/scoria link bin >/dev/null

# Under sudo, where there may be no Go, it takes what "make build" has made.
install: $(if $(and $(SUDO_USER),$(wildcard bin/scoria-ec2)),,build)
	sh packaging/install.sh bin "$(DESTDIR)" "$(FULL_PREFIX)"

uninstall:
	sh packaging/uninstall.sh "$(DESTDIR)$(FULL_PREFIX)"

dist: build-core $(TOOLS)/$(NFPM_VERSION)/nfpm
	sh packaging/dist.sh $(TOOLS)/$(NFPM_VERSION)/nfpm $(ARCHS)

$(TOOLS)/$(NFPM_VERSION)/nfpm:
	CGO_ENABLED=0 GOBIN=$(@D) $(GO) install -trimpath github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

test:
	$(GO) test $(TESTFLAGS) ./...

# For between edits: no built binaries, and fewer seeds.
test-short:
	$(GO) test -short -vet=off $(TESTFLAGS) ./...

# Needs the clients; the script says how to install them.
test-clients: build-core
	@sh scripts/clients/run.sh

# Needs moto: micromamba create -y -p ~/.cache/scoria-clients/moto -c conda-forge moto flask flask-cors
MOTO_SERVER ?= $(HOME)/.cache/scoria-clients/moto/bin/moto_server
test-ec2:
	SCORIA_MOTO_SERVER="$(or $(MOTO_SERVER),moto_server)" $(GO) test $(TESTFLAGS) -count=1 -run Moto -v ./internal/provider/ec2

# Needs root and iproute2.
test-netns: build-core
	@unshare --net --mount sh scripts/netns/host.sh
	@unshare --net --mount sh scripts/netns/leader.sh
	@unshare --net --mount sh scripts/netns/silent.sh

fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | sed -E 's|/[^/]*:func | |' | while read -r package target; do \
		$(GO) test "$$package" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; done

# All of BENCHMARKS.md, in about an hour and a half. Needs root and Slurm; the script says more.
bench: build-core
	@sh scripts/bench.sh

# Renews packaging/scoria.pgo, in about six minutes. One that is out of date does no harm.
profile: build-core
	@sh scripts/profile.sh

demo: build-core
	@sh scripts/demo.sh

lint: $(TOOLS)/$(LINT_VERSION)/golangci-lint
	$(GO) vet ./...
	$< run ./...

$(TOOLS)/$(LINT_VERSION)/golangci-lint:
	GOBIN=$(@D) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Needs Go's database of vulnerabilities, and so the network.
vulncheck:
	$(GO) run golang.org/x/vuln/cmd/govulncheck@latest ./...

# Needs protoc. The result is committed, so that building does not.
generate:
	GOBIN=$(TOOLS) $(GO) install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
	GOBIN=$(TOOLS) $(GO) install github.com/planetscale/vtprotobuf/cmd/protoc-gen-go-vtproto@v0.6.0
	cd internal/wire/internal/pb && PATH="$(TOOLS):$$PATH" protoc --go_out=paths=source_relative:. \
		--go-vtproto_out=paths=source_relative,features=marshal+unmarshal+size:. scoria.proto

clean:
	rm -rf bin dist .tools
