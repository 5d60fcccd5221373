perfmap-formats(5)

# NAME

perfmap-formats - maps, names, journals, recordings, Lua stacks and folded stacks

# DESCRIPTION

A file that one release of perfmap wrote opens in every later one. A format that
changes gets a new version number.

# MAPS

perf's own format: a line for each piece of code, with the numbers in bare hex.

```
START SIZE NAME
```

What perfmap writes is always safe for perf's reader. Control bytes in a name are
written *\\xHH*, and a name is padded with *\_* to three bytes, since perf drops
shorter ones. A size of 0 covers the first byte. *perfmap-merge*(1) lists what is
accepted as input.

perf looks for _/tmp/perf-PID.map_. For a live process in another mount namespace
it looks inside that namespace, by the PID that the process has there.

# NAMES

A generator's name carries the tier. Merging and resolving fold it away, unless
given *--tiers*.

```
From a generator                        Folded
JS:*total /srv/cart.js:10:15            JS:total /srv/cart.js:10:15
LazyCompile:~total /srv/cart.js:10      JS:total /srv/cart.js:10
JS:~ file:///srv/cart.mjs:22:9          JS:<anonymous> /srv/cart.mjs:22:9
Lua:~total app/cart.lua:41              Lua:total app/cart.lua:41
Lua:*total app/cart.lua:41 [trace 12]   Lua:total app/cart.lua:41
Lua:~app/cart.lua:41                    Lua:app/cart.lua:41
TRACE_12::app/cart.lua:41               Lua:app/cart.lua:41
Lua:string.gsub                         Lua:string.gsub
_ZN4shop4Cart5totalEib                  shop::Cart::total(int, bool)
```

The line is where the function is defined. WebAssembly names lose *-liftoff* or
*-turbofan*. Other producers' names pass through.

# JOURNALS

A journal is a map with time: append-only text, of mode 0600. The first line is
*perfmap-journal 1*. Each later line is a record, with one tab between fields.

```
TIME process PID START BOOT OFFSET RUNTIME
TIME start
TIME stop REASON
TIME code ADDRESS SIZE KIND NAME [FUNCTION FILE LINE COLUMN]
TIME move FROM TO SIZE
TIME gone ADDRESS SIZE
TIME deopt
```

_TIME_ is decimal nanoseconds of the writer's CLOCK_MONOTONIC. Addresses and sizes
are bare hex. In text, control bytes and the backslash are written *\\xHH*.

*process*
	The second line. _PID_ is as perf sees it, _START_ is field 22 of
	_/proc/PID/stat_ and _BOOT_ the boot id: together they tell the process from
	an earlier owner of its PID. _OFFSET_ is added to every _TIME_ to get perf's
	clock, and is 0 unless the writer is in a time namespace. _RUNTIME_ is *node*
	or *luajit*.

*start*, *stop*
	Logging began or ended. Nothing is named outside these spans, and every name
	ends at a *stop*. _REASON_ is a word such as *asked*, *lease*, *full* or *exit*.

*code*
	Code arrived, and evicted the whole of all code that it touches. _KIND_ is *m*
	for machine code or *b* for bytecode. _NAME_ is the generator's; its parts
	follow where the generator knows them apart. A listing of existing code has
	the instant of its snapshot.

*move*
	The code that starts at _FROM_ is now at _TO_.

*gone*
	All code that touches the range has ended.

*deopt*
	The agent had V8 discard a thread's optimised code. No name changes.

Records take effect in the order of their times, not of their lines. Readers skip
kinds that they do not know, and a last line without a newline.

A journal is _/tmp/perf-PID.journal_ in the _/tmp_ of whoever attached, so it outlives
a container. The LuaJIT inside a Node has _/tmp/perf-PID.lua.journal_. Only a file of
root, the caller or the target's user is trusted.

## LuaJIT's records

```
TIME lua-vm START SIZE GC64 FRAME LOCALS EXIT EXIT-END PROLOGUES EPILOGUES
TIME lua-lines ADDR OFFSET:LINE,...
TIME lua-trace ADDR NUMBER ADJUST OFFSET:PC,...
```

