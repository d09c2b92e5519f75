#!/bin/sh
# Runs what BENCHMARKS.md reports, but for what its first paragraph names. Leave the machine idle.
# Slurm is Debian's: apt-get install --no-install-recommends slurmctld slurmd slurm-client munge
set -eu
cd "$(dirname "$0")/.."
runs=${RUNS:-3}

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}
storm() { show bin/scoria bench storm --runs "$runs" "$@"; }

# What needs root and Slurm goes first, so that their lack shows at once.
show bin/scoria bench peer slurm --runs "$runs"
show bin/scoria bench abuse
show bin/scoria bench report
show bin/scoria bench unlike
show bin/scoria bench limits
show bin/scoria bench idle --duration 30s
for speedup in 30 50 100 150; do storm --speedup $speedup; done
for speedup in 60 100; do storm --speedup $speedup --jitter; done
storm --speedup 60 --sync-delay 5ms
storm --speedup 20 --regress
storm --speedup 30 --mixed
storm --peak
for variant in --shares --watch --forecast --flood --chaos; do storm --speedup 50 $variant; done
storm --speedup 30 --masters 3
storm --speedup 30 --masters 3 --chaos
show bin/scoria bench storm --speedup 20 --masters 3 --chaos --single --shares --jobs 1200000 --hosts 997
show bin/scoria bench storm --speedup 5 --jobs 10000000 --hosts 9970
show go test ./scheduler -run '^$' -bench Waiting -benchtime 15x
show bin/scoria bench fairness
show go test ./bench/fairness -run Converge -sites 100
show sh scripts/shares.sh 1
show sh scripts/shares.sh 5
