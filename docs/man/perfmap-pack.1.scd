perfmap-pack(1)

# NAME

perfmap-pack - pack a recording into one archive that is safe to share

# SYNOPSIS

*perfmap-pack* [*-i* _FILE_] [*-o* _FILE_] [*-q*]

# DESCRIPTION

Writes a gzipped tar archive with one folder in it. That holds the resolved
recording and, beside it, all that is needed to name its frames on another
machine: the generated symbol files, and the symbol tables of its binaries.

It leaves out _FILE.raw_ with its copies of the targets' stacks, the journals, the
walked stacks, the kept scripts and source maps, and all code and data of the
binaries. A recording that still has stack dumps is refused.

The reader still learns what a profile shows: the names of functions, files and
processes, which include the text of regular expressions and the first line of
evaluated code; the host's name, perf's command line and memory addresses; the
names of all functions in the binaries; and the fields of any tracepoint that was
recorded.

Our tools read the unpacked recording wherever it lies, and under any name, as
long as _NAME.perfmap_ lies beside _NAME_. For stock perf, run
*perfmap-resolve -i* _NAME_ once.

# OPTIONS

*-i*, *--input* _FILE_
	The resolved recording, or a window of *perfmap-record --every*. The default
	is _perf.data_. It cannot be standard input.

*-o*, *--output* _FILE_
	The archive, or *-* for standard output. The default is the recording's name
	with _.tar.gz_. The folder inside is named after the archive, or else
	_FILE.pack_.

*-q*, *--quiet*
	Say only what went wrong.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# EXAMPLES

```
perfmap-pack -o incident.tar.gz

tar xf incident.tar.gz && cd incident
perfmap-summary
perfmap-resolve && perf report --no-inline
```

# LIMITS

It needs GNU *tar*(1), and room for a copy of the recording in *$TMPDIR* or
_/var/tmp_. Kernel frames are named only under the same kernel. Separate debug
files are not packed, and *perf annotate* has no code or source to show.

# EXIT STATUS

0 done; 1 failed; 2 wrong usage; 3 packed, but the recording is cut short or some
of its names are missing.

# SEE ALSO

*perfmap-record*(1), *perfmap-resolve*(1), *perfmap-formats*(5)
