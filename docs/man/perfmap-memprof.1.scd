perfmap-memprof(1)

# NAME

perfmap-memprof - convert a memprof or sysprof stream of Tarantool's LuaJIT

# SYNOPSIS

*perfmap-memprof* [*--format* map|report|folded|perf-data] [_OPTION_]... [_FILE_]

# DESCRIPTION

Reads what *misc.memprof.start*() or *misc.sysprof.start*() wrote, from _FILE_ or
from standard input, in one pass. It finds the kind and version by itself:
memprof 1, 2 and 3 (Tarantool 2.7.1 to 3.x), the draft of memprof 2 that was
never released, and sysprof 1 and 2.

# OPTIONS

*-f*, *--format* _FORMAT_
	See *FORMATS*. The default is _map_, or _report_ if one of the next two
	options is given.

*--leak-only*
	Only the memory that is live at the end of a memprof stream.

*--human-readable*
	A report's sizes in KiB, MiB and GiB.

*--tiers*
	In _folded_ and _perf-data_, keep bytecode (Lua:~cart.lua:41) and each trace
	(Lua:\*cart.lua:41 [trace 12]) apart.

*--lua-only*
	Leave sysprof's host stacks out, but for Tarantool's ev_run. The profiler cuts
	each at another place, which splits one Lua function over several towers of a
	flame graph.

*--maps* _FILE_, *-p*, *--pid* _PID_
	The mappings of the profiled process: a copy of its /proc/_PID_/maps, or the
	process itself while it runs. See *C NAMES*.

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole.

*-h*, *--help*, *--version*
	Show the help or the version.

# FORMATS

## map

The stream's symbols as a perf map, sorted and free of overlaps, with those
announced among the records: Lua functions, C functions, and traces in memprof 2,
which alone gives their addresses. Where an address was reused, its last owner
has it. Lua functions are data, so perf itself names nothing by this map: give it
to *perfmap-resolve*(1).

A stream has no sizes, so most are upper bounds, and code that the stream does
not list can get the name of the entry below it.

Lua function
	Exact if it was loaded or freed while memprof ran. Otherwise up to the next
	function or any other block seen, and 16 KiB at most.

Trace
	Up to the next trace, within an aligned 64 KiB.

C function
	Exact if its file is read. Otherwise up to the next known function: 64 KiB at
	most in a GCC-linked object whose static functions are listed, else 4 KiB.

## report

For memprof, the report of Tarantool 3.3. ALLOCATIONS, REALLOCATIONS and
DEALLOCATIONS have a row for each site: its events, the bytes obtained and
released, and under "Overrides" the sites whose blocks it resized or freed.
HEAP SUMMARY has the live bytes of each name. ALIASES has the source of each chunk
whose name has several lines.

For sysprof, Tarantool's layout and names with the stacks of _folded_: each frame
followed by a semicolon, then a tab and the count, heaviest first.

## folded

For sysprof, a line for each stack, root first, with its samples. The
interpreter's frames on the host stack are replaced by the Lua frames that they
ran. A Lua frame has the line where its function is defined. The counts add up to
the samples. The profiler leaves some things out:

- the innermost host frames (about eight), and in mode L all of them;
- the Lua frames of the code that resumed the running coroutine;
- a trace's callers: its samples have only the function where it began;
- the Lua stack in some states, whose samples end in [GC], [interpreter],
  [trace exit], [JIT recorder], [JIT optimizer] or [JIT assembler].

A sample in Tarantool's event loop (ev_run) comes with the Lua stack of the fiber
that yielded last, which is dropped. In mode L nothing gives such a sample away,
so it counts for the call that yielded: record servers in mode C.

For memprof, a line for each site, such as "Lua:cart.lua:44 35200", with the line
that was running, or the one where a trace began. The weight is the bytes
allocated, a resize counting with its new size, or with *--leak-only* the bytes
still live. A first line of weight 0 gives *perfmap-flame*(1) the unit.

In a name, a semicolon becomes a colon, and control characters and bytes that are
not UTF-8 become \\xHH. A function that the stream does not list is
Lua:0xADDRESS:LINE.

## perf-data

