#!/usr/bin/env bash
# What the walker of plain Lua's stacks costs its target, by the walker's own time stamps.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

perfmap-record -q -F 999 -- lua5.1 "$(command -v luacheck)" --no-config --ignore '.*' -- \
	/usr/share/lua/5.1/luacheck{,,} >/dev/null
read -r micros frames < <(luajit "$WORKLOADS/lua/walks.lua" perf.data.perfmap/puc-stacks |
	awk '{ time += $1; frames += $2 } END { print time / NR / 1000, frames / NR }')
figure 'mean walk in luacheck under Lua 5.1' "$(printf '%.1f microseconds, %.0f entries' "$micros" "$frames")"
goal "those at 999 Hz, % of the target's time" "$(calc "$micros * 999 / 10000")" '< 1'
figure 'samples whose Lua function has a name, %' "$(perfmap-fold --frames script |
	awk '{ all += $NF } /Lua:[^ ;]+ [^ ;]+(;\[GC\])? [0-9]+$/ { named += $NF } END { print 100 * named / all }')"
