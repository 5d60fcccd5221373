perfmap-luajit(1)

# NAME

perfmap-luajit - read a running LuaJIT's functions, traces and stacks

# SYNOPSIS

*perfmap-luajit* [*-o* _FILE_] _PID_

*perfmap-luajit --stacks* [*--folded*] [*-o* _FILE_] _PID_...

*perfmap-luajit --follow* [*--journal-dir* _DIR_] [*--perf* _PERFPID_ *--stacks* _FILE_]
(_PID_... | *--serve*)

# DESCRIPTION

Reads LuaJIT 2.0 and 2.1 in any program that holds it: *luajit*, OpenResty, Tarantool,
an addon of Node.js. It needs no symbols or headers, and has no table of
versions: it finds each VM on the heap, and its offsets in the interpreter's own
machine code, with 64-bit references (GC64) or without.

The process is only read. It is never stopped, signalled or written to, and only
its private, resident pages are touched, so its memory does not grow.

By default it prints a map of the traces, of each function's bytecode, and of
the built-ins that are written in assembly. A map is right for the moment at
which it was made. Stock perf uses its traces; interpreted samples need
*perfmap-resolve*(1) and *perf record --user-regs=bx,r14*.

*--follow* keeps a journal instead, in which reused addresses and trace numbers
keep their names. With *--perf* it also attaches a BPF program to that perf's own
events, which walks the Lua stack at each sample. *perfmap-record*(1) does all
this for you.

# OPTIONS

*-o*, *--output* _FILE_
	Write the map there, whole or not at all. With *--follow*, the journal of the
	one process.

*--stacks*, *--folded*
	Without *--follow*: print where each coroutine and Tarantool fiber of these
	processes stands, with equal stacks counted together, the commonest first or as
	folded stacks. A line is the one at which the function stands. A suspended
	coroutine counts until it is collected. One that is running Lua ends in
	*[running]*; in a trace it is shown at the trace's start, and in the interpreter
	it is found by sampling its registers, which needs the rights of *perf record*.
	A stack that could not be read in five tries is *[changing]*.

*--alloc-event*, *--alloc*
	The two halves of *perfmap-record --alloc*. The first prints, a word a line, the
	options that make *perf record* break at the allocators of these processes. The
	second, with *--perf*, drives that perf, which must be started with *-D -1* and
	be stopped if this program ends. See ALLOCATIONS.

*--follow*
	Keep _/tmp/perf-PID.journal_ until SIGINT, SIGTERM or SIGHUP, the exit of every
	process, or the exit of the perf of *--perf*. It waits for a VM that is not
	there yet, and goes on through an exec. A second run continues the journal of
	the first.

*--journal-dir* _DIR_
	Keep the journals in _DIR_, as _PID-START.lua.journal_.

*--perf* _PERFPID_, *--stacks* _FILE_
	Walk the Lua stack for each sample of that running *perf record -k mono*, and
	write the stacks to _FILE_. *perfmap-resolve*(1) looks for
	_RECORDING.perfmap/lua-stacks_. The events may be counters, software events,
	tracepoints or probes. The forks of a followed process are followed from
	their first sample on, except on tracepoints and probes.

	Without BPF it warns once and goes on, and samples get their innermost Lua
	function only. A C function that the interpreter called has none: its caller is
	written only on the Lua stack, which perf does not copy.

*--serve*
	Print *ready*, or *ready without-walker*, then read PIDs from standard input, one a line, until its end
	or SIGTERM. Each is answered with _PID_ *on*, _PID_ *waiting* (it has no VM yet)
	or _PID_ *failed*. SIGINT is ignored.

*--max-bytes* _SIZE_, *--timeout* _SECONDS_
	End a search of one process's memory after so many bytes (4G), or so much of
	our CPU time (10). The smallest mappings are searched first.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# NAMES

A Lua function has no name of its own. It gets the first of these that exists:

. what its definition was assigned to, while the enclosing function is alive;
. a top-level *local* of its file that another function uses;
. a global, or a key of a module in *package.loaded*;
. a key of any other table, such as the methods of an *ffi.metatype*;
. a top-level *local* of another file.

Otherwise it is known by its file and line, as a whole file is (line 0). So is a
function whose closures are held under different names, as those from a factory
are. Code that was loaded from a long string is called
*[string "*_first line_*..."* _digest_*]*, which is all of it that is stored, and stripped bytecode without a name *?*. Stripped
bytecode has neither lines nor the names of variables, so all of a file's functions
that no table holds count as one.

# INLINED FUNCTIONS

A trace has no frames for the functions that it inlined. Its snapshots give them
exactly, but only at the points where the trace could be left. Between two such
points the bytecode is followed, through any calls whose function the trace names,
and the machine code is shared out by the keys, calls, stores and arithmetic in
it. Functions and lines inside a trace are therefore estimates. About nine samples in
ten get the right innermost function.

