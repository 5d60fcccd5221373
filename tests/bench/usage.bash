# shellcheck shell=bash
# What a process and all below it have used so far. Children that were waited for count too.

tree_of() {
	local child

	echo "$1"
	for child in $(children_of "$1"); do tree_of "$child"; done
}

# tree_files PID NAME prints that file of /proc for each of them.
tree_files() {
	local pid

	for pid in $(tree_of "$1"); do cat "/proc/$pid/$2" 2>/dev/null || true; done
}

tree_cpu_seconds() {
	local pid

	{
		for pid in $(tree_of "$1"); do cat "/proc/$pid"/task/*/schedstat 2>/dev/null || true; done |
			awk '{ print $1 / 1e9 }'
		tree_files "$1" stat | sed 's/.*) //' | awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hz }'
	} | awk '{ sum += $1 } END { print sum }'
}

tree_written_bytes() { tree_files "$1" io | awk '/^wchar/ { sum += $2 } END { printf "%.0f\n", sum }'; }

# Pages that several processes share are counted once.
tree_memory_mib() { tree_files "$1" smaps_rollup | awk '/^Pss:/ { sum += $2 } END { print sum / 1024 }'; }

# start_busy_server sets SERVER to an Express server that is warm, and under load from now on.
start_busy_server() {
	local url

	NODE_PATH=/usr/share/nodejs start_ready node "$WORKLOADS/shop-server.js"
	# shellcheck disable=SC2034
	SERVER=$PID url=http://127.0.0.1:$(cut -d ' ' -f 2 "$LOG")/shelves/shelf3
	wrk -t 1 -c 16 -d 2 "$url" >/dev/null
	start wrk -t 1 -c 16 -d 1h "$url"
}
