#!/usr/bin/env bash
# What --every costs on a busy Express server, over one whole cycle: a window's sampling, the start of
# the next, and the resolving. Longer windows cost less.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=usage.bash
source "$TESTS/bench/usage.bash"

# The length that the systemd unit has by default.
EVERY=${EVERY:-60}

start_busy_server
start_ready perfmap-record -q --every "$EVERY" -o windows -p "$SERVER" -- sh -c 'echo ready; exec sleep 3600'
sleep 2
began=$EPOCHREALTIME cpu=$(tree_cpu_seconds "$PID") written=$(tree_written_bytes "$PID")
sleep $((EVERY - 3))
# Memory peaks where two windows overlap, or while one is resolved.
until compgen -G 'windows/*.data' >/dev/null; do tree_memory_mib "$PID"; done >memory
sleep "$(calc "(left = $began + $EVERY - $EPOCHREALTIME) > 0.3 ? left : 0.3")"
seconds=$(calc "$EPOCHREALTIME - $began")
goal "percent of a CPU, with windows of $EVERY s" "$(calc "100 * ($(tree_cpu_seconds "$PID") - $cpu) / $seconds")" '< 1'
goal 'MB written in a minute' "$(calc "($(tree_written_bytes "$PID") - $written) / 1e6 * 60 / $seconds")" '< 5'
goal 'MiB of memory at the peak' "$(sort -g memory | tail -1)" '< 100'
figure 'MB kept in a minute' "$(printf '%.2f' "$(calc "$(du -cb windows/*.data | tail -1 | cut -f 1) / 1e6 * 60 / $EVERY")")"