These remain:

- Work is placed where the compiler left it. A value that two functions compute, or
  that was moved out of a loop, counts for the first.
- A metamethod or a recursive call has no frame unless a snapshot lies in it. Its work
  goes to its caller, or to the function that runs next.
- Two built-ins in a row, in different functions, may get each other's calls to C.
- A trace runs the collector at its start, so that time goes to the function that is
  running there, not to those that allocate.

For exact figures on one module, call *jit.off(true, true)* at its top.

# THE VM'S STATE AND THE JIT'S HEALTH

The walker notes in each sample whether the VM was interpreting, in a trace, in C,
collecting, leaving a trace or compiling. The collector and the compiler get the
frames *[GC]* and *[JIT compiler]*, in place of their functions that have no symbol.

*perfmap-summary*(1) gives that split, the traces made and flushed, and for the
hottest functions the share that was interpreted and what is blacklisted. The counts
are lower bounds. The VM does not keep why it flushed, so the limit named is the one
that was nearest. It keeps the reasons of its last 64 aborts, until a flush.

# ALLOCATIONS

A hardware breakpoint on the VM's allocator gives each call's sizes. Frees do not
count, and a reallocation counts its growth. Bytes are sampled at uneven intervals,
so a block is as likely to be chosen as it is large. Nothing is written to the
target, and the breakpoint goes with perf.

Each call traps, for one to six microseconds. So the breakpoint is on in bursts that
cost a thread about 25 ms, and at most 75, with pauses that keep the loss near 6%.
A program that allocates little is watched all the time. Otherwise each burst is
scaled up to stand for its pause, by the time that the program would have taken
without the traps. Calls that are closer together than a trap lasts cannot be timed.
For such programs the total is only an order of magnitude, and shares are exact
among code that runs by turns within a burst, but not among long phases. Record for
ten seconds or more.

It watches one allocator in each process, and four different ones in all.

# RIGHTS

Reading needs what ptrace would: the same user where Yama allows it, or
*CAP_SYS_PTRACE*. The walker needs root, or *CAP_BPF* and *CAP_PERFMON*, and Linux
6.1 with _/sys/kernel/btf/vmlinux_. It must run in perf's PID namespace; the
targets may be in that one or below it. Set *PERFMAP_BPF_LOG* to see the verifier's log
if it refuses the program. Up to four walkers, of any runtimes, share one perf.

# EXAMPLES

```
perfmap-luajit --stacks 5120 5121

perfmap-luajit 5120 | perfmap-merge --pid 5120 && perf top -p 5120

perf record -k mono -F 99 --call-graph dwarf -o perf.data -p 5120 -- sleep 10 &
perfmap-luajit --follow --perf $! --stacks perf.data.perfmap/lua-stacks 5120
perfmap-resolve && perf report
```

# OVERHEAD

The walker runs in the target's time. A sample costs about 4 microseconds, and 0.2 to
0.8 more for each Lua frame: the most where the functions lie far apart in a large
heap. For 20 frames that is 0.1% to 0.2% at the default 99 Hz, and ten times as
much at 999 Hz. On a tracepoint, every other process on the machine pays
for one table look-up each time that it passes there; nothing of it is recorded.

Everything else is our own CPU time. A search takes as long as copying the heap.
*--follow* spaces its searches so that they take a twentieth of a CPU for one
process and a quarter for any number, and far less with the walker.

For outer frames the walker remembers which function a return address lies in, for
an eighth of the time for which that has held and at most a quarter of a second.

# LIMITS

x86-64 and arm64. One LuaJIT library in a process, with up to 1,024 VMs and 2 million
functions of 16 MiB each. Inlined functions need a LuaJIT of 2019 or later.

A stack has up to 256 Lua frames in 33 nested coroutines or VMs. A deeper one keeps
its innermost frames, under *Lua:[outer frames cut]*. C code that is more than
8 KiB below the VM keeps its Lua callers up to 128 KiB, in a process's first 8 VMs.
A coroutine or VM that C code runs is joined to the Lua frames around it if less
than 1 KiB of C stack lies between them.

The walker takes 4,096 processes, and holds 8 MiB of stacks for us. What does not
fit is dropped, and *perfmap-resolve*(1) reports how many.

Names are sought in the 200,000 tables and closures nearest to the modules,
globals and stacks, 16,384 keys of each, and may have 127 bytes. A chunk's digest
covers its first MiB.

Without the walker, traces are looked at every 10 ms and functions every 5 to 250
ms, or less often on large heaps. Code that comes and goes between two looks has
no name. A journal ends at 256 MiB.

# EXIT STATUS

0 done; 1 failed, as for a process that is no LuaJIT; 2 wrong usage; 3 a search
reached its limit, or some of the processes or files failed.

# SEE ALSO

*perfmap-record*(1), *perfmap-resolve*(1), *perfmap-formats*(5)
