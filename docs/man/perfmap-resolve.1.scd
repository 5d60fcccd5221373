perfmap-resolve(1)

# NAME

perfmap-resolve - name every frame of a perf recording, as it was at its sample

# SYNOPSIS

*perfmap-resolve* [*-i* _FILE_] [*-o* _FILE_] [*--frames* _VIEW_] [*--map* [_PID_=]_FILE_]... [_OPTION_]...

# DESCRIPTION

*perfmap-resolve* rewrites a recording so that stock perf shows JavaScript, Lua
and other JIT code by name. Each frame is looked up at the time of its sample,
across moved and reused code, threads, forks, execs and reused PIDs. Every sample
stays, with its time and its thread.

Stack dumps (*--call-graph dwarf*) are unwound, through JIT code, signal frames
and the vDSO, and replaced by call chains. They also tell which function an
interpreted JavaScript frame runs. A stack that outgrew its dump, the kernel's
limit or a record starts with *[outer frames cut]*.

Named frames point into generated symbol files, _FILE.perfmap/BUILDID/js.so_,
_lua.so_ and _other.so_. These and the binaries that frames lie in are put in
perf's build-id cache. The result needs neither the process nor _/tmp_.

The input may be a file, a pipe or a *--threads* folder, with or without *-z*,
with any events. Unknown records and features pass through. The output is one
uncompressed file, or perf's pipe format if it is not a regular file.

The summary on standard error gives the share of user frames that have a name
(for shares of time, see *perfmap-summary*(1)), each cause of the rest
that matters with its remedy, any deoptimisation that
*perfmap-inject*(1) caused during the recording, and the *perf report* command to type.

# OPTIONS

*-i*, *--input* _FILE_
	The recording. The default is _perf.data_; *-* is standard input.

*-o*, *--output* _FILE_
	The result; *-* is standard output. See FILES for the default.

*--frames* *all*|*script*|*app*
	Which frames the result has. See VIEWS.

*--time* _FROM_,_TO_
	Keep only the samples and context switches from _FROM_ on and before _TO_, in
	seconds as *perf script* prints them. Either may be empty. With _TO_, the result
	states its span, from _FROM_ or else the first sample. Our other tools take that for
	its length, and count a wait that has not ended up to _TO_.

*--map* [_PID_=]_FILE_
	Also use this map, journal or jitdump, whoever owns it. Without _PID_ it
	serves every process, or for a journal the one that it names. *-* is
	standard input. Of several, the last is asked first.

*--tiers*
	Keep the generator's names, such as *JS:~total* and *JS:\*total*, so that each
	tier has a row of its own. No source map is applied.

*--no-source-maps*
	Name JavaScript as it ran, not as it was written.

*--no-buildid-cache*
	Add nothing to perf's cache. The result then depends on its folder, and on the
	binaries at their paths.

*-q*, *--quiet*
	Print no summary. Warnings and errors remain.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# VIEWS

*all*, the default, keeps every frame. With the other two, *perf report*, *perf
annotate* and *perf diff* rank by JavaScript or Lua function and line.

*script*
	Keeps JS and Lua frames. Time in native code, in a built-in such as
	*string.gsub* or in the kernel goes to the nearest such caller. A sample
	with none keeps its innermost named user function, or for a kernel thread
	its innermost frame. That function is then shown in _other.so_, without lines.

*app*
	Also drops the runtime's own scripts (_node:_, Tarantool's _builtin/_) and
	installed ones (_node\_modules_, _share/lua_, _lualib_), whose time goes to
	the nearest caller that is left. A sample with none keeps its innermost
	script frame.

In both, a sample in the collector ends in *[GC]*, and one in a compiler or in
V8's parser in *[JIT compiler]*, on helper threads too. V8's are told by their
symbols, so a stripped Node may show less of them. A sample that is given to a
script counts as taken in user mode.

The input may be resolved already, and needs no original:

```
perfmap-resolve --frames script -o script.data
perf report -i script.data --no-children --sort srcline
```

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
process that LuaJIT's journal or map describes, such a chain is cut at the first address that is no code.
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

A script that was compiled in memory is mapped by the inline map that the journal
has of it. If it has none, its file is shown as _FILE_[generated]. With a journal
that describes its code, columns are known on Node 16 and 18 too.

Each script and map that names something is copied to _FILE.perfmap/maps/_, unless
*-o* gives the result another folder, and is read from there the next time.

A script that was modified after a function was compiled is another build, and is
not used for it. In one that was modified after its process started, a function is
mapped only if its name is still at its place. Both checks need *-k mono*, and a
journal or a jitdump.

# PERF'S TOOLS ON THE RESULT

*perf report*, *perf script*
	Both cut stacks at 127 frames unless they are given *--max-stack*. The
	summary prints the value when a recording needs one. From 7.2 on they ask
	*addr2line* about every frame, which takes minutes on Node, unless they are
	given *--no-inline*. That hides none of our inlined frames.

*perf report --sort srcline*, *perf annotate*
	Journals, jitdumps and Lua's whole stacks give the line that ran. A map gives
	the line at which the function is defined. *annotate* reads the source at its
	recorded path. perf is slow to look for the lines of Node's own code; *--frames
	script* leaves that out.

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
frames, or *--frames* or *--time* narrows it. Then it is kept as _FILE.raw_ if it
loses something and there is no such file yet. To start over, as with other
options, resolve _FILE.raw_.

A recording may be moved or renamed along with _FILE.perfmap_. Our tools find its
names as it is. perf knows the symbol files by absolute path, so for perf run
*perfmap-resolve -i* _FILE_ once in the new place.

Symbol files have the recording's owner and permissions. Those that none of _FILE_,
_FILE.raw_ and _FILE.old_ uses are removed from the folder, though not from perf's
cache. Nothing is written through another user's link to a folder.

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

A stack may have about 8,100 frames, which is what a record holds. A stack dump has at most 65,528 bytes. A recording may
have 65,536 events, 8 million event ids, and 256 MiB of features. A script or a
source map may have 256 MiB, and a symbol file 4 GiB.

The stack dumps of x86-64 and arm64 are unwound, on any machine; others pass through for perf
to unwind. A 32-bit program keeps only its innermost frame. Big-endian recordings
are refused. Branch stacks pass through without names.

On x86-64, the registers tell whether optimised JavaScript is in its prologue or
epilogue. Rarely, a loop's registers look the same while its frame holds an old return
address, and the function then gets a false caller.

Inlined JavaScript and Lua functions have frames, but perf shows no inlined C frames
for call chains.

# EXIT STATUS

0 done, even if frames are unnamed; 1 failed, and the input is as it was; 2 wrong
usage; 3 done with part of the input: a recording that is cut or damaged, or a
*--map* with bad lines.

# SEE ALSO

*perfmap-record*(1), *perfmap-summary*(1), *perfmap-inject*(1), *perfmap-luajit*(1),
*perfmap-formats*(5), *perf-report*(1)
