#!/bin/sh
# Drives real LSF clients against a cluster in a temporary folder. "make test-clients" runs it. Install them with:
#
#     micromamba create -y -p ~/.cache/scoria-clients/dask -c conda-forge dask-jobqueue
#     micromamba create -y -p ~/.cache/scoria-clients/parsl -c conda-forge parsl
#     micromamba create -y -p ~/.cache/scoria-clients/mpich -c conda-forge mpich
#     micromamba create -y -p /opt/apptainer -c conda-forge apptainer    # where every user can run it
#     apt-get install --no-install-recommends toil r-cran-batchtools openmpi-bin libopenmpi-dev
#
# The last three need root. They are scripts that "make test" also runs if it finds their programs.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
own_home=$HOME
clients=${CLIENTS:-$HOME/.cache/scoria-clients}
work=$(mktemp -d "${TMPDIR:-/tmp}/scoria-clients-XXXXXX")
export PATH="$here/../../bin:$PATH:$clients/parsl/bin" SCORIA_DIR="$work/state" HOME="$work" USER="$(id -un)"
# Without these, the clients report their use, or look for a cloud.
export DO_NOT_TRACK=1 OTEL_SDK_DISABLED=true PARSL_TRACKING=false AWS_EC2_METADATA_DISABLED=true TOIL_AWS_ZONE=us-west-2a TOIL_AWS_REGION=us-west-2
export PYTHONDONTWRITEBYTECODE=1

scoria up --slots 4 --listen 127.0.0.1:0 --http 127.0.0.1:0 2>"$work/daemon.log" &
daemon=$!
finish() {
	bkill -s KILL 0 >/dev/null 2>&1 || true
	kill "$daemon" 2>/dev/null && wait "$daemon"
	# The supervisor leaves once it has neither an agent nor a job.
	while [ -S "$(echo "$work"/state/agent/*/*/supervisor.sock)" ]; do sleep 0.05; done
	rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' INT TERM
until lsid >/dev/null 2>&1; do
	kill -0 "$daemon" 2>/dev/null || { cat "$work/daemon.log" >&2 && exit 1; }
	sleep 0.05
done
eval "$(scoria env)"

status=0
drive() {
	mkdir "$work/$1"
	if (cd "$work/$1" && timeout 150 "$2" "$here/$3") >"$work/$1.log" 2>&1; then
		echo "ok    $1"
	else
		echo "FAIL  $1" && tail -n 40 "$work/$1.log" && status=1
	fi
}
drive dask "$clients/dask/bin/python" with_dask.py
drive parsl "$clients/parsl/bin/python" with_parsl.py
drive toil /usr/bin/python3 with_toil.py
drive batchtools /usr/bin/Rscript with_batchtools.R
script() {
	if (cd "$here/../.." && HOME=$own_home PATH=$PATH:$clients/mpich/bin:/opt/apptainer/bin \
		go test -count=1 -v ./internal/test/e2e -run "^TestScripts/$1\$") 2>&1 | tee "$work/$1.log" | grep "PASS: TestScripts/$1 " >/dev/null; then
		echo "ok    $1"
	else
		echo "FAIL  $1" && tail -n 40 "$work/$1.log" && status=1
	fi
}
script openmpi
script mpich
script containers
exit $status