Their fields after _TIME_ are in hex.

*lua-vm*
	The interpreter's code lies at _START_. _GC64_ is 1 if references have 64 bits.
	Its C frame has _FRAME_ bytes, of which the first _LOCALS_ are not saved
	registers. The rest are offsets from _START_: the code through which traces
	leave, and two lists, with commas, of where a C frame is built and removed.

*lua-lines*
	The lines of the function at _ADDR_. A bytecode pointer, which points past the
	running instruction, has the line of the last _OFFSET_ at or below its own.

*lua-trace*
	The trace at _ADDR_ runs 16 + _ADJUST_ bytes below the C frame. Its code from each
	_OFFSET_ on stands for that bytecode pointer, in its innermost function.

A function is listed again at its first time when it gets a better name.

# RECORDINGS

A resolved recording _FILE_ is an ordinary _perf.data_, with plain call chains. Its
named frames point into generated ELF files, which are also in perf's build-id
cache. _FILE.raw_ is what perf wrote. The folder _FILE.perfmap_ holds:

_BUILDID/js.so_, _BUILDID/lua.so_, _BUILDID/other.so_
	Symbols and line tables. A second recording adds others, and spoils none.

_journals/\*.journal_
	The journals, under any names.

_maps/PID.map_
	The plain map of a process that has no journal.

_maps/ID.js_, _maps/ID.js.map_
	A script that had a source map, and that map unless it is inline.

_maps/KEY.script_
	Says which of those a process ran: a line with the _ID_, and the original's
	modification time in nanoseconds. _KEY_ is a hash of the recording's last
	timestamp, the process and the script's path.

_binaries/PID/PATH_
	The file that this process had mapped at _PATH_, where that is not the file
	at the same path outside: a container's, or one that was replaced.

_lua-stacks_
	The Lua stack of each sample.

# LUA STACKS

_lua-stacks_ is binary and little-endian, with no padding. It starts with the eight
bytes *PMLUASTK*, a u32 version, which is 1, and a u32 of 0. Each record is a u32
type, a u32 size, and that many bytes. Readers skip unknown types and extra bytes,
and use the records before a damaged one.

```
1 function  u32 number, first line, name size, chunk size; name; chunk
2 stack     u64 begin, end, ip, sp; u32 pid, tid;
            u16 flags, trace, compiled, count; count * (u32 function, place)
3 end       u64 stacks that were dropped
```

*function*
	Functions are numbered from 1 as they first appear, before any stack that has
	them. A later record of the same number renames it throughout. The chunk is
	LuaJIT's name for the source, and is empty for a built-in.

*stack*
	One for each sample of a followed process, nearly in the order of time.
	_begin_ and _end_ time the walk, on perf's *CLOCK_MONOTONIC*; _ip_ and _sp_ are of
	user mode; the ids are as perf sees them. The flags are 1 if the stack was
	cut, 2 if some of it could not be read, and 4 if a trace was running. The
	first _compiled_ frames ran in the trace numbered _trace_.

	Frames go from the innermost out, and _place_ is the current line, or 0.
	Function 0 stands for a C frame of the VM, _place_ bytes above _sp_: the
	functions since the last one ran in it, and replace its native frame.

*end*
	The last record, unless the writer was killed.

A sample is paired with the stack of its thread that is nearest in time: within 50
microseconds, or within 20 ms if the registers are the same.

# FOLDED STACKS

A line for each distinct stack: its frames from the root, joined by *;*, then a
space and a count. In a name, *;* becomes *:*, and control bytes and those that
are not UTF-8 *\\xHH*. A kernel frame ends in *\_[k]*.

Counts are samples, unless a line with a count of 0 gives the unit. Other tools
draw nothing for it:

```
# unit=ns weight=off-cpu 0
```

# SEE ALSO

*perfmap-resolve*(1), *perfmap-luajit*(1), *perfmap-fold*(1), *perfmap-flame*(1)
