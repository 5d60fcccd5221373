perfmap-elf(1)

# NAME

perfmap-elf - print ELF function symbols as a perf map

# SYNOPSIS

*perfmap-elf* [*-o* _FILE_] [*--base* _ADDR_] _FILE_

*perfmap-elf* [*-o* _FILE_] *--pid* _PID_

# DESCRIPTION

Prints each function of a program or library, demangled, with its address and
size. perf reads such symbols from the files themselves, so this is for when the
files will not be there: give the map to *perfmap-resolve --map*.

Symbols come from the file's own tables and, if it is stripped, from its debug
file: under _/usr/lib/debug_, or where its _.gnu_debuglink_ leads. Of several
names for one address, the one that perf would show is printed. A function without
a size, as assembly often has, runs up to the next one only if the table is a full
one.

# OPTIONS

*-p*, *--pid* _PID_
	List all code that the process maps, the vDSO too, at the addresses where
	it is loaded. Files are read as the process sees them, in a container too.
	Root can also read one that was deleted or replaced.

*--base* _ADDR_
	The hex address at which the first byte of _FILE_ is loaded: the start of
	its first line in _/proc/PID/maps_.

*-o*, *--output* _FILE_
	Write _FILE_, whole or not at all.

*-h*, *--help*, *--version*
	Show the usage, or the version.

# EXAMPLES

```
perfmap-elf -o native.map --pid 4211
perfmap-resolve --map 4211=native.map
```

# OVERHEAD

The process is not stopped. Its list of mappings and its vDSO are read once.

# LIMITS

Memory follows the size of the symbol tables. PLT stubs have no symbols and are
not listed. A mangled name of over 1,024 bytes stays mangled.

# EXIT STATUS

0 done; 1 failed, as for a file with no function symbols; 2 wrong usage; 3 some
of the process's files could not be read.

# SEE ALSO

*perfmap-resolve*(1), *perfmap-merge*(1)
