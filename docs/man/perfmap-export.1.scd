perfmap-export(1)

# NAME

perfmap-export - write perf recordings as pprof or as a cpuprofile

# SYNOPSIS

*perfmap-export --format* _pprof_|_cpuprofile_ [*-i* _FILE_]... [*-o* _FILE_] [_OPTION_]...

# DESCRIPTION

The weight suits the recording, as in *perfmap-summary*(1), so the shares agree.
An inlined function is a frame like any other.

## pprof

The gzipped protobuf that *go tool pprof*, Pyroscope and Parca read. Functions have
the names of folded stacks, and their files and lines; native ones have their
mapping and build id, but no addresses. Each sample has the labels _process_, _pid_,
_thread_ and _tid_. The first sample type is _samples_, and the default is the last:

[[ *Recording*
:< *Type*
:< *Unit*
|  CPU time
:  cpu, then cycles if those were sampled
:  nanoseconds
|  *--off-cpu*
:  off_cpu
:  nanoseconds
|  *--alloc*
:  alloc_space
:  bytes
|  *--weight* _FIELD_
:  _FIELD_
:  bytes, nanoseconds or count

## cpuprofile

The JSON of V8's profiler, for the Performance panel of Chrome's DevTools, VS Code
and speedscope. It keeps the order of samples, and has the hits of each line. Time
in which the thread has no sample is _(idle)_. In an off-CPU recording each wait has
its length, and it is the running time that is _(idle)_. Other events are refused.

A file holds one thread. The default is the one with the most samples, and a
message says so; *--tid* chooses another.

# OPTIONS

*-f*, *--format* _pprof_|_cpuprofile_
	The format. There is no default.

*-i*, *--input* _FILE_
	A recording, or a folder of windows; it may be repeated, or given as an
	operand. The default is _perf.data_.

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole. pprof is
	never written to a terminal.

*--frames* _all_|_script_|_app_
	As in *perfmap-fold*(1). The default is _all_ for pprof and _script_ for a
	cpuprofile.

*-w*, *--weight*, *--preempted*, *-e*, *--event*, *--pid*, *--tid*, *--comms*, *--time*
	Choose the weight and the samples, as in *perfmap-fold*(1).

*-h*, *--help*, *--version*
	Show the help or the version.

# EXAMPLES

	perfmap-export --format pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz

	perfmap-export --format cpuprofile --tid 4211 -o main.cpuprofile

# EXIT STATUS

As for *perfmap-fold*(1).

# SEE ALSO

*perfmap-push*(1), *perfmap-summary*(1), *perfmap-fold*(1)
