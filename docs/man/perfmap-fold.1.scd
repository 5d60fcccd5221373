perfmap-fold(1)

# NAME

perfmap-fold, perfmap-fold.so - print a perf recording as folded stacks

# SYNOPSIS

*perfmap-fold* [*-i* _FILE_]... [*--frames* _WHICH_] [*--weight* _WEIGHT_] [_OPTION_]...

*perf script --dlfilter perfmap-fold.so* [*--dlarg* _OPTION_]... [_PERF-SCRIPT-OPTION_]...

*perf script record perfmap* _PERFMAP-RECORD-ARGUMENT_...++
*perf script report perfmap* [_OPTION_]...

# DESCRIPTION

Prints one line for each distinct stack: its frames, root first with semicolons
between them, then a space and its weight. The lines are in the order of
*LC_ALL=C sort*. *perfmap-flame*(1), FlameGraph, inferno and speedscope read them.

	node;node::Start;...;JS:total /srv/cart.js:10:15 412

Any recording will do: a file, a pipe or a *--threads* folder, compressed or not,
with or without call chains. One from *perfmap-record*(1) or *perfmap-resolve*(1)
has the JS and Lua frames. In any other, JIT code is named from
_/tmp/perf-PID.map_, with its tiers folded and its C++ demangled.

The command does not run perf. It finds names where perf does: in the recorded
files or the build-id cache, in their debug files, and in the kernel's symbols. A
file must have the recorded build id. Where perf saved none, as with *-z* or in a
pipe, a file that was written after the recording gives no names.

The plugin asks perf for the names, and prints the same stacks. Every filter of
*perf script* applies to it, and so does *--symfs*.

*perf script record perfmap* runs *perfmap-record*(1), and *perf script report
perfmap* this command. *perf script perfmap* _COMMAND_ does both through a pipe.

# OPTIONS

*-i*, *--input* _FILE_
	The recording, which may also be given as an operand. _-_ is standard input.
	The default is _perf.data_, even in a pipeline. When it reads a pipe, the
	command lets the first Ctrl-C end the recording at the other end.

	Several recordings of the same events add up. A folder stands for its files
	_\*.data_, which are the windows of *perfmap-record --every*. A file that is
	given twice counts once, with a warning.

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole.

*--frames* _all_|_script_|_app_
	_all_ is the default. _script_ keeps JS and Lua frames, so that time in native
	code goes to the script that called it; a sample without any keeps one frame
	that says what it was doing. _app_ also drops the runtime's own scripts and
	installed packages. In both, the runtime's own work ends in _[GC]_ or
	_[JIT compiler]_.

*--lines*
	Give each JS or Lua frame its running line instead of its definition, as in
	_JS:total /srv/cart.js:14_.

*-w*, *--weight* _WEIGHT_
	What to add up. See *WEIGHTS*.

*--preempted*
	With *off-cpu*, add the time that threads spent waiting for a CPU after they
	were preempted. Those stacks end in the frame _[preempted]_.

*-e*, *--event* _NAME_
	Fold only this event. Modifiers and a tracepoint's system may be left out. A
	hybrid CPU's _cycles_ are one event, unless you name a kind of core.
	Without it, a recording with samples of several events gets a warning, and
	each event's name becomes the root of its own stacks.

*--names* _thread_|_process_|_both_|_none_
	The names at the root of each stack. The default is the thread's, as in perf.

*--ids*
	Add the thread's or the process's id to those names, as in _nginx-4211_.

*--tiers*
	Keep a JIT's own names, so that a function has one for each tier. JS and Lua
	that are resolved already keep the names that they were given then.

*--pid* _PID_,..., *--tid* _TID_,..., *--comms* _NAME_,...
	Fold only these processes, threads, or threads with these names.

*--time* _START_,_END_
	Fold only this span: in seconds as *perf script* prints them, or by the local
	wall clock as [_YYYY-MM-DD_*T*]_HH:MM_[_:SS_[_.FRACTION_]], with *Z* after it for
	UTC. Either end may be left out. Without a date, the span counts on every day that
	the windows cover. A wait counts as far as it lies within the span.

