perfmap-inject(1)

# NAME

perfmap-inject - make a running Node.js write its perf map and journal

# SYNOPSIS

*perfmap-inject* [*--once* | *--stop* | *--status*] [_OPTION_...] _PID_...

*perfmap-inject* *--preload* _DIR_ [*--lease* _SECONDS_ | *--stop*]

# DESCRIPTION

*perfmap-inject* loads a small agent into a Node.js that was started with no
flags. The agent hooks V8's code events in the main thread and in every Worker,
later ones too, and writes two files:

_/tmp/perf-PID.map_
	For stock perf. In a container it lies in the container's _/tmp_, under the
	PID that the process has there. It belongs to the process's user.

_/tmp/perf-PID.journal_
	The same with time, for *perfmap-resolve*(1). It lies in our _/tmp_, and so
	outlives a container. See *perfmap-formats*(5).

Both have mode 0600. The command returns once existing code is listed. Code that
is compiled or moved later is written within 100 ms, and when the process exits.
The process prints nothing and opens no port.

Node 16 to 26 are served, with V8 in the program or in _libnode.so_. Node is
known by what it maps, so it may be stripped, renamed or replaced on disk. A V8
newer than 14 first lists in a forked child, and is refused if that looks wrong.

Processes are served one after another. A second run changes nothing but the
lease; if the logs were deleted or are full, it starts them again. A run after a stop
adds to the journal. In the map it replaces V8's old lines, which would hide the
new ones, and keeps those of other producers.

# OPTIONS

*--once*
	List existing code, then stop, unless someone else wants the logging.

*--stop*
	End all leases, and wait until the logs are closed. With *--holder*, end
	that lease only.

*--status*
	Print _PID_, then *on*, *off* or *full*, then the bytes in both logs.
	*full* also means that logging has stopped for lack of memory.

*--lease* _SECONDS_
	Have the agent stop by itself, so that a caller that is killed leaves
	nothing logging. Logging goes on while any lease lasts; a run without this
	option takes one that has no end.

*--holder* _TOKEN_
	Name the lease. Running again with that name renews it, and lists nothing.

*--via* *ptrace*|*inspector*
	See THE INSPECTOR ROUTE. It is never taken unasked.

*--timeout* _SECONDS_
	Give up on a process after this long; 20 by default. The message names the
	threads that were not served, and this run leaves nothing logging.

*--max-size* _SIZE_
	Stop logging when map and journal together reach this size, from 4K to 4G.
	The default is 256M, or 64M if either is in a tmpfs, and at most half of the
	free space. In a tmpfs, logs never take more than a third of the memory that the
	process has left. If the journal of earlier runs takes over half of it, it starts
	afresh and the old one is kept as _perf-PID.journal.old_.

*--fresh*
	Start new logs and list again, also if the process is logging. Leases stay, and
	the old journal is kept as _perf-PID.journal.old_.

*--list* *auto*|*child*|*in-place*
	Where existing code is listed; see OVERHEAD. *auto* forks only if the machine
	and every cgroup above the process are seen to have memory for a whole copy
	of it, and PIDs to spare. From inside a cgroup namespace they cannot be seen.

*--no-deopt*
	Never deoptimise, also if the process is logging already. See UNLISTED CODE.

*--trust-seccomp*
	A seccomp filter may kill the process for a call that the agent makes, so
	each call is first tried on a copy of the filter. Reading it takes ptrace,
	CAP_SYS_ADMIN and no filter on ourselves. Where it cannot be read, the attach
	is refused without this option. It is safe under the default profiles of
	Docker and Kubernetes, and under systemd with *SystemCallErrorNumber=*.

*--preload* _DIR_
	See PRELOADING.

*-q*, *--quiet*
	Leave out the note of success that a terminal gets.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# UNLISTED CODE

V8 leaves some optimised code out of its listing: that which a loop was switched
to while it ran, and that of a closure of which none exists at that instant. A
child finds such code by itself. After a listing in place, or on a V8 whose objects
we cannot read, a thread that is seen in such code is listed again where that is
cheap. Failing that, all its optimised code is discarded, so that V8 compiles and
reports it again. Under *--no-deopt* that code has no name.

The attach looks for about 100 ms, and says if it deoptimises. The agent then
samples each thread's next six seconds of work, and deoptimises one that spends
about 2% of them, or more, in such code. *--status*, *--stop* and the summary of
*perfmap-resolve*(1) tell of that. Code that first runs later stays unnamed: attach
again with *--fresh* while it runs.

