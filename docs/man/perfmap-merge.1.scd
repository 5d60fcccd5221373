perfmap-merge(1)

# NAME

perfmap-merge - make one sorted, overlap-free, demangled perf map

# SYNOPSIS

*perfmap-merge* [*--tiers*] [*--pid* _PID_ | *-o* _FILE_] [_MAP_...]

# DESCRIPTION

Where entries of a map overlap, perf usually picks the stale one, and it shows
each tier of a function as a row of its own. *perfmap-merge* reads each _MAP_ in
order, or standard input, and writes a map in which:

- a later entry has evicted the whole of every earlier one that it touches;
- each JS and Lua function has one name, whatever compiled it;
- C++ and Rust names are demangled;
- every line is one that perf reads whole.

Names from other runtimes pass through. Input may have *0x*, capitals, tabs,
CRLF, a byte-order mark, blank lines, *#* comments and no final newline. Other
lines are skipped and reported.

A map has no time, so it is right for code as it is now: use it with *perf top*
or bpftrace. For a recording, *perfmap-resolve*(1) names each frame as it was at
its sample.

# OPTIONS

*-o*, *--output* _FILE_
	Write _FILE_, whole or not at all. It may be one of the inputs, but not a
	map that a process is writing.

*-p*, *--pid* _PID_
	Add to the map that perf reads for this process, inside its container if it
	has one. With no _MAP_, and nothing on standard input, tidy that map.

*--tiers*
	Keep the generator's names, such as *JS:~total* and *JS:\*total*.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# BESIDE A LIVE WRITER

If any process has the map open for writing, the file is never replaced or truncated. The
whole lines that are there are rewritten in place, and padded with newlines.

What does not fit is appended if the writer appends too, as *perfmap-inject*(1)
does. V8's *--perf-basic-prof* does not, and no other process is trusted to.
Beside those, old entries stay (at worst in
their old spelling, with a warning), new ones are added as far as there is room,
and the status is 3 if some were left out.

A symbolic link at the map's path is refused, and so is a file that belongs to
neither root, the caller nor the process's user.

# EXAMPLES

```
perfmap-luajit 5120 | perfmap-merge --pid 5120 && perf top -p 5120
perfmap-merge -o all.map monday.map tuesday.map
```

# OVERHEAD

None on the process: only its descriptor table is read.

# LIMITS

A line may have 64 MiB. Memory is up to twice the input, and 60 bytes an entry. A
map that is rewritten in place may have 2 GiB. A mangled name of over 1,024 bytes,
or one that would expand beyond 64 KiB, stays mangled.

The rewrite in place is one write, with signals blocked. SIGKILL during that very
call can leave some lines lost and others doubled.

# EXIT STATUS

0 done; 1 failed, as for a file with no entry; 2 wrong usage; 3 some lines were
bad or did not fit.

# SEE ALSO

*perfmap-formats*(5), *perfmap-resolve*(1)
