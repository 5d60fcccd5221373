perfmap-summary(1)

# NAME

perfmap-summary - say on one screen where the time of a recording went

# SYNOPSIS

*perfmap-summary* [*-i* _FILE_]... [*--json*] [_OPTION_]...

# DESCRIPTION

Prints plain text that can be pasted into an incident channel:

- where the time went, and the same by process and thread if there are several;
- the heaviest functions, by themselves and with what they call;
- the heaviest lines of JS and Lua;
- the stalls of an event loop;
- what a runtime has to add, such as the health of LuaJIT's compiler.

Of several windows, each kind of note is printed once, and once for each function. Its
figures are those of the worst window, whose start follows in brackets. For the JIT,
that is the window with the most flushes; otherwise, the one with the most samples
that the note is about, such as interpreted ones. A note that tells of thrashing or
blacklisting outranks any that does not.

Time in native code goes to the script that called it, so a function that only
calls *JSON.parse* can come first. A Worker is shown with the script that it runs.

The weight suits the recording: the period for CPU time, which gives the shares of
*perf report*; nanoseconds for *perfmap-record --off-cpu*; bytes for *--alloc*; and
a count for a tracepoint. Of several events, the first is summed up. Off the CPU,
scripts are listed before other functions, since idle threads wait all the time.

# OPTIONS

*-i*, *--input* _FILE_
	A recording, or a folder of windows; it may be repeated, or given as an
	operand. The default is _perf.data_.

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole.

*--frames* _script_|_app_|_all_
	Which frames to rank, as in *perfmap-fold*(1). The default is _script_.

*-n*, *--rows* _N_
	List _N_ functions, stalls and notes on functions, and half as many lines,
	processes and threads. The default is 10. JSON has all of them, unless this is given.

*--short*
	Print only the few lines with which *perfmap-record*(1) ends on a terminal.

*--json*
	Print one JSON object.

*-w*, *--weight*, *--preempted*, *-e*, *--event*, *--pid*, *--tid*, *--comms*, *--time*
	Choose the weight and the samples, as in *perfmap-fold*(1).

*-h*, *--help*, *--version*
	Show the help or the version.

# STATES

*JS*, *Lua*
	Compiled code, and the interpreter and inline caches that run a script.

*native*
	Native code that a script called, the runtime's built-ins included.

*other native*
	Native code with no script among its callers, such as the event loop.

*GC*, *JIT compiler*
	The runtime's own work, on helper threads too, with the kernel's work for it.

*kernel*
	The rest of the kernel's time.

Off the CPU, the states are the system calls in which threads waited.

# STALLS

A stall is 100 ms or more in which a thread did not return to its event loop: that
of Node, libuv, nginx, Redis, HAProxy or libevent. Its function is the innermost of
the application's that two thirds of its samples are in.

Names cannot tell one long turn of the loop from many short ones in the same
function. So each sample of *perfmap-record*(1) carries a hash of its outermost
stack frames, which hold the callback's arguments and the loop's time, and a stall
is a run of at least four samples with the same hash. If many short turns have that
hash too, the run must last 200 ms. Its length is an estimate,
good to one sampling interval at each end: 10 ms at 99 Hz. A recording without
these hashes, such as one of *perf record -g*, has no section on stalls.

For a Node that is read, the default, the hash takes libuv's count of its passes in
place of the arguments. A chain of microtasks or ticks is then one turn, and so is a
batch of timers. With the agent, each of those is a turn of its own, and a stall whose
arguments the collector moves often may come out in pieces. Before libuv 1.45 (Node
18), so may one that keeps setting timers.

A CPU recording shows stalls in which the thread computes. For those in which it
blocks, as in *execSync*, record with *--off-cpu*: any wait of 100 ms under a script
is then a stall. Tarantool's fibers have no loop on their stacks, and get none.

# JSON

Shares go from 0 to 1, and lists start with their heaviest entry. Later releases
may add keys.

*states*
	An object from each state's name to its share.

*functions*
	_name_, as in folded stacks; _self_; _total_; _file_; _line_.

*lines*
	_name_, as from *perfmap-fold --lines*; _function_; _file_; _line_; _self_.

*stalls*
	_pid_; _tid_; _start_, in seconds of perf's clock, as *--time* takes them;
	_unix_time_; _seconds_; _function_; and _stack_, from the root to that function.

*processes*, *threads*
	_pid_; _name_; _share_; _states_; and for a thread _tid_ and _script_.

*notes*
	Those of every window: _key_; _text_; _value_; and _unix_time_, when its window
	began. *perfmap-luajit*(1) describes those of LuaJIT.

*event*, *weight*, *unit*, *total*, *samples*, *start*, *unix_time*, *seconds*
	What was measured, how much of it there was, and when.

# EXAMPLES

	perfmap-record -p PID -- sleep 10 && perfmap-summary

What ran during the longest stall:

	perfmap-summary --time "$(perfmap-summary --json |++
jq -r '.stalls[0] | "\\(.start),\\(.start + .seconds)"')"

Two minutes of last night:

	perfmap-summary -i /var/lib/perfmap/shop --time 03:10,03:12

# LIMITS

Memory grows with the distinct stacks, and by about 64 bytes for each sample.

A recording that was resolved with *--frames script* or *app* no longer has the
native code that its scripts called, so that time counts as the scripts' own.

# EXIT STATUS

As for *perfmap-fold*(1).

# SEE ALSO

*perfmap-record*(1), *perfmap-flame*(1), *perfmap-fold*(1), *perfmap-export*(1)
