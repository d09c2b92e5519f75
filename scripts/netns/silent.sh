#!/bin/sh
# Three masters, an agent and a submit-only host, each in a network namespace. A follower's packets are dropped, and
# the leader is restarted.
#
# With a number, it measures instead. A follower is dead, stopped or cut off for a minute. The leader is then restarted
# that many times by each of SIGTERM and SIGKILL, and timed from the signal until an agent's bsub has returned.
. "$(dirname "$0")/lib.sh"
export SCORIA_DIR="$work/h1"
connect m1 m2 m3 h1 login
pin_neighbours m1 m2 m3 h1 login

address() { echo "192.0.2.${1#m}:7869"; }
start() { on "$1" master --listen "$(address "$1")" --join "$(address m1),$(address m2)" --token-file master.token; }
with_role() { scoria members | sed -n "s/^192\.0\.2\.\(.\).* $1 .*/m\1/p" | head -1; }
settle() { await "$1" "test \"\$(scoria members | grep -c follower)\" = $2"; }

# restart_leader leaves no majority until that master is back.
restart_leader() {
	leader=''
	until [ -n "$leader" ]; do leader=$(with_role leader); done
	began=$(date +%s.%N)
	end "$leader" "$1"
	start "$leader"
}

mkdir -p m1/conf
echo LSF_ROOT_USER=Y >m1/conf/lsf.conf
on m1 master --listen "$(address m1)"
await 'the first master is up' 'SCORIA_DIR=m1 lsid'
scoria token master --dir m1 >master.token
scoria token agent h1 --dir m1 >h1.token
scoria token agent login --dir m1 >login.token
start m2
start m3
on h1 agent --master "$(address m1)" --token-file h1.token --slots 4
on login agent --master "$(address m1)" --token-file login.token --slots 0
settle 'there are three' 2
await 'both agents know all three' 'test "$(cat h1/agent/*.masters login/agent/*.masters | wc -l)" = 6'

measure() {
	silent=$(with_role follower)
	case $1 in
	dead) end "$silent" KILL ;;
	stopped) kill -STOP "$(cat "$silent.daemon")" ;;
	dropped) ip link set "to-$silent" nomaster ;;
	esac
	sleep 60
	for signal in TERM KILL; do
		for _ in $(seq "$2"); do
			restart_leader $signal
			bsub true >/dev/null 2>>bsub.log
			echo "$began $(date +%s.%N)" >>"$1.$signal"
			sleep 2
		done
		awk '{print $2 - $1}' "$1.$signal" | sort -n | awk -v case="follower $1, leader by SIG$signal:" '
			{took[NR] = $1}
			END {printf "%-38s median %.1f s, from %.1f to %.1f s\n", case, took[int((NR + 1) / 2)], took[1], took[NR]}'
	done
	case $1 in
	dead) start "$silent" ;;
	stopped) kill -CONT "$(cat "$silent.daemon")" ;;
	dropped) ip link set "to-$silent" master switch ;;
	esac
	settle 'it is back' 2
}
if [ $# -gt 0 ]; then
	for fault in dead stopped dropped; do measure $fault "$1"; done
	exit
fi

submit_at() {
	for host; do
		SCORIA_DIR=$host bsub -K 'echo $LSB_JOBID >>starts' >>acknowledged 2>>bsub.log
		echo "ok: a job from $host has run"
	done
}

silent=$(with_role follower)
echo "Cutting $silent off; its packets vanish."
ip link set "to-$silent" nomaster
for host in h1 login; do
	await "$host has given up its connection, and dials in vain" \
		"ip netns exec $host ss -Htn state syn-sent dst $(address "$silent") | grep ."
done
for signal in TERM KILL; do
	echo "Restarting the leader by SIG$signal."
	restart_leader $signal
	submit_at h1 login "$leader"
done

echo 'Restarting an agent, with the silent master first on its list.'
end login TERM
on login agent --master "$(address "$silent"),$(address "$leader")" --token-file login.token --slots 0
await 'it is back' 'SCORIA_DIR=login lsid'

echo "Joining $silent again, and cutting the leader off."
ip link set "to-$silent" master switch
settle 'it follows' 2
ip link set "to-$(with_role leader)" nomaster
submit_at h1 login
expect 'each job that was acknowledged started once' 'sort starts' "$(tr -dc '0-9\n' <acknowledged | sort | paste -sd' ')"