*-h*, *--help*, *--version*
	Show the help or the version.

The plugin takes *weight=*, *event=*, *names=*, *ids* and *tiers*, one to each
*--dlarg*. Its weights are *samples* and *period*: perf shows a plugin neither
context switches nor the formats of tracepoints.

# WEIGHTS

*samples*
	Each sample counts 1. This is the default.

*period*
	Each sample counts its period, which gives the shares of *perf report*.

*off-cpu*
	The nanoseconds from when a thread blocked until it ran again, by the stack
	with which it blocked. It needs *sched:sched_switch* or *context-switches*,
	and *--switch-events*; *perfmap-record --off-cpu* records them. A wait that
	has not ended counts up to the recording's last record. One that began before
	the recording has no stack, and does not count. Nor does the agent's thread.

*alloc*
	The bytes that Lua allocated, as estimated by *perfmap-record --alloc*.

_FIELD_
	Any numeric field of a tracepoint, such as *count* of
	*syscalls:sys_enter_write*. Events without the field are left out. A negative
	value, such as a call's error, counts 0. A wrong name lists the right ones.

Any weight but *samples* adds a first line that gives the unit. It weighs 0, so
other tools take it for a comment or an empty stack. A field's unit is told from
its name: _bytes_, _ns_, or else that name.

	\# unit=ns weight=off-cpu 0

# FRAMES

A kernel frame ends in *\_[k]*. A frame without a name is its file in brackets, or
_[unknown]_ if it is in no file. Symbols lose their versions. In a name, a
semicolon becomes a colon, and control characters and bytes that are not UTF-8
become \\xHH; nothing else is changed or cut. An inlined JS or Lua function is
a frame like any other; an inlined C function counts for its caller.

Callers that await a function stand above a frame _[await]_. A stack whose root is
missing starts with _[outer frames cut]_.

FlameGraph and inferno take a line whose last name ends in a space and a number
for a comparison. They shorten that name, but its weight stays right.

There is a warning when stacks were cut at the kernel's
*kernel.perf_event_max_stack*, when the stacks of *--call-graph dwarf* still need
*perfmap-resolve*(1), when a recorded file is gone, and when records were lost.

# EXAMPLES

A flame graph of five seconds:

	perfmap-record -p PID -- sleep 5 && perfmap-fold | perfmap-flame > cpu.html

Where the main thread waits:

	perfmap-record --off-cpu -p PID -- sleep 5++
perfmap-fold --weight off-cpu --tid PID | perfmap-flame > waiting.html

Who writes the most bytes:

	perfmap-record -e syscalls:sys_enter_write -p PID -- sleep 5++
perfmap-fold --weight count | perfmap-flame > written.html

From inside perf, for one CPU:

	perf script --dlfilter perfmap-fold.so --dlarg weight=period --cpu 3

# OVERHEAD

None for the recorded processes. Time grows with the number of frames. Memory
grows with the distinct stacks and the symbols of the files in them, not with the
number of samples.

# LIMITS

Stacks and names are as long as the recording's; *--max-stack* is never needed. A
weight stops at 2^64 - 1, with a warning.

Records are put in time order within 512 MiB, which only a *--threads* folder can
exceed. A tracepoint's format may take 64 KiB, and the kernel's symbols 256 MiB.

Of a group that samples through its leader (*:S*), the command sees only the
leader. It reads no branch stacks, hardware traces or guests' symbols. The plugin
folds whatever samples perf makes of those.

A plugin sees only the threads that have samples. If a process's main thread has
none, *names=process* calls it after the first thread that has.

# EXIT STATUS

*0*
	Done, perhaps with warnings.

*1*
	Failed, and no output file was written.

*2*
	Wrong usage.

*3*
	The recording is cut or damaged. All that comes before that place was folded,
	and so were a folder's other windows.

The plugin makes perf exit with 1 and 2 likewise.

# SEE ALSO

*perfmap-record*(1), *perfmap-resolve*(1), *perfmap-summary*(1), *perfmap-flame*(1),
*perf-script*(1), *perf-dlfilter*(1)