A recording for *perf report*, *perf script* and *perf diff*. For sysprof it has
the samples of _folded_, in the event "sysprof". For memprof it has the events
"allocated" and "live", with one sample for each site whose period is its bytes.
The symbol is the function, and *--sort srcline* gives the line.

The names are in generated files under _FILE_.perfmap/ and in perf's build-id
cache; without *-o*, only in the cache. A stream has no process and no clock, so
the PID (4194304), the times and the order of the samples mean nothing.

# C NAMES

A stream lists the functions of each object's .symtab, or only the exports of a
stripped one; memprof 1 and 2 list none. A frame on a host stack is named by the
map's bounds, so in a stripped object it may get the name of the export below
it; where the next is over 1 KiB away, only the first 256 bytes count.

With *--maps* or *--pid* the mapped files and their installed debug files are read
too, for true sizes and static functions. What still has no name shows its
library, as "CFUNC 0x7f0f59fd0139 (bare.so+0x1139)" or, on a host stack,
"[bare.so]" instead of "[unknown]".

A file that is missing, or whose symbols contradict the stream's, is left out with
a warning. To read files that were copied from another machine, change their
paths in the maps file.

# DIFFERENCES FROM TARANTOOL'S PARSERS

Live memory
	"holds" is what is live at the end. A block belongs to the site that last
	allocated or resized it, so allocs less frees is its live blocks. Tarantool
	charges a resize to the former owner, and ignores that of a block that is
	older than the profile. A request that the allocator refused changes nothing.

Reused addresses
	Functions that share an address in turn, and traces that share a number,
	have their own rows. From 2.11.2 and 3.0.0 Tarantool merges them under the
	first name. A freed function's name is never inherited.

C sites
	Only a symbol at that very address names one; Tarantool takes the nearest
	below, of any library. Names are demangled, and lose their @VERSION. Of
	aliases, the one with the fewest leading underscores is shown.

Ties
	Rows with equal counts are in the order of their names.

Aliases
	A listing has the empty lines too, so that its numbers are those of the rows.

Versions
	Every version is read, and gets the layout of 3.3: "123B" for "123 bytes",
	and aliases for chunks of several lines. Numbers are exact to 64 bits.

Cut and damaged streams
	Every record before the bad place is used. Tarantool prints no report.

Terminals
	There, control bytes in a chunk's name are shown as \\xHH.

sysprof
	No Lua frame is dropped, repeated or misplaced, the innermost one included.
	Samples in traces and in mode L have their frames, where Tarantool prints an
	empty stack. A semicolon in a name does not split it.

# EXAMPLES

```
perfmap-memprof --leak-only --human-readable memprof.bin
perfmap-memprof --format report --pid 4211 memprof.bin
xz -dc sysprof.bin.xz | perfmap-memprof --format folded | perfmap-flame > cpu.html
perfmap-memprof --format perf-data -o perf.data memprof.bin
perf report --sort sym,srcline
```

To name interpreted Lua in a recording of the same run, made with
*perf record --user-regs=bx,r14*:

```
perfmap-memprof memprof.bin | perfmap-resolve -i perf.data -o named.data --map -
```

# OVERHEAD

None on the profiled process: *--pid* reads only its mappings and their files.
Time is linear in the stream, and the C table that version 3 repeats is compared,
not parsed. Memory follows the symbols, the distinct sites or stacks, and the most
blocks that were live at once, at 30 to 200 bytes each.

# LIMITS

A stream may have any length, and 2^30 distinct sites. A record, and so a chunk's
name, may have 64 MiB, and each stack of a sample 65,536 frames; more counts as
damage. A maps file may have 64 MiB.

Outside reports, a chunk that is known only by its source is called by the first
60 bytes of its first line, so two that begin alike share a name. In _perf-data_ a
stack keeps its innermost 8,000 frames, with a warning; perf shows 127 unless
given *--max-stack*.

A stream has no checksum, so damage that leaves a valid record goes unnoticed.
Built-ins are known by their numbers in Tarantool 2.10 to 3.3.

# EXIT STATUS

0 done; 1 failed, as for an empty or foreign file or an unknown version; 2 wrong
usage; 3 the stream is cut or damaged, and the output covers every record before
the offset that the message gives.

# SEE ALSO

*perfmap-resolve*(1), *perfmap-flame*(1), *perfmap-formats*(5)
