#!/bin/sh
# dist.sh NFPM ARCH... builds a tarball, a .deb and an .rpm for each architecture, in dist/.
set -eu
umask 022
nfpm=$1
shift
VERSION=$(bin/scoria --version | cut -d ' ' -f 3)
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export VERSION SOURCE_DATE_EPOCH

# The libraries' licences ask to go with the binaries.
notices() {
	printf '==== Go\n\n' && cat "$(go env GOROOT)/LICENSE"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u | while read -r module dir; do
		printf '\n==== %s\n\n' "$module"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do cat "$file"; done
	done
}

rm -rf dist
trap 'rm -rf dist/stage' EXIT
for ARCH in "$@"; do
	export ARCH
	name=scoria-$VERSION-linux-$ARCH
	rm -rf dist/stage
	CGO_ENABLED=0 GOOS=linux GOARCH=$ARCH go build -trimpath -pgo=packaging/scoria.pgo -o dist/stage/programs/ ./cmd/scoria
	CGO_ENABLED=0 GOOS=linux GOARCH=$ARCH go build -trimpath -o dist/stage/programs/ ./cmd/scoria-lsf ./cmd/scoria-ec2
	notices >dist/stage/NOTICES

	sh packaging/install.sh dist/stage/programs dist/stage/tar /usr/local
	cp dist/stage/NOTICES dist/stage/tar/usr/local/share/doc/scoria
	mv dist/stage/tar/usr/local "dist/stage/$name"
	tar -C dist/stage --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "dist/$name.tar.gz" "$name"

	sh packaging/install.sh dist/stage/programs dist/stage /usr
	cp dist/stage/NOTICES dist/stage/usr/share/doc/scoria
	gzip -9n dist/stage/usr/share/man/man1/*
	for format in deb rpm; do "$nfpm" package --config packaging/nfpm.yaml --packager $format --target dist/; done
done
(cd dist && sha256sum scoria* >SHA256SUMS)
