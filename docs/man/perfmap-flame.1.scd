perfmap-flame(1)

# NAME

perfmap-flame - draw a recording or folded stacks as a flame graph in one HTML file

# SYNOPSIS

*perfmap-flame* [*-o* _FILE_] [_OPTION_]... *-i* _RECORDING_...

*perfmap-flame* [*-o* _FILE_] [_OPTION_]... [_FOLDED_]

# DESCRIPTION

Writes a page that needs only a browser. The page loads nothing, and its content
security policy forbids it to, so it can be mailed or attached to a ticket. It holds
every name and path that is in the stacks, and source text only with *--source*.

A box is a function, standing on its caller. Its width is its share of the
profile, callees included. Left to right is the alphabet, not time. The table has
the heaviest functions of whatever is zoomed, and the panel beside it one function's
callers and callees. A function that recurses counts once in a stack.

The page of a recording also has a timeline for each thread, with its stalls, and
each function's hot lines. Folded stacks have neither times nor lines.

# OPTIONS

*-i*, *--input* _FILE_
	A recording, or a folder of the windows of *perfmap-record --every*. Several,
	each with *-i* or after the first, make one timeline. A file is known by its
	content, with or without *-i*. Standard input is a recording with *-i -*, and
	folded stacks otherwise.

*-o*, *--output* _FILE_
	Write the page to _FILE_, which is replaced only once the page is whole. The
	default is standard output, unless that is a terminal.

*--diff* _BEFORE_
	Compare with _BEFORE_, which is of the same kind as the input. See *COMPARING*.

*--frames* _all_|_script_|_app_
	The view in which the page opens; it always has all three. The default is _app_
	for off-CPU time, else _script_ for a recording and _all_ for folded stacks.
	Without JS or Lua there is only _all_.

*--title* _TEXT_
	The page's heading.

*--source*
	Put each sampled line of JS or Lua into the page, with two lines either side.
	The files are read now, and the page says if one is newer than the recording.
	Since the profiled program chose the paths, only files that end like a script
	are read. A file that is missing gets a warning, and its lines only numbers.

*--source-root* _DIR_
	The same, with all paths starting at _DIR_: a checkout, or /proc/_PID_/root for
	a container. No link leads out of it.

*-w*, *--weight*, *--preempted*, *-e*, *--event*, *--pid*, *--tid*, *--comms*, *--time*
	Choose a recording's samples and their weight, as in *perfmap-fold*(1). The
	default weight fits the recording: time blocked for *--off-cpu*, and bytes for
	*--alloc*. *--time* takes the wall clock, as in 03:10,03:12.

*--unit* _WORD_
	What the counts are. _ns_, _us_, _ms_ and _s_ are shown as time, _bytes_ in KiB
	and up, and any other word as it is. The default is what the input says, or
	else samples.

*--counts* _1_|_2_
	How many counts end each line. See *FOLDED STACKS*.

*-h*, *--help*, *--version*
	Show the help or the version.

# FOLDED STACKS

A line is a stack, root first with semicolons between its frames, then spaces or
tabs and a count. Equal stacks add up, in any order. A count may have a fraction
or an exponent. CRLF, a byte-order mark, blank lines and *#* comments do no harm.
Any other line, or one with a negative count, is left out: the status is then 3,
and the page says so.

*perfmap-fold*(1) names any unit other than samples in a line such as the one
below. Its count of 0 lets other tools read it as an empty stack. Two units in
one input are an error.

	\# unit=ns weight=off-cpu 0

difffolded.pl and inferno-diff-folded write two counts a line, before and after.
If each line in the first 64 KiB ends in two numbers, and callers' names do not,
the input is drawn as a comparison, with a warning. *--counts* settles it either
way.

# COLOURS

Names are always text. Control characters, overrides of the writing direction and
bytes that are not UTF-8 are shown as \\xHH. A name decides its colour:

*JS* (yellow)
	*JS:*, V8's other prefixes, or a line of a JavaScript or TypeScript file.
	Node's own scripts and node_modules are paler.

*Lua* (blue)
	*Lua:*, *TRACE\_N*, or a line of a .lua file. Installed libraries are paler.

*GC and JIT* (violet)
	*[GC]* and *[JIT compiler]*.

*Kernel* (rust)
	A name that ends in *\_[k]* or *\_[w]*.

*Other* (grey)
	An address, a name in square brackets, or another runtime's frame (*\_[j]*).

*Native* (green)
	All the rest, the names of processes and threads included.

*[await]* and *[outer frames cut]* are no functions, and have no colour. The callers
beyond the first are suspended; those beyond the second were not recorded.

# THE PAGE

All that you choose is kept in the URL. Back undoes it, and a reload or a copy of the
URL shows the same. Where the frames that most stacks share would fill the window,
the page opens scrolled to where they branch.

