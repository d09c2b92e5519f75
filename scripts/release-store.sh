#!/bin/sh
# Writes the store and the backup by which later versions show that they still read this one's:
#     unshare --mount --net --uts sh scripts/release-store.sh
# It needs root, and a new format: the files of one that has been released are never written again.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
format=$("$checkout/bin/scoria" --version | sed 's/.*format \([0-9]*\).*/\1/')
kept=$checkout/internal/test/release/testdata/stores/format-$format
[ ! -e "$kept" ] || { echo "$kept exists" >&2 && exit 1; }

# Nothing of this machine is to be in them.
if [ "${1:-}" != inside ]; then
	mount -t tmpfs tmpfs /srv && hostname head && ip link set lo up && cp -a "$checkout/bin" /srv
	exec env -i PATH=/srv/bin:/usr/bin:/bin SCORIA_DIR=/srv/state sh "$checkout/scripts/release-store.sh" inside
fi
cd /srv
unset OLDPWD
await() {
	tries=0
	until eval "$1" >/dev/null 2>&1; do
		[ $((tries += 1)) -lt 250 ] || { echo "never came true: $1" && tail ./*.log && exit 1; } >&2
		sleep 0.1
	done
}
is() { await "[ \"\$(bjobs -noheader -o stat '$2' | sort -u)\" = $1 ]"; }
master() {
	scoria master --conf conf --listen 127.0.0.1:7869 "$@" 2>>master.log &
	master=$!
	await lsid
}
agent() {
	scoria token agent "$1" >"$1.token"
	scoria agent --dir "$1" --master 127.0.0.1:7869 --token-file "$1.token" --slots 4 2>"$1.log" &
	agents="$agents $!"
	await "bhosts $1 | grep ' ok '"
}
agents='' master=''
clear_up() {
	set +e
	touch /srv/over
	bkill -r -u all 0 >/dev/null 2>&1
	kill -CONT $agents 2>/dev/null
	# A job that is stopped ends only once its agent has had the order.
	(await '! grep -qs "until . -e /srv/ove[r]" /proc/[0-9]*/cmdline')
	kill $master $agents 2>/dev/null
	wait
}
trap clear_up EXIT
long='until [ -e /srv/over ]; do sleep 0.2; done'

mkdir conf
cat >conf/lsb.queues <<'END'
Begin Queue
QUEUE_NAME = normal
PRIORITY = 30
FAIRSHARE = USER_SHARES[[default, 1]]
End Queue
Begin Queue
QUEUE_NAME = urgent
PRIORITY = 70
PREEMPTION = PREEMPTIVE
End Queue
Begin Queue
QUEUE_NAME = cloud
HOSTS = none
End Queue
END
parameters() { printf 'Begin Parameters\nHISTORY_PERIOD = 36500\nMAX_USER_PRIORITY = 100\nHOST_GRACE = %s\nEnd Parameters\n' "$1" >conf/lsb.params; }
parameters 1s

# These end up in the checkpoint.
master --checkpoint-after 1
agent h1
scoria resource create verilog 10
bsub -J 'done[1-3]' -P chip -o out.%I 'i=0; while [ $((i += 1)) -lt 50000 ]; do :; done'
bsub -J failed exit 3
bsub -J running -M 1GB -W 900000:00 -R 'rusage[verilog=2]' "$long"
printf '#!/bin/sh\n#BSUB -J "held[1-20,100]%%10"\necho kept script\n' | KEPT=variable bsub -H
is DONE 1 && is EXIT 2 && is RUN 3
for _ in $(seq 40); do badmin qinact cloud && badmin qact cloud; done >/dev/null
kill $master && wait $master

# These stay in the log.
master
agent h2
agent h3
kill $! && await 'scoria host remove h3' && scoria token revoke h3
bsub -J waiting -w 'done(1) && ended(3)' true
bsub -J moved -H true
bmod -sp 70 6 && btop 6 && bkill '4[20]'
bsub -J lapsing -m h1 -R 'rusage[verilog=1:duration=1s]' "$long"
bsub -J busy -m h1 'timeout 3 sh -c "while :; do :; done"; sleep 9'
bsub -J released -w 'ended(8)' -m h1 true
is DONE 9
bsub -K -J wide -n 4 -R 'span[ptile=2]' blaunch hostname
brequeue 7 && await 'bhist -l 7 | grep -i requeue' && is RUN 7
bsub -J urgent -q urgent -m h1 -n 3 sleep 1
is DONE 11 && is RUN 7 && is RUN 3
bsub -J killed -H true && bsub -J killed -H true && bkill -J killed 0
bsub -J stopped -m h2 "$long" && is RUN 14 && bstop 14 && is USUSP 14

h2=$(echo $agents | cut -d ' ' -f 2)
kill -STOP "$h2" && is UNKWN 14 && kill -CONT "$h2" && is USUSP 14
parameters 876000h
agent h4
spool=$(echo h4/spool/*) && rmdir "$spool"
echo true | bsub -J returned -m h4
await 'bhosts -w h4 | grep Fault' && badmin hclose -C 'bad disk' h4

cat >conf/lsb.pools <<'END'
Begin InstanceType
NAME   SLOTS  MEM  PRICE
small  2      4GB  0.1
End InstanceType
Begin Pool
NAME = burst
QUEUE = cloud
PROVIDER = local
INSTANCE_TYPES = small
MAX_COUNT = 1
IDLE_TIME = 1s
MARKET = spot
End Pool
END
badmin reconfig
bsub -J pooled -q cloud -rn "$long" && is RUN 16
scoria host reclaim cloud-dy-burst-1 --in 1s && is EXIT 16
await '! bhosts -w | grep burst' && await '[ -z "$(ls state/pools/*)" ]'
badmin qclose cloud

bkill -s WINCH 3
scoria resource create wafers 5 --non-replenishable
bsub -J unspent -m h1 -R 'rusage[wafers=1]' -o /missing/out true && is EXIT 17
bsub -J kept -m h1 echo result && is DONE 18

scoria label add nightly && scoria label set nightly h2
scoria resource create spare 1 && scoria resource delete spare
brsvadd -n 1 -u root -m h2 -b 2100:1:1:0:0 -e 2100:1:2:0:0 && brsvadd -s -m h4 && brsvdel 'system#1'
scoria token user ana >/dev/null && scoria token user bo >/dev/null && scoria token revoke --user bo

bgadd -L 2 /regress && bgadd /idle && bgdel /idle
bsub -J 'rerun[1-3]' -g /regress -m h1 exit 1 && is EXIT 19
brequeue -e -H '19[2-3]' && bmod -M 2GB '19[3]' && btop '19[3]'

bpost -d 'step 2' 3 && bkill -C 'not needed' '19[2]' && bmod -R 'rusage[verilog=3]' 3

# One roster stays, and the other is cut within two minutes of its wait's end.
for _ in $(seq 17); do bsub -J step -H true; done
bsub -J last -w 'ended(step)' true
! bwait -t 1s -w 'done(step)' && sleep 125

# A dependent that was released waits again.
bsub -J parent -m h1 true && is DONE 38
bsub -J child -H -w 'done(38)' true && brequeue -d -H 38

# Another cluster's job is imported, and then a later run of it, which withdraws its first end.
scoria export --lsb-acct | awk '$4 == 8 { sub(/ 8 /, " 40 "); sub(/"scoria=[^"]*"/, "\"\""); print }' >lsb.acct
scoria import lsb.acct
awk '{ $3 += 30; $11 += 30; print }' lsb.acct | scoria import -

# Its last run was submitted anew, and is taken for another job until the run before that comes.
awk '{ $3 += 90; $8 += 80; $11 += 90; print }' lsb.acct | scoria import -
awk '{ $3 += 85; $11 += 85; print }' lsb.acct | scoria import -

# A pack that is just large enough to enter in steps waits for a closed host, each job with a variable of its own.
seq 513 | sed 's/.*/-m h4 -env all,SEED=& true/' >pack && bsub -pack pack >/dev/null

# A restored store is a compact one.
mkdir -p "$kept"
scoria backup "$kept/backup"
chmod 644 "$kept/backup"
scoria restore --dir restored --last-id 553 "$kept/backup"
tar -C restored --owner=0 --group=0 -czf "$kept/state.tar.gz" conf master/store master/store.mark
