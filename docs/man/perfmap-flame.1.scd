perfmap-flame(1)

# NAME

perfmap-flame - draw folded stacks as a flame graph in one HTML file

# SYNOPSIS

*perfmap-flame* [*-o* _FILE_] [*--diff* _BEFORE_] [_OPTION_]... [_FOLDED_]

# DESCRIPTION

Reads folded stacks from _FOLDED_, or from standard input, and writes a page that
needs only a browser. The page loads nothing, and its content security policy
forbids it to, so it can be mailed or attached to a ticket. It holds every name
and path that is in the stacks.

A box is a function, standing on its caller. Its width is its share of the
profile, callees included. Left to right is the alphabet, not time. The legend
gives each language's self share, and the table the heaviest functions of
whatever is zoomed. A function that recurses counts once in a stack.

# OPTIONS

*-o*, *--output* _FILE_
	Write the page to _FILE_, which is replaced only once the page is whole. The
	default is standard output, unless that is a terminal.

*--diff* _BEFORE_
	Compare with the folded stacks in _BEFORE_. See *COMPARING*.

*--title* _TEXT_
	The page's heading.

*--unit* _WORD_
	What the counts are. _ns_, _us_, _ms_ and _s_ are shown as time, _bytes_ in KiB
	and up, and any other word as it is. The default is what the input says, or
	else samples.

*--counts* _1_|_2_
	How many counts end each line. See *INPUT*.

*-h*, *--help*, *--version*
	Show the help or the version.

# INPUT

A line is a stack, root first with semicolons between its frames, then spaces or
tabs and a count. Equal stacks add up, in any order. A count may have a fraction
or an exponent. CRLF, a byte-order mark, blank lines and *#* comments do no harm.
Any other line is left out: the status is then 3, and the page says so.

*perfmap-fold*(1) names any unit other than samples in a line such as the one
below. Its count of 0 lets other tools read it as an empty stack. Two units in
one input are an error.

	\# unit=ns weight=off-cpu 0

difffolded.pl and inferno-diff-folded write two counts a line, before and after.
If each line in the first 64 KiB ends in two numbers, and callers' names do not,
the input is drawn as a comparison, with a warning. *--counts* settles it either
way.

Names are always text. Control characters, overrides of the writing direction and
bytes that are not UTF-8 are shown as \\xHH. A name decides its colour:

*JS* (yellow)
	*JS:*, V8's other prefixes, or a line of a JavaScript or TypeScript file.

*Lua* (blue)
	*Lua:*, *TRACE\_N*, or a line of a .lua file.

*Kernel* (rust)
	A name that ends in *\_[k]* or *\_[w]*.

*Other* (grey)
	An address, a name in square brackets, or another runtime's frame (*\_[j]*).

*Native* (green)
	All the rest, the names of processes and threads included.

# THE PAGE

Where the frames that most stacks share would fill the window, the page opens
scrolled to where they branch.

*Click*, or *arrow keys* and *Enter*
	Zoom to a frame. *Backspace* goes back; *Esc* clears the search, then the zoom.

*/*
	Search names and files, ignoring case, and show the share of the stacks that
	hold a match. Text that is in no name is tried as a regular expression. *Enter*
	leaves the field; *n* and *N* then zoom from match to match, however thin.

*1* to *5*
	Highlight a language, as a click on the legend does.

*r*
	Reverse: merge from the leaf, to see who calls a hot function.

*c*
	Condense: keep only JS and Lua frames, and each stack's leaf. Stacks that have
	neither language stay whole.

*t*, *s*, *j*, *k*
	Show or hide the table, sort it by self or total, and highlight its next or
	previous function.

*y*, *d*, *?*
	Copy the selected name, switch between light and dark, and list the keys.

# COMPARING

*--diff* compares each frame's share of its own profile, so the same workload at
another rate or length shows no change. Orange frames gained share and blue ones
lost it; deeper shades start at a fifth and at half of the larger share. When one
function gains, all others lose, even if their time is the same.

A frame stays grey if it changed by under 3% of its share. With samples on both
sides it also stays grey if the change is under three standard errors and under
five percentage points. Its tooltip still has the figures.

Widths are those of the later profile. *b* switches to the earlier one, which shows
the frames that are gone. The table lists the greatest changes of either kind.
Frames pair by their whole name, so a function whose line moved counts as gone and
new; the last example avoids that.

# EXAMPLES

Five seconds of a running process:

```
perfmap-record -p PID -- sleep 5 && perfmap-fold | perfmap-flame > cpu.html
```

Where it waits:

```
perfmap-record --off-cpu -p PID -- sleep 5
perfmap-fold --weight off-cpu | perfmap-flame -o waiting.html
```

What a release changed, ignoring lines and columns:

```
perfmap-fold -i old.data | sed -E 's/:[0-9:]+([; ])/\\1/g' > before.folded
perfmap-fold -i new.data | sed -E 's/:[0-9:]+([; ])/\\1/g' > after.folded
perfmap-flame --diff before.folded after.folded -o change.html
```

# OVERHEAD

It reads files only. Time follows the size of the input. Memory, here and in the
browser, follows the distinct stacks: four bytes a frame, and each name once. The
page lays out only the rows in its window, at one box a pixel at most.

# LIMITS

A line may have 64 MiB, a stack 500,000 frames, and all distinct stacks together
100,000,000 frames. A count may be 2^64; sums are exact up to 2^53. Past one of the
first three limits the run fails, and a larger count makes its line unreadable.
Browsers do not open a page of over about 500 MB.

The table lists 100 functions at a time. A label or row shows the first 1,000
characters of a name and a tooltip 10,000; search and *y* use all of it.

# EXIT STATUS

0 done; 1 failed, also on an input without a stack; 2 wrong usage; 3 the page was
written, but some lines were left out.

# SEE ALSO

*perfmap-fold*(1), *perfmap-record*(1), *perfmap-memprof*(1), *perfmap-formats*(5)
