/* What the symbolizer gives out. All of it is interned, and lasts as long as the symbolizer. */
#ifndef PERFMAP_SYMBOLIZE_FRAME_H
#define PERFMAP_SYMBOLIZE_FRAME_H

#include "lib/base/span.h"
#include "lib/perfdata/space.h"

/* Several runtimes may run one language, and then share its names and its symbol file. */
struct language {
	const char *name;	 /* "JS", which with a colon starts each of its functions' names */
	const char *symbol_file; /* "js.so" */
	const char *anonymous;	 /* stands for the name of a function that has none; may be "" */
	/* How much of the stack above its outermost frame tells an event loop's turns apart. */
	uint32_t turn_bytes;
	bool relative_paths; /* its scripts are often named from the working folder */
};

enum function_kind {
	FUNCTION_NATIVE, /* user code that is no script's, with or without a name */
	FUNCTION_SCRIPT,
	FUNCTION_KERNEL,
	FUNCTION_MARK, /* no code at all, but one of enum mark */
};

/* Frames that say something about a stack. */
enum mark {
	MARK_NONE,
	MARK_GC,       /* [GC] */
	MARK_COMPILER, /* [JIT compiler] */
	MARK_AWAIT,    /* [await] */
	MARK_CUT,      /* [outer frames cut] */
	MARK_COUNT
};

/* Every span ends in a NUL, and may hold control bytes. One that is not known is empty. */
struct function {
	uint32_t id; /* from 0, in the order in which they were met */
	enum function_kind kind;
	const struct frame *frame;	 /* at its definition */
	const struct language *language; /* of FUNCTION_SCRIPT, else NULL */

	/* "JS:total /srv/cart.js:10:15", "memcpy", "schedule_[k]", "[libc.so.6]" or "[unknown]". */
	struct span name;
	struct span bare;   /* "total", "memcpy", "schedule"; empty if it is anonymous */
	struct span script; /* the file as the name spells it */
	struct span file;   /* the path at which to look for it */
	uint32_t line;	    /* of the definition; 0 if it is not known */
	uint32_t column;

	/* The first mapping met of the file that holds its machine code. NULL for JIT code. */
	const struct perf_mapping *mapping;

	/* The mark that it is, or for native code the runtime's work that it is a part of. */
	enum mark mark;
	bool runs_script; /* native code of the VM, whose time is that of the script that it runs */
	bool is_built_in; /* a script of the runtime's own */
	bool is_dependency; /* that, or a script of an installed package */
	bool is_unnamed;    /* the name only says where the code is */
	bool is_generated;  /* perf can name it only through a symbol file of ours */
};

/* A function, at a line. */
struct frame {
	uint32_t id;	  /* from 0, in the order in which they were met */
	uint32_t line;	  /* the one that runs, or the definition's if that is not known */
	struct span file; /* of that line: nearly always the function's */
	const struct function *function;
};

struct stack_entry {
	const struct frame *frame;
	uint64_t address; /* as recorded or unwound; an inlined function has its caller's */
};

#endif
