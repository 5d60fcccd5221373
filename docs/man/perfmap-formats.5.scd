perfmap-formats(5)

# NAME

perfmap-formats - maps, names, journals, recordings, walked stacks and folded stacks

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
	clock, and is 0 unless the writer is in a time namespace. _RUNTIME_ is *node*,
	*luajit* or *lua*.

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
a container. The LuaJIT inside a Node has _/tmp/perf-PID.lua.journal_, and a plain Lua
_/tmp/perf-PID.puc.journal_. Only a file of root, the caller or the target's user is
trusted.

The journal of *perfmap-v8*(1) lists only sampled code, and stamps each record just
before the sample that needed it. So it names only samples that have a walked stack.

## V8's records

```
0 v8-script KEY NAME SOURCE-URL HASH LINE-OFFSET COLUMN-OFFSET LINES MAP
0 v8-code ADDRESS [TIER RANGES {KEY START CALLER AT NAME}...]
0 v8-unread REASON
```

Their time is 0. _KEY_, _HASH_ and _ADDRESS_ are hex, and other numbers decimal. A
position is an offset in a script, in UTF-16 units. _LINES_ and _RANGES_ are numbers
in Base64 VLQ, as in source maps.

*v8-script*
	Comes at least once between a *start* and a *stop* that use its _KEY_. _HASH_ is
	of the text of a script without a name, and otherwise 0. The two offsets place
	the script in its file. _LINES_ has the length of each line, without the last
	unit of its end. _MAP_ is the JSON of its inline source map, if any, with
	*sourcesContent* and *names* emptied. No source text is stored.

*v8-code*
	Describes the last *code* record before it, if that has this _ADDRESS_. With no
	other field, it says that a check failed. _TIER_ is V8's mark: ~ for bytecode,
	^ for baseline code, + for Maglev and \* for TurboFan.

	Each group of five fields is a function. The code's own is number 0, and each
	other was inlined into number _CALLER_, at the position _AT_ - 1. _START_ is the
	function's own position in the script _KEY_.

	_RANGES_ says what runs from each offset in the code on. A range is two or three
	numbers: twice the growth of the offset, plus 1 if a function's number follows;
	that number; and the change of the running position. That position is kept
	plus 1, with 0 for unknown. All three start at 0.

*v8-unread*
	The writer could not read this V8's objects at all.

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

## Plain Lua's records

```
TIME lua-interpreter START SIZE
TIME lua-collector START SIZE
```

Both give a range of machine code, in hex, so that a stripped binary needs no symbols.

*lua-interpreter*
	*luaV_execute*, whose native frames the Lua frames replace.

*lua-collector*
	A way into the collector: *luaC_step* or *lua_gc*. _SIZE_ is 0 if it was not found.

# RECORDINGS

A resolved recording _FILE_ is an ordinary _perf.data_, with plain call chains. Its
named frames point into generated ELF files, which are also in perf's build-id
cache. They are mapped from the address 2^60 up, and readers know them by their file
names. perf's version in the header ends in *(resolved by perfmap)*.

Bits 3 to 10 of the _misc_ in a sample's header are its turn mark: a hash, from 1 to
255, or 0 if that is unknown or the stack has no event loop. It stays
the same through one turn of an event loop; see *perfmap-summary*(1).

_FILE.raw_ is what perf wrote. The folder _FILE.perfmap_ has the owner of _FILE_, and
holds:

_BUILDID/js.so_, _BUILDID/lua.so_, _BUILDID/other.so_
	Symbols and line tables. The section _.perfmap.notes_ has what the runtimes add to
	a summary: for each note a key, a line of text and a JSON value, each ended by a
	NUL. Once a recording has become _FILE.old_, its _BUILDID_ here is a link into
	_FILE.old.perfmap_, since the recording names it by this path.

_journals/\*.journal_
	The journals, under any names. A follower's is _PID-START.v8.journal_,
	_PID-START.lua.journal_ or _PID-START.puc.journal_.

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
	at the same path outside: a container's, or one that was replaced. An archive of
	*perfmap-pack*(1) has every binary here, with only its headers and symbols.

_lua-stacks_, _puc-stacks_, _v8-stacks_
	The walked stack of each sample of a LuaJIT, a plain Lua, and a Node that was read.

_window_
	An empty file, which says that *perfmap-record --every* wrote the recording and
	may remove it.

_pieces_
	An empty file, which says that the pieces of a *--switch-output* share the folder.
	No symbol files are then removed from it.

_scratch/_
	Exists only while *perfmap-record*(1) runs.

## Windows

A window is the resolved recording _FOLDER/TIME.data_, where _TIME_ is its start in UTC,
as in _20270314T031000.204Z_. Its _TIME.data.perfmap_ keeps only the symbol files,
_binaries/_ and _window_. Windows share their binaries by hard links with
_FOLDER/.binaries_. A reader of _FOLDER_ takes the files _\*.data_; a _.raw_ file is of a
window that is not finished.

