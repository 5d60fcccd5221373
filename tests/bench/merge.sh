#!/usr/bin/env bash
# perfmap-merge beside sort(1), which does less, and at ten times the input.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

make_map() {
	awk -v count="$1" 'BEGIN {
		srand(1)
		for (i = 0; i < count; i++)
			printf "%x %x JS:*handler%d /srv/app/module%d.js:%d:9\n",
				int(rand() * count * 16) * 32, 32 + int(rand() * 400), i, i % 500, i % 900
	}'
}

make_map 100000 >small.map
make_map 1000000 >large.map
measure perfmap-merge small.map
small=$CPU
figure '100,000 entries' "$CPU s, $MEMORY MiB"
measure perfmap-merge large.map
large=$CPU
figure '1,000,000 entries' "$CPU s, $MEMORY MiB"
measure env LC_ALL=C sort --parallel=1 large.map
goal 'merge / sort' "$(calc "$large / $CPU")" '<= 1.5'
goal 'time at ten times the input' "$(calc "$large / $small")" '<= 15'
