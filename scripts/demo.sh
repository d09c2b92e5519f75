#!/bin/sh
# A tour of a cluster that lives in a temporary folder. "make demo" runs it.
set -eu
bin=$(cd "$(dirname "$0")/../bin" && pwd)
work=$(mktemp -d "${TMPDIR:-/tmp}/scoria-demo-XXXXXX")
export PATH="$bin:$PATH" SCORIA_DIR="$work/state"
cd "$work"

scoria up --name demo --slots 3 2>daemon.log &
daemon=$!
finish() {
	set +e # there may be no job to kill
	bkill -s KILL 0 >/dev/null 2>&1
	kill "$daemon" 2>/dev/null && wait "$daemon"
	# The supervisor leaves once it has neither an agent nor a job.
	while [ -S "$(echo "$work"/state/agent/*/*/supervisor.sock)" ]; do sleep 0.05; done
	rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' INT TERM

say() { printf '\n== %s\n' "$1"; }
show() {
	printf '\n$ %s\n' "$1"
	sh -c "$1" 2>&1
}
await() {
	until sh -c "$1" >/dev/null 2>&1; do
		kill -0 "$daemon" 2>/dev/null || { cat daemon.log >&2 && exit 1; }
		sleep 0.05
	done
}

say "A cluster of one host with three slots: scoria up --slots 3"
await lsid
show bhosts

say "An array of six real jobs"
show "bsub -J 'square[1-6]' -o out.%I 'echo \$LSB_JOBINDEX squared is \$((LSB_JOBINDEX * LSB_JOBINDEX)); sleep 1'"
show 'bjobs -w | cut -c1-100'
show bqueues
await 'bjobs 2>&1 | grep -q "No unfinished job"'
show 'bjobs -A 1'
show 'head -qn1 out.*'

say "Fairshare: a week of competing users in each row, on the real scheduler in virtual time"
show 'scoria bench fairness --only share/licence,share/exclusive,share/gpus,starve/wide,gain/bswitch'

say "For a cluster that stays"
cat <<END

    $bin/scoria up &
    eval "\$($bin/scoria env)"
    bsub -o hello.out echo hello

END