# WALKED STACKS

These files are binary and little-endian, with no padding. Each starts with a magic of
eight bytes, a u32 version, which is 1, and a u32 of 0. Each record is a u32 type, a
u32 size, and that many bytes. Readers skip unknown types, and use the records before
a damaged one. Two types are common to all:

```
2 stack  u64 begin, end, ip, sp; u32 pid, tid; then the runtime's part
3 end    u64 stacks that were dropped
```

*stack*
	One for each sample of a followed process, nearly in the order of time.
	_begin_ and _end_ time the walk, on perf's *CLOCK_MONOTONIC*; _ip_ and _sp_ are of
	user mode; the ids are as perf sees them.

*end*
	The last record, unless the writer was killed.

A sample is paired with the stack of its thread that is nearest in time: within 50
microseconds, or within 20 ms if the registers are the same.

## lua-stacks

The magic is *PMLUASTK*. Readers skip extra bytes at the end of a record.

```
1 function     u32 number, first line, name size, chunk size; name; chunk
2 stack        ...; u16 flags, trace, compiled, count;
               count * (u32 function, place); [u64 bytes]
4 burst        u64 end; u32 tid, percent
5 jit          u32 pid, traces, flushes, limit, limit's value
6 blacklisted  u32 function, line, reason
```

*function*
	Functions are numbered from 1 as they first appear, before any stack that has
	them. A later record of the same number renames it throughout. The chunk is
	Lua's name for the source, and is empty for a built-in.

*stack*
	The flags are 1 if the stack was cut, 2 if some of it could not be read, and 4
	if a trace was running. Their high byte is the VM's state: 0 unknown,
	1 interpreted, 2 compiled, 3 in C, 4 collecting, 5 leaving a trace, 6 compiling.
	The first _compiled_ frames ran in the trace numbered _trace_.

	Frames go from the innermost out, and _place_ is the current line, or 0.
	Function 0 stands for a C frame of the VM, _place_ bytes above _sp_: the
	functions since the last one ran in it, and replace its native frame.

	Under *--alloc*, _bytes_ is what the sample stands for within its burst.

*burst*
	Allocations are watched in bursts. The _bytes_ of this thread's stacks in the
	burst that ended at _end_ are scaled by _percent_, to make up for the pauses.
	Without such a record they count 0. Bursts follow their stacks, in the order of
	_end_.

*jit*
	At least this many traces were made and flushed while the process was followed.
	_limit_ is what caused the flushes: 1 for *maxtrace*, 2 for *maxmcode*, or 0.

*blacklisted*
	The compiler has given up on the loop at this line, or with line 0 on the
	function. _reason_ is that of the last abort, as LuaJIT 2.1 numbers them, or
	all ones if it is unknown. A record may be repeated.

## puc-stacks

The format and the magic are those of _lua-stacks_, with types 1 to 3 only, and no
traces or states. The _place_ of a C frame is where its coroutine's part of the C stack
ends, in bytes above _sp_, or all ones if no end is known.

## v8-stacks

The magic is *PMV8STAK*.

```
1 process  u32 pid, of a process that is followed
2 stack    ...; u32 words, resumer, above, frame; u16 flags, count;
           count * u64 awaiter; kept words, to the record's end
```

The stack has _words_ words of 8 bytes from _sp_, and flag 1 says that it was cut there.
Only what an unwinder needs is kept: pointers into code and up the stack, and each
function frame's context, bytecode array and offset. A kept word is two ULEB128s. The
first is twice the number of words skipped since the last, plus 1 if the value is
given as a distance from the word's own address. The second is the value.

An _awaiter_ is the address of the bytecode at which a function awaits, innermost
first. They are the callers of the frame whose frame pointer points at word _resumer_.

The turn mark is made from _above_ and _frame_. _above_ hashes libuv's count of its
loop's passes with the 1 KiB above the way into JavaScript, and _frame_ is 0. Until
the thread's loop is found, they hash the 1 KiB above the outermost function's frame,
and that frame.

# FOLDED STACKS

A line for each distinct stack: its frames from the root, joined by *;*, then a
space and a count. In a name, *;* becomes *:*, and control bytes and those that
are not UTF-8 *\\xHH*. A kernel frame ends in *\_[k]*. *perfmap-fold*(1) explains the
frames in square brackets.

Counts are samples, unless a line with a count of 0 gives the unit. Other tools
draw nothing for it:

```
# unit=ns weight=off-cpu 0
```

# SEE ALSO

*perfmap-resolve*(1), *perfmap-v8*(1), *perfmap-luajit*(1), *perfmap-lua*(1),
*perfmap-fold*(1), *perfmap-flame*(1)
