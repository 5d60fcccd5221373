#include "lib/elf/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#define LONGEST_MANGLED (16 * KIB)
#define LONGEST_DEMANGLED (64 * KIB)

struct sink {
	struct text *out;
	size_t room;
	jmp_buf overflow;
};

/*
 * Back references let a short symbol expand without bound. These demanglers keep their state on the
 * stack, so jumping out of them is the way to stop.
 */
static void collect(const char *piece, size_t size, void *context)
{
	struct sink *sink = context;

	if (size > sink->room)
		longjmp(sink->overflow, 1);
	sink->room -= size;
	text_add(sink->out, (struct span){ piece, size });
}

static bool try_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *),
			  const char *symbol, int options, struct text *out)
{
	struct sink sink = { .out = out, .room = LONGEST_DEMANGLED };
	const size_t before = out->size;

	if (!setjmp(sink.overflow)) {
		if (demangler(symbol, options, collect, &sink))
			return true;
	}
	text_truncate(out, before);
	return false;
}

static bool add_demangled(struct text *out, struct span mangled, int options)
{
	char symbol[LONGEST_MANGLED];

	if (mangled.size >= sizeof(symbol) || memchr(mangled.data, '\0', mangled.size))
		return false;
	memcpy(symbol, mangled.data, mangled.size);
	symbol[mangled.size] = '\0';
	/* Rust's older symbols are valid C++ too, so Rust is asked first. */
	return try_demangler(rust_demangle_callback, symbol, options, out) ||
	       try_demangler(cplus_demangle_v3_callback, symbol, options, out);
}

void demangle(struct text *out, struct span name, enum demangle_style style)
{
	int options = style == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;

	if (span_starts(name, "_Z") || span_starts(name, "_R")) {
		struct span rest = name, mangled = span_cut(&rest, '@');

		if (add_demangled(out, mangled, options))
			span_advance(&name, mangled.size);
	}
	text_add(out, name);
}
