perfmap-record(1)

# NAME

perfmap-record - record JS, Lua and C stacks of running processes with perf

# SYNOPSIS

*perfmap-record* [_OPTION_...] *-p* _PID_[,_PID_...] [*-- sleep* _N_]

*perfmap-record* [_OPTION_...] (*--cgroup-of* _PID_ | *--in-cgroup* _PATH_ | *--unit* _NAME_) [*-- sleep* _N_]

*perfmap-record* [_OPTION_...] *--* _COMMAND_

*perfmap-record* *--every* _SECONDS_ [*--keep* _N_] [*--exec* _COMMAND_] *-o* _FOLDER_ ...

# DESCRIPTION

Runs *perf record*, with *perfmap-v8*(1) or *perfmap-inject*(1) for each Node.js,
*perfmap-luajit*(1) for each LuaJIT and *perfmap-lua*(1) for each plain Lua, and
then *perfmap-resolve*(1). The result is an ordinary _perf.data_ for *perf report*.
On a terminal it ends with *perfmap-summary --short* and the size of the files.

Runtimes are recognised by what they map. Any other process is only sampled, and
its perf map or jitdump is used if it writes one. That includes Bun and Deno, of
which a warning tells.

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

*--in-cgroup* _PATH_
	The same for a cgroup's folder, or for its path as _/proc/PID/cgroup_ shows it.
	It may hold wildcards. (*--cgroup* is an option of perf's.)

*--unit* _NAME_
	The same for a systemd service, scope or slice.

*-o*, *--output* _FILE_
	Write _FILE_ instead of _perf.data_. With *-*, the recording goes to standard
	output once it is complete, and a command's output to standard error.

*--off-cpu*
	Record each time a thread blocks, instead of its CPU time: *sched:sched_switch*,
	or *context-switches* where perf has no tracepoints. Read it with
	*perfmap-fold --weight off-cpu*. A wait that began earlier gives no sample;
	for that, see *--stacks* in *perfmap-luajit*(1) and *perfmap-lua*(1).

*--alloc*
	Record the allocations of a running LuaJIT instead of CPU time. Read it with
	*perfmap-fold --weight alloc*; *perfmap-luajit*(1) has the method and the cost.

*--every* _SECONDS_, *--keep* _N_, *--keep-size* _SIZE_, *--exec* _COMMAND_
	See WINDOWS.

*--sudo*
	Run perf and our helpers through one *sudo*. The command, the resolving and
	the results stay the caller's.

*--dry-run*
	Print the commands that would run, and touch nothing.

*--no-bpf*
	Do without the stack walkers. LuaJIT's samples then have their leaf only,
	plain Lua has no names, and Node gets the agent.

*--min-free* _SIZE_
	Stop before the disk has less than this, plus the room needed to finish. The
	default is a quarter of what is free at the start, at most 256M.

*--lease* _SECONDS_
	How soon a Node stops logging if every process of ours is killed (15).

*--perf* _PROGRAM_
	The perf to run. The default is *$PERF*, or *perf*.

*--via* *read*|*ptrace*|*inspector*
	See HOW NODE GETS ITS NAMES.

*--no-await*
	Passed to *perfmap-v8*(1).

*--timeout* _SECONDS_, *--no-deopt*, *--trust-seccomp*, *--max-log-size* _SIZE_
	Passed to *perfmap-inject*(1), the last as *--max-size*.

*--frames* *all*|*script*|*app*, *--tiers*, *--no-source-maps*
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
|  *-F* (*--freq*) 99; 999 for a command, 17 with *--every*
:  It stays 99 with *-a*. Tracepoints and *--off-cpu* record every event instead.
|  *--call-graph dwarf*
:  With 512 bytes of stack if all that runs is Node that is read, since the walker goes on from there, or 8 KiB if other children may come; 32 KiB with its agent, since the event loop alone takes 15; and 16 KiB otherwise. A bare *-g* means this too.
|  *-m*
:  Half a second of samples, as far as memory may be locked.

# HOW NODE GETS ITS NAMES

*--via read* only reads the process, through *perfmap-v8*(1): nothing is loaded,
stopped or signalled. It is the default for a running Node, and takes root, or
CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE. Without the rights or the kernel for it,
or for a Node that cannot be read, a warning says so and the agent is loaded by
ptrace. With an explicit *--via read* that Node has native frames only instead.

*--via ptrace* and *--via inspector* load the agent, through *perfmap-inject*(1).
Nodes are attached one after another, before sampling begins. An attach that takes
over three seconds goes on beside the sampling. If it is still getting nowhere when
the recording ends, it is given up at the age of six seconds, or of *--timeout*.
Should the agent have to stop logging, a warning says why at once.

# WINDOWS

With *--every* _SECONDS_, recording goes on until it is stopped, and leaves one
resolved recording for each window as _FOLDER/TIME.data_, with its own
_TIME.data.perfmap_. _TIME_ is its start in UTC, such as _20270314T031000.204Z_. A
window appears whole, and no _.raw_ file stays. Each has a perf of its own, which
starts before the last one stops; both are then cut at the same instant. Nothing
is added to perf's build-id cache.

*--keep* _N_, *--keep-size* _SIZE_
	Remove the oldest windows beyond this number, or these many bytes, those of
	earlier runs too, at the start and after each window. The newest stays, and so
	does any file that we did not write.

*--exec* _COMMAND_
	Run it with *sh* for each finished window, with the path in *$1*, one at a
	time. If three windows are waiting, the oldest is skipped. A command is ended
	after two minutes or three windows, whichever is longer; at our own end,
	after ten seconds.

With *--cgroup-of*, *--in-cgroup* or *--unit*, the run outlives every process, and
waits for a cgroup or unit that is not there yet. A process that joins it is
recorded from the next window on. If it holds a runtime, or nothing else is being
recorded, that window starts within about a second. With *-p* the run ends with its
targets.

After a full disk, a failed perf or a failed command, a warning says what is
skipped, and recording goes on. Only a first window that cannot start ends the run.
The next run removes what a kill has left. If _FOLDER_ is moved away, it is made anew,
and the window that was open is lost. A launched Node is read or attached like
a running one. When a Node that has the agent exits, its logs are removed from
_/tmp_. *--sudo*, *-k*, *-D*, *--control* and *--switch-output* are refused.

# FILES

_FILE_
	The resolved recording.

_FILE.raw_
	What perf wrote. It holds copies of the targets' stacks, and so perhaps
	secrets. It is far larger, and can be deleted.

_FILE.perfmap/_
	The symbol files that _FILE_ refers to, and all that is needed to resolve
	_FILE.raw_ again, a container's binaries included.

All three are private to their owner. To hand a recording on, use *perfmap-pack*(1).

Once sampling has begun, an earlier recording becomes _FILE.old_ with its folder,
so that *perf diff* compares the two; the one before that is removed. Until then we
write only in _.FILE.new.perfmap_, which the next run removes if a kill has left
it. A link, a device or another user's folder under one of these names is refused,
and no file is written through a path that another user could change. With
*--switch-output*, the pieces appear at the end, each resolved as _FILE.TIME_.
They share _FILE.perfmap_, which a later run moves to one piece's name.

# HOW IT ENDS

Sampling is tried before any target is touched. After Ctrl-C, SIGTERM, a failed
perf, a target's exit or a nearly full disk, what was recorded is resolved, and
Node stops logging unless someone else had asked for that too.

After Ctrl-Z, sampling ends unless *bg* or *fg* follows within five seconds, or a
launched command was stopped too.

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
perfmap-record --unit shop --every 60 --keep 1440 -o /var/lib/perfmap/shop
```

# OVERHEAD

Each sample copies the stack dump. At 99 Hz a busy thread adds 0.1 MB a second to
_FILE.raw_ if it is a Node that is read, 1.6 MB if it is Lua or native, and 3.2 MB
with the agent, whose attach also pauses Node once; see *perfmap-inject*(1).
*-z* makes that many times smaller, for some of perf's CPU
time. Watching for new processes takes at most about 3% of a CPU.

# LIMITS

_docs/systems.md_ has the CPUs, kernels and perfs that are covered. A stack dump holds at most
65,528 bytes (*--call-graph dwarf,65528*); a deeper stack loses its outer frames.

A process that starts during the recording is noticed within about 10 ms under a
command, and 50 ms under *--tree*. A LuaJIT, or a Node that has to be attached,
has no names before that. Under *--tree*, one whose parent exits sooner than that
is sampled but not attached. A process that enters the container later, as with
*docker exec*, is not a descendant, and is recorded only with *--every*.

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

*perf-record*(1), *perf-report*(1), *perfmap-summary*(1), *perfmap-fold*(1),
*perfmap-pack*(1), *perfmap-formats*(5)
