#!/bin/sh
# Profiles the master in three storms, for the compiler.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A profile names its program's path, which should not be somebody's checkout.
cp bin/scoria "$work"
"$work/scoria" bench storm --speedup 50 --profile "$work/plain"
"$work/scoria" bench storm --speedup 20 --regress --profile "$work/regress"
"$work/scoria" bench storm --speedup 30 --mixed --profile "$work/mixed"
go tool pprof -proto -output packaging/scoria.pgo "$work"/*/master.cpu
