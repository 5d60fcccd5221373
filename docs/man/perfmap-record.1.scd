perfmap-record(1)

# NAME

perfmap-record - record JS, Lua and C stacks of running processes with perf

# SYNOPSIS

*perfmap-record* [_OPTION_...] *-p* _PID_[,_PID_...] [*-- sleep* _N_]

*perfmap-record* [_OPTION_...] *--cgroup-of* _PID_ [*-- sleep* _N_]

*perfmap-record* [_OPTION_...] *--* _COMMAND_

# DESCRIPTION

Runs *perf record*, with *perfmap-inject*(1) for each Node.js and
*perfmap-luajit*(1) for each LuaJIT, and then *perfmap-resolve*(1). The result is
an ordinary _perf.data_ for *perf report*. Runtimes are recognised by what they
map. Any other process is only sampled.

With *-p*, the recording lasts until Ctrl-C, until the targets have exited, or
until the command ends. That command is only a timer and is not recorded; it can
be a load generator.

Without *-p*, the command is recorded with everything that it starts, until it
exits. It keeps its terminal, input and signals. Each Node in it loads the agent
at start-up through *NODE_OPTIONS*, so no right to trace is needed. A Node whose
environment was cleared, that runs as another user, or that has not loaded the
agent after 250 ms of CPU time (*--no-addons*), is attached like any other. So are
all, if the command or *NODE_OPTIONS* turns on Node's permission model.

# OPTIONS

*-p*, *--pid* _PID_[,_PID_...]
	Record these processes. One that only waits for its children gets a hint.
	One that this user may not sample is left out, if others remain.

*--tree*
	Add their descendants, present and future.

*--cgroup-of* _PID_
	Record every process in this one's cgroup or below it, and their future
	descendants.

*-o*, *--output* _FILE_
	Write _FILE_ instead of _perf.data_. With *-*, the recording goes to standard
	output once it is complete, and a command's output to standard error.

*--off-cpu*
	Record each time a thread blocks, instead of its CPU time: *sched:sched_switch*,
	or *context-switches* where perf has no tracepoints. Read it with
	*perfmap-fold --weight off-cpu*.

*--sudo*
	Run perf and our helpers through one *sudo*. The command, the resolving and
	the results stay the caller's.

*--dry-run*
	Print the commands that would run, and touch nothing.

*--no-bpf*
	Do without the Lua stack walker. Lua samples then have their leaf only.

*--min-free* _SIZE_
	Stop before the disk has less than this, plus the room needed to finish. The
	default is a quarter of what is free at the start, at most 256M.

*--lease* _SECONDS_
	How soon a Node stops logging if every process of ours is killed (15).

*--perf* _PROGRAM_
	The perf to run. The default is *$PERF*, or *perf*.

*--via* _ROUTE_, *--timeout* _SECONDS_, *--no-deopt*, *--trust-seccomp*
	Passed to *perfmap-inject*(1).

*--tiers*, *--no-source-maps*
	Passed to *perfmap-resolve*(1).

*-q*, *--quiet*
	Say only what went wrong.

*-h*, *--help*, *--version*
	Show the usage, or the version.

Every other option goes to *perf record*, and wins over these defaults. One that
will cost names gets a warning.

[[ *Default*
:[ *Why*
|  *-k mono*
:  Journals use this clock.
|  *-e cpu-clock*
:  It needs no hardware counter, and has no skid between address and registers.
|  *-F* (*--freq*) 99, or 999 for a command
:  It stays 99 with *-a*. Tracepoints and *--off-cpu* record every event instead.
|  *--call-graph dwarf*
:  With 32 KiB of stack for Node, whose event loop alone takes 15, and 16 KiB otherwise. A bare *-g* means this too.
|  *-m*
:  Half a second of samples, as far as memory may be locked.

# FILES

_FILE_
	The resolved recording.

_FILE.raw_
	What perf wrote. It holds copies of the targets' stacks, and so perhaps
	secrets. It is far larger, and can be deleted.

_FILE.perfmap/_
	The symbol files that _FILE_ refers to, and all that is needed to resolve
	_FILE.raw_ again, a container's binaries included.

An earlier recording becomes _FILE.old_, so that *perf diff* compares the two. If
nothing could be recorded, it is put back. A link or a device at _FILE_ is refused.
With *--switch-output*, each piece is resolved at the end, as _FILE.TIME_.

As with *perf record*, whoever may write in the folder of _FILE_ can redirect the
output while it is being opened. As root, record into a folder of root's.

# HOW IT ENDS

Sampling is tried before any target is touched. After Ctrl-C, SIGTERM, a failed
perf, a target's exit or a nearly full disk, what was recorded is resolved, and
Node stops logging unless someone else had asked for that too.

Resolving goes on through a second Ctrl-C. Ctrl-\\ gives it up, and keeps
_FILE.raw_.

A second process does the recording. If only the first is killed, that one still
stops perf and the logging; finish with *perfmap-resolve -i* _FILE.raw_ *-o* _FILE_.

SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1 and SIGUSR2, when sent to
*perfmap-record* alone, are passed on to a launched command. The first four also
end the recording. If descendants outlive the command, a small folder
_/var/tmp/perfmap-record.XXXXXX_ stays, because their *NODE_OPTIONS* names it.

# EXAMPLES

```
perfmap-record -p 4211 -- sleep 10 && perf report
perfmap-record --tree -p "$(cat /run/nginx.pid)"
perfmap-record --sudo -- npm test
perfmap-record -e syscalls:sys_enter_write -p 4211 -- sleep 5
```

# OVERHEAD

Attaching pauses Node once; see *perfmap-inject*(1). Each sample copies the stack
dump, so at 99 Hz a busy Node thread adds 3.2 MB a second to _FILE.raw_, and 32
workers 6 GB a minute. *-z* makes that many times smaller, for some of perf's CPU
time. Watching for new processes takes at most about 3% of a CPU.

# LIMITS

x86-64 and Linux 5.6 or later, and perf 5.12 or later. A stack dump holds at most
65,528 bytes (*--call-graph dwarf,65528*); a deeper stack loses its outer frames.

A process that starts during the recording is noticed within about 10 ms under a
command, and 50 ms under *--tree*. A LuaJIT, or a Node that has to be attached,
has no names before that. Under *--tree*, one whose parent exits sooner than that
is sampled but not attached. A process that enters the container later, as with
*docker exec*, is not a descendant and is not recorded.

A launched Node must be able to read the loader, or it does not start. That is in
*$TMPDIR*, if all users can reach it and its path needs no quotes, or else in
_/var/tmp_, _/tmp_ or _/dev/shm_. Attach with *-p* to a Node in a sandbox that hides
that folder, or to a Node 20 to which a script gives *--experimental-permission*.

# EXIT STATUS

A command's non-zero status, if it has one (128 plus the signal, if it was
killed); a timer that we or Ctrl-C ended has none. Otherwise 0 done; 1 nothing was
recorded or resolved; 2 wrong usage; 3 the recording was cut short, or a process
that was named could not be found or attached.

# SEE ALSO

*perf-record*(1), *perf-report*(1), *perfmap-fold*(1), *perfmap-formats*(5)
