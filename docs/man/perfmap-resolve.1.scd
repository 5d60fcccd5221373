perfmap-resolve(1)

# NAME

perfmap-resolve - name every frame of a perf recording, as it was at its sample

# SYNOPSIS

*perfmap-resolve* [*-i* _FILE_] [*-o* _FILE_] [*--map* [_PID_=]_FILE_]... [*--tiers*] [*--no-source-maps*] [*-q*]

# DESCRIPTION

*perfmap-resolve* rewrites a recording so that stock perf shows JavaScript, Lua
and other JIT code by name. Each frame is looked up at the time of its sample,
across moved and reused code, threads, forks, execs and reused PIDs. Nothing in
a sample changes but its frames.

Stack dumps (*--call-graph dwarf*) are unwound, through JIT code, signal frames
and the vDSO, and replaced by call chains. They also tell which function an
interpreted JavaScript frame runs.

Named frames point into generated symbol files, _FILE.perfmap/BUILDID/js.so_,
_lua.so_ and _other.so_. These and the binaries that frames lie in are put in
perf's build-id cache. The result needs neither the process nor _/tmp_.

The input may be a file, a pipe or a *--threads* folder, with or without *-z*,
with any events. Unknown records and features pass through. The output is one
uncompressed file, or perf's pipe format if it is not a regular file.

The summary on standard error gives the share of user frames that have a name,
each cause of the rest with its remedy, any deoptimisation that
*perfmap-inject*(1) caused during the recording, and the *perf report* command to type.

# OPTIONS

*-i*, *--input* _FILE_
	The recording. The default is _perf.data_; *-* is standard input.

*-o*, *--output* _FILE_
	The result; *-* is standard output. See FILES for the default.

*--map* [_PID_=]_FILE_
	Also use this map, journal or jitdump, whoever owns it. Without _PID_ it
	serves every process, or for a journal the one that it names. *-* is
	standard input. Of several, the last is asked first.

*--tiers*
	Keep the generator's names, such as *JS:~total* and *JS:\*total*, so that each
	tier has a row of its own. No source map is applied.

*--no-source-maps*
	Name JavaScript as it ran, not as it was written.

*-q*, *--quiet*
	Print no summary. Warnings and errors remain.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# WHERE NAMES COME FROM

A frame in a mapped file keeps that file's own symbol. Any other, and one whose
file is missing or has no symbol there, is looked up in this order:

. The process's journals: _FILE.perfmap/journals/\*.journal_, then
  _/tmp/perf-PID.journal_ and _/tmp/perf-PID.lua.journal_.
