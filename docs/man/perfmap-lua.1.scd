perfmap-lua(1)

# NAME

perfmap-lua - read the functions and stacks of a running Lua 5.1 to 5.5

# SYNOPSIS

*perfmap-lua* [*-o* _FILE_] _PID_

*perfmap-lua --stacks* [*--folded*] [*-o* _FILE_] _PID_...

*perfmap-lua --follow --perf* _PERFPID_ *--stacks* _FILE_ (_PID_... | *--serve*)

# DESCRIPTION

This is *perfmap-luajit*(1) for the reference interpreter, as in the *lua* command,
Redis and HAProxy. It may be linked in or a shared library, and stripped. The process
is only read. *perfmap-record*(1) starts it by itself.

With no option it prints a map of the bytecode of each function that it can reach.

With *--stacks* it prints where each coroutine stands, with equal stacks counted
together. A coroutine that is running is read as it changes, so its innermost line
is that of its last call. One that has ended, also by an error, is left out.

With *--follow*, a BPF program takes the Lua stack for each sample of a running
*perf record -k mono*, and *perfmap-resolve*(1) joins it with the C frames. That takes
root, or *CAP_BPF* and *CAP_PERFMON*. Without them there are no Lua frames.

# OPTIONS

*-o*, *--output* _FILE_
	Write the map, the stacks or the journal there.

*--stacks*
	Print the stack of every coroutine.

*--folded*
	Print them as folded stacks, for *perfmap-flame*(1).

*--follow*, *--journal-dir* _DIR_, *--perf* _PERFPID_, *--stacks* _FILE_, *--serve*
	As in *perfmap-luajit*(1). The journal is _/tmp/perf-PID.puc.journal_, and
	*perfmap-resolve* looks for the stacks in _RECORDING.perfmap/puc-stacks_.

*-h*, *--help*, *--version*
	Show the help or the version.

# HOW IT READS A PROCESS

The version comes from the text in the binary. The interpreter, *luaV_execute*, is
found by its symbol or by an error message that only it raises, and the collector as
the callee that two allocating functions of the API share.

Lua does not note which coroutine is running. So the walker searches the C stack for
the interpreter's frames, and just above them for a *lua_State* whose error handler
lies on that same stack. It then goes on to each coroutine's resumer.

Offsets are those of each version's own source. The order of a table's fields, which
Redis has changed, is told from the registry. Every walk checks each object's type and
that each saved PC lies in its function. A process in which twenty samples of the
interpreter give no sound stack is refused, with a message.

# NAMES

A function is named after the local that its definition fills, or else after the first
table key or upvalue that holds it: _Lua:check_quota plugins/quota.lua:12_. One that has
neither is its file and line. A library's C function is _Lua:table.sort_. A Redis script
is _Lua:f_SHA user_script:0_. A function that was collected before it could be read is
_Lua:?:0_.

A function of Redis's *FUNCTION LOAD* has the name that *FCALL* takes, and its library:
_Lua:add_item user_function#cart:2_. Any other function of a library, and one that is
registered under several names, is named as usual. In place of the library it may have
a number of its own, which lasts until the library is loaded again:
_Lua:round user_function#5c1e09a7:9_.

# EXAMPLES

	perfmap-record -p "$(pidof redis-server)" -- sleep 10 && perfmap-summary

	perfmap-lua --stacks 4211

# OVERHEAD

The walk runs in the target's time, once for each sample, and costs some ten
microseconds. The searches for names take at most 2% of a CPU, and end
once every sampled function has been looked for.

# LIMITS

- Lua leaves no frame for a tail call, and none is shown.
- A stack has at most 511 calls; the outer ones are then cut.
- The build must have 64 bits and the default number types. 5.3.0 is not served.
- Of two Luas in one process, only the first is read.
- *[GC]* needs a binary that exports Lua's API or has symbols.
- A state that runs inside another is joined with it once both have been sampled,
  and only if it was entered by *lua_pcall* or *lua_resume*.
- The names of *FUNCTION LOAD* are read where Redis 7 keeps them. In a server with
  another layout, each function has only its number and line.
- A closure that has stayed the same for a while is not read again for an eighth of
  that time, and for 100 ms at most.

# EXIT STATUS

*0*
	Done.

*1*
	Failed.

*2*
	Wrong usage.

*3*
	Some of the processes could not be read.

# SEE ALSO

*perfmap-record*(1), *perfmap-luajit*(1), *perfmap-summary*(1), *perfmap-formats*(5)