# A PROCESS THAT IS SHORT OF MEMORY

The agent does less, and a warning says what it left out; the exit status is 0.
Without room for a listing, only new code is named. If a V8 heap is nearly full,
a child lists existing code, but new and moved code is not logged, so those names
go stale. A listing that has killed a child is never repeated in the process.
Logging stops before it takes the memory that the process has left, and a renewal
does not start it again.

# THE INSPECTOR ROUTE

Where ptrace is not allowed, *--via inspector* sends SIGUSR1, has the inspector
load the same agent, and closes it again. Node prints its debugger lines, and the
port is open for that moment. An inspector that was open already is used and left
open. We talk only to a connection that the process itself has accepted, on any
port; ports of its main thread get nothing, and one of a Worker's gets one GET.

The route fails if the application handles SIGUSR1, if another process has the
inspector's port, under *--disable-sigusr1*, *--no-addons* or the permission
model, and if none of _$TMPDIR_, _/tmp_, _/dev/shm_, _/var/tmp_ and _/run_ is
both writable and executable. After a timeout in a long native call, the process
may still open its inspector. With *--inspect-publish-uid=stderr* it cannot be
reached, and stays open.

Without the right to attach, or before Linux 5.6, the agent opens the logs by
itself. The journal then belongs to the process's user and lies in its _/tmp_.

# PRELOADING

*--preload* _DIR_ fills that folder and prints a word for NODE_OPTIONS. Every Node
that is started with it logs to _DIR/journals/_ from its first line on, with no
ptrace and no map. Running it again renews the lease, and *--preload* _DIR_
*--stop* ends the logging of all. *perfmap-record*(1) launches commands this way.
_DIR_ must be yours or root's, not writable by all, and not on a noexec mount.

The loader never throws or prints. But Node does not start if it cannot read the
loader: keep _DIR_ while the word is in use, and under the permission model add it
to *--allow-fs-read*.

# EXAMPLES

```
perfmap-inject 4211 && perf record -g -p 4211 -- sleep 10 && perf report
perfmap-inject --stop 4211

perfmap-inject --lease 600 4211 4212
perfmap-inject --via inspector 4211
NODE_OPTIONS=$(perfmap-inject --preload logs) npm test
```

# OVERHEAD

To list existing code V8 walks its whole heap, which takes a second or more on a
large one. So a copy-on-write child does that, and the process pauses only for a
fork: a few milliseconds per 100 MB that it has resident. Pages that it writes to
meanwhile are copied. Where there is no fork, the listing is in place and a warning
says so. Workers with a small share of the memory list in place, one at a time, so
the main thread's pause does not grow with their number.

While logging, the process spends some tens of microseconds on each piece of code
that V8 makes, and nothing on code that merely runs, apart from the samples of
UNLISTED CODE. The agent's thread wakes 20 times a second, and keeps 32 to 64 bytes
for each piece. A new Worker pauses for some tens of milliseconds, and adds about
600 KB to the logs.

A deoptimisation costs that thread a new warm-up. *--once* then waits up to
1.5 seconds for V8 to compile again.

# LIMITS

x86-64 and arm64. The process needs _/proc_, a shared glibc or musl, six free
descriptors and room for one thread. One that is stopped, frozen or traced is
refused; so is one with a shadow stack, by ptrace.

A thread is served when it is idle or when V8 checks for interrupts. One in a long
native call does neither, nor for a long time does an unoptimised loop that only
calls slow built-ins. A Worker that is asleep in a system call that a signal could
upset (any but a futex, or a wait for a pipe or a device) is waited for only 250 ms;
it is served once the agent sees it awake. *--once* does not wait for that, and
warns of each such thread. A new Worker is hooked within about 100 ms.

V8 cuts long names. In a listing in place, a regular expression is called only
"Regular expression code".

V8 has one hook for each thread, so ours replaces another tool's. It never says
that code is gone, so a map of a long run has stale lines: tidy it with
*perfmap-merge*(1), or use the journal. A fatal signal loses the last 50 ms.

4,096 threads; 256 leases; names of 8 KiB; 2 to 32 MiB of events not yet written, after
which logging stops; two minutes for a child's listing. Past a million pieces of
code, those that move get a new line only in the journal.

# EXIT STATUS

0 done; 1 failed; 2 wrong usage; 3 only some of the processes were served. Having
no place for the map is only a warning.

# SEE ALSO

*perfmap-record*(1), *perfmap-merge*(1), *perfmap-resolve*(1), *perfmap-formats*(5)