*Click*, or *arrow keys* and *Enter*
	Zoom to a frame. On a touch screen the first tap shows its figures and the second
	zooms. *Backspace* goes back; *Esc* clears the search, the zoom, then the time.

*c*
	Switch between all frames, script and app. Script keeps JS and Lua, and gives
	them the time of the native code that they call. App does the same for the
	runtime's own scripts and for libraries. A zoom keeps its stacks in every view.

*r*
	Reverse: merge from the leaf.

*/*
	Search names and files, ignoring case, and show the share of the stacks that
	hold a match, even one that the view hides. Text that is in no name is tried as
	a regular expression. *Enter* leaves the field; *n* and *N* then zoom from match
	to match, heaviest first and however thin.

*1* to *6*
	Highlight a language, as a click on the legend does.

*t*, *s*, *j*, *k*
	Show or hide the table, sort it by self or total, and choose its next or
	previous function.

*y*, *d*, *?*
	Copy the selected name, switch between light and dark, and list the keys.

## The timeline

Each thread has a row, coloured by what it ran. A search, a chosen function or a zoom
greys out the rest, which shows when that code ran. The clock is that of the time
zone in which the page was written.

Drag to select a time, and click a thread's name to select the thread; Shift adds
another. The graph, the table and all shares are then of the selection. *Magnify*
stretches it over the timeline. With the focus on a thread, the arrow keys move the
selection, and with Shift its end.

A red bar is a stall, as *perfmap-summary*(1) finds them. A click selects it, and *]*
and *[* step through them.

## One function

The panel is about the function that is chosen in the table, or else the zoomed one,
or else the table's first. It sums over all places in the selection, whatever the
zoom. A line's share includes the calls that it makes. Where the recording does not
know the running line, the time is on the function's first. With recursion, callers
or callees can add up to more than the total.

## Off-CPU time

Time in the kernel goes to the function that entered it, and the table names the
system call in which that was blocked. Waits with no JS or Lua on the stack, such as
those of thread pools and of a loop at rest, count in the total but are hidden; *i*
shows them. A selection of time takes the part of each wait that lies inside it.

# COMPARING

Orange frames rose and blue ones fell; deeper shades start at a fifth and at half of
the larger figure. The table lists the greatest changes, with both counts and their
ratio. Widths are those of the later profile; *b* switches to the earlier one, which
shows the frames that are gone.

*m* switches between two measures. By shares, the same workload at another rate or
length shows no change, but when one function grows all others seem to shrink. By
counts they do not, but the two profiles must cover the same work. The page opens on
counts if clearly more of the code stands still by them. Profiles of different things,
such as CPU and off-CPU time, get a warning and compare only by shares.

A frame stays grey if it changed by under 3%. With samples on both sides it also stays
grey if the change is under three standard errors and under 5% of the profile. Its
tooltip still has the figures.

A function whose line moved is paired with the one of the same name and file, if each
profile has only one such. Namesakes, such as anonymous functions, are paired if they
kept their column and moved as far as a paired neighbour. The rest are gone and new.

Two recordings are compared without a timeline or lines. *--pid*, *--tid* and *--time*
select in the later one only.

# EXAMPLES

Five seconds of a running process, with the text of its hot lines:

```
perfmap-record -p PID -- sleep 5
perfmap-flame -i perf.data --source -o cpu.html
```

Two minutes of last night:

```
perfmap-flame -i windows --time 03:10,03:12 -o night.html
```

What a release changed:

```
perfmap-flame -i new.data --diff old.data -o change.html
```

Folded stacks, edited on the way:

```
perfmap-fold | grep checkout | perfmap-flame > checkout.html
```

# OVERHEAD

It reads files only. Time follows the size of the input. Memory, here and in the
browser, follows the samples and the frames of distinct stacks. The page lays out only
the rows in its window, at one box a pixel at most.

# LIMITS

A folded line may have 64 MiB and 500,000 frames, all distinct stacks together
100,000,000 frames, and recordings 20,000,000 samples. Past one of these the run
fails. A count may be 2^64, and a larger one makes its line unreadable; sums are exact
up to 2^53. Browsers do not open a page of over about 500 MB.

The table lists 100 functions at a time, and the panel 50 callers and 50 callees. A
label or row shows the first 1,000 characters of a name and a tooltip 10,000; search
and *y* use all of it. *--source* takes the first 300 bytes of a line, from files of up
to 64 MiB.

# EXIT STATUS

0 done; 1 failed, also on an input without a stack; 2 wrong usage; 3 the page was
written, but some lines were left out, or a recording was cut short.

# SEE ALSO

*perfmap-record*(1), *perfmap-summary*(1), *perfmap-fold*(1), *perfmap-memprof*(1), *perfmap-formats*(5)