. Its jitdump (Node's *--perf-prof*, the JVM, .NET), at the path that it mapped,
  inside its container while it runs, or else beside the recording.
. Each *--map*.
. Only if it has no journal, its plain map: _FILE.perfmap/maps/PID.map_, the one
  inside its container, or _/tmp/perf-PID.map_.
. What its parent had at the fork, until it execs.

A file in _/tmp_ is not used if it is a link, if it was left by an earlier owner
of the PID or by another boot, or if it belongs to neither root, the caller nor
the process's user. Once the process is gone, the recording's owner stands in for
that user.

A frame that none of these names stays unnamed. So that perf does not then guess
from _/tmp/perf-PID.map_, the anonymous memory of such a process is called
*[jit]* in the result.

LuaJIT keeps no frame pointer, so *perf record -g* follows its data instead. In a
process with Lua names, such a chain is cut at the first address that is no code.
In other named processes, such an address that fills the chain's end is kept once.

A map names the innermost Lua function of each call from C, given the registers
(*--user-regs=bx,r14* or a stack dump). Unwinding a trace takes a journal.

Journals and jitdumps keep CLOCK_MONOTONIC, so record with *-k mono*. Without
it, the two clocks are compared while resolving, which is good to their drift
since. On another machine, or after a reboot, each address gets its last name.
A journal states its time namespace; a jitdump's is known only while its process
runs.

A binary is taken from _FILE.perfmap/binaries/PID/_, from the running process,
from its path, or from the build-id cache. One at its path must have the recorded
build id or, where perf saved none, be older than the recording. Text that a program
has moved to huge pages (*node --use-largepages*) is taken for its file's.

# SOURCE MAPS

A function in bundled or compiled JavaScript is named by its original file, line
and name. The map is the one in the script's last *sourceMappingURL* comment,
inline or as a local path, or else _SCRIPT.map_. Nothing is fetched. Scripts are
read inside a container only while it runs. Node 16 and 18 give no columns, so
there a function in a one-line bundle is mapped only if no other on the line has
its name.

Each script and map that names something is copied to _FILE.perfmap/maps/_, unless
*-o* gives the result another folder, and is read from there the next time.

A script that was modified after a function was compiled is another build, and is
not used for it. In one that was modified after its process started, a function is
mapped only if its name is still at its place. Both checks need *-k mono*, and a
journal or a jitdump.

# PERF'S TOOLS ON THE RESULT

*perf report*, *perf script*
	Both cut stacks at 127 frames unless they are given *--max-stack*. The
	summary prints the value when a recording needs one.

*perf report --sort srcline*, *perf annotate*
	A jitdump gives the line that ran, and so do Lua's whole stacks. A JavaScript
	journal or a map gives the line at which the function is defined. *annotate*
	reads the source at its recorded path. perf is slow to look for the lines of
	Node's own code; *perf script -G --dsos js.so -F ip,srcline* skips that.

*perf diff*
	Pairs the functions of two resolved recordings.

*perf archive*
	Packs the symbol files too. It would skip one that holds only callers, so
	such a recording is marked as having AUX area data, which makes it pack all.

# FILES

Without *-o*, the result replaces _FILE_ once it is whole, and the original is
kept as _FILE.raw_. The input _FILE.raw_ gives _FILE_, and standard input gives
_perf.data_; if that would replace anything but an earlier result, it is kept as
_FILE.old_. An existing _.raw_ file is never the output.

Resolving a resolved recording changes nothing, unless a new *--map* names more
frames. To start over, as with other options, resolve _FILE.raw_.

A pipe, in or out, passes through a scratch file in *$TMPDIR* or _/var/tmp_, so
output starts when input has ended. While it reads a pipe, the first Ctrl-C is
left to end *perf record*.

# EXAMPLES

```
perfmap-inject 4211
perf record -k mono --call-graph dwarf,32768 -p 4211 -- sleep 10
perfmap-resolve && perf report

perf record -k mono -g -- node --perf-prof build.js
perfmap-resolve && perf annotate

perfmap-memprof orders.bin | perfmap-resolve -i orders.data -o named.data --map -

perf record -k mono -g -o - -p 4211 -- sleep 10 |
	perfmap-resolve -i - -o - | perf report -i -
```

# OVERHEAD

None on the process: only its list of mappings and its files are read. The
recording is read twice. Memory follows the processes, mappings, binaries and
code objects, not the number of samples.

# LIMITS

A stack may have about 8,100 frames, which is what a record holds; the outermost
are dropped, and counted. A stack dump has at most 65,528 bytes. A recording may
have 65,536 events, 8 million event ids, and 256 MiB of features. A script or a
source map may have 256 MiB, and a symbol file 4 GiB.

Only x86-64 stack dumps are unwound, on any machine; others pass through for perf
to unwind. A 32-bit program keeps only its innermost frame. Big-endian recordings
are refused. Branch stacks and deferred call chains pass through without names.

A function that the compiler inlined has no frame: V8's counts towards its caller,
and perf shows no inlined C frames for call chains.

# EXIT STATUS

0 done, even if frames are unnamed; 1 failed, and the input is as it was; 2 wrong
usage; 3 done with part of the input: a recording that is cut or damaged, or a
*--map* with bad lines.

# SEE ALSO

*perfmap-record*(1), *perfmap-inject*(1), *perfmap-luajit*(1),
*perfmap-formats*(5), *perf-report*(1)
