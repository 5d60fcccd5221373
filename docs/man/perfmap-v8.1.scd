perfmap-v8(1)

# NAME

perfmap-v8 - read a running Node.js's code and stacks

# SYNOPSIS

*perfmap-v8* [*-o* _FILE_] _PID_

*perfmap-v8 --follow --perf* _PERFPID_ *--stacks* _FILE_ [*--journal-dir* _DIR_] [*--no-await*]
(_PID_... | *--serve*)

# DESCRIPTION

Reads Node.js 16 to 26: official and shared-library builds, stripped or not, with
all of their Workers and other isolates. It takes V8's layouts from the *v8dbg\_*
constants that Node exports, and checks the type of each object that it reads.

The process is only read. It is never stopped, signalled or written to, and gets
no thread, mapping or descriptor. Only its private, resident pages are touched, so
its memory does not grow. It need not be responsive: a runaway regular expression
or a full heap is read like anything else.

By default it prints a map of the compiled functions, regular expressions and
WebAssembly, and of the builtins where no ELF symbol names them. A map is right
for the moment at which it was made, since V8 moves and replaces code. It has no
interpreted functions, inlined functions or lines.

*--follow* has all of those. It attaches a BPF program to a running perf's own
events. At each sample that program copies the whole stack, and the ids of the
functions on it, which outlast any move. *perfmap-v8* then looks up the functions
that are new to it, and writes a journal and a file of stacks for
*perfmap-resolve*(1). *perfmap-record*(1) does all this for you.

# OPTIONS

*-o*, *--output* _FILE_
	Write the map there, whole or not at all. With *--follow*, the journal of the
	one process.

*--follow*
	Keep _/tmp/perf-PID.journal_ until SIGINT, SIGTERM or SIGHUP, the exit of every
	process, or perf's. The journal lists only the code that was sampled, so it
	serves that one recording.

*--perf* _PERFPID_, *--stacks* _FILE_
	Walk the stack for each sample of that running *perf record -k mono*, and write
	the stacks to _FILE_. *perfmap-resolve*(1) looks for
	_RECORDING.perfmap/v8-stacks_. The events may be counters, software events,
	tracepoints or probes. Give perf *--call-graph dwarf,512*: the walker goes on
	where perf's dump ends, so the dump can be small.

*--journal-dir* _DIR_
	Keep the journals in _DIR_, as _PID-START.v8.journal_.

*--no-await*
	Leave out the functions that await the running one.

*--serve*
	Print *ready*, or *ready without-walker* if BPF cannot be used. Then read PIDs
	from standard input, one a line, until its end or SIGTERM. Each is answered
	with _PID_ *on* or _PID_ *failed*. SIGINT is ignored.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# CALLERS ACROSS AWAIT

An async function that has been resumed is called by the event loop, not by the
code that wanted its result. So the functions that await it are put above it, and
above a frame *[await]*, each at the line of its *await*:

```
...;JS:checkout /srv/app.js:8:24;JS:total /srv/cart.js:3:21;[await];JS:price /srv/db.js:5:21
```

The chain is the one that *Error.stack* shows. It goes through *Promise.all*,
*allSettled*, *any* and *race*, through *then*, through async generators, and through
returned promises, though a function that has returned is not shown. It ends at a
promise that several wait for, or that nothing waits for yet, and after 128
promises. Timers, emitters and I/O callbacks have no such callers.

# OVERHEAD

The walker runs in the sampled thread, for some 10 to 30 microseconds a sample.
That time grows with the stack's depth. *perfmap-v8* reads the process only for
code that it has not met yet, and now and then to confirm compiled code. Where
it may, it runs at nice -10, so that it gets there before short-lived code is gone.
A function that V8 has collected by then stays unnamed: V8's own lists of scripts and
functions tell it from a live one.

A map reads all of the resident heap once.

# LIMITS

Reading needs the right to trace the process. The walker also needs root, or
CAP_BPF and CAP_PERFMON, and Linux 5.17 or later with BTF. Without those, use
*perfmap-inject*(1).

A stack is cut at 1 MiB or 6000 frames. A function that is collected, or whose
pages are swapped out, before it is looked up stays unnamed. So do the JavaScript
frames of a sample that was not walked. If only a caller's compiled code is gone,
it keeps its name but loses the functions that were inlined into it.

Deno exports none of V8's constants, and cannot be read. Nor can a V8 with pointer
compression, such as Electron's.

# EXIT STATUS

0 on success, 1 on failure, 2 for wrong usage, and 3 if only some of the processes
could be followed.

# EXAMPLES

Name compiled code for *perf top*:

```
perfmap-v8 4211 | perfmap-merge --pid 4211
perf top -p 4211
```

What *perfmap-record -p 4211* does, by hand:

```
perf record -k mono -F 99 --call-graph dwarf,512 -p 4211 -o app.data -- sleep 10 &
perfmap-v8 --follow --perf $! --stacks app.data.perfmap/v8-stacks 4211
wait
perfmap-resolve -i app.data -o named.data
```

# SEE ALSO

*perfmap-record*(1), *perfmap-inject*(1), *perfmap-resolve*(1), *perfmap-luajit*(1),
*perfmap-formats*(5)
