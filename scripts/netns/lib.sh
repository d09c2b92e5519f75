# What the scripts here share. "make test-netns" runs each in namespaces of its own, so it leaves nothing behind.
set -eu
repo=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d) daemons=''
export PATH="$repo/bin:$PATH:/usr/sbin:/sbin"
cd "$work"

finish() {
	status=$?
	touch closing
	[ "$status" = 0 ] || tail -n 20 ./*.log
	for pid in $daemons; do kill -CONT "$pid" && kill "$pid" && wait "$pid"; done || true
	for lock in ./*/agent/*/*/lock; do flock "$lock" true; done
	rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' INT TERM

await() {
	deadline=$(($(date +%s) + 120))
	until sh -c "$2" >/dev/null 2>&1; do
		[ "$(date +%s)" -lt "$deadline" ] || { echo "FAILED: $1" && bjobs -a && bhosts && exit 1; }
		sleep 0.1
	done
	echo "ok: $1"
}
expect() {
	got=$(sh -c "$2" 2>&1 | tr '\n' ' ')
	[ "$got" = "$3 " ] || { echo "FAILED: $1: got '$got', not '$3'" && exit 1; }
	echo "ok: $1"
}
on() {
	host=$1
	shift
	ip netns exec "$host" scoria "$@" --dir "$host" 2>>"$host.log" &
	daemons="$! $daemons"
	echo $! >"$host.daemon"
}

# end sends a host's daemon a signal, and waits until it has gone.
end() {
	pid=$(cat "$1.daemon")
	kill -"$2" "$pid"
	wait "$pid" 2>/dev/null || [ "$2" = KILL ]
	daemons=$(printf '%s\n' $daemons | grep -vx "$pid")
}

# connect puts each host in a namespace, on one switch, at 192.0.2.1 and up.
connect() {
	# The names of namespaces are kept in /run, here a private one.
	mount -t tmpfs tmpfs /run
	ip link add switch type bridge && ip link set switch up
	number=0
	for host; do
		number=$((number + 1))
		ip netns add "$host"
		ip link add "to-$host" type veth peer name eth0 netns "$host"
		ip link set "to-$host" master switch up
		ip -n "$host" address add 192.0.2.$number/24 dev eth0
		ip -n "$host" link set eth0 up && ip -n "$host" link set lo up
	done
}

# pin_neighbours keeps the kernel from finding out by ARP that a host has gone, as behind a router or a firewall.
pin_neighbours() {
	number=0
	for host; do
		number=$((number + 1))
		card=$(ip -n "$host" -brief link show eth0 | awk '{print $3}')
		for other; do ip -n "$other" neighbour replace 192.0.2.$number lladdr "$card" dev eth0 nud permanent; done
	done
}

cat >gate <<'END'
echo "$LSB_JOBID $LSB_HOSTS" >>starts
echo $$ >"$1.pid"
until [ -e "$1" ] || [ -e closing ]; do sleep 0.05; done
exit "${2:-0}"
END
