/*
 * Who owns which address and trace number at the current point of a stream. Both are handed out
 * again once their owner is gone, so a name is only good at the time of its record.
 */
#ifndef PERFMAP_MEMPROF_SYMBOLS_SYMTAB_H
#define PERFMAP_MEMPROF_SYMBOLS_SYMTAB_H

#include "lib/base/error.h"
#include "perfmap-gen/memprof/symbols/c_symbols.h"

#define NO_PROTO UINT32_MAX

/* The first line of the built-ins that LuaJIT has as bytecode: its BCLine of -1, widened. */
#define BUILTIN_LINE UINT64_MAX

/* LuaJIT keeps a trace's number in 16 bits, and starts at 1. */
#define TRACE_NUMBER_LIMIT 65535

enum symbol_kind {
	SYMBOL_LUA,
	SYMBOL_C,
	SYMBOL_TRACE,
};

/* A symbol record, as read. */
struct symbol {
	enum symbol_kind kind;
	uint64_t address; /* of the prototype, or of the C function */
	struct span name; /* the chunk's, or the C function's */
	uint64_t line;
	uint64_t trace;
	uint64_t code; /* the trace's machine code, in the released version 2 only */
};

/* A Lua function. One that is loaded again at the same address counts as the same. */
struct proto {
	uint64_t address;
	uint64_t first_line;
	uint64_t birth; /* orders the announcements */
	uint32_t chunk;
};

struct trace {
	uint64_t proto_address;
	uint64_t line; /* where recording began */
	uint64_t code;
	uint32_t proto;
};

/* All zeroes is an empty one. */
struct symtab {
	struct strset chunks; /* in the order of their first symbols */
	struct strset proto_keys;
	VEC(struct proto) protos;
	struct u64map live_protos;  /* by address */
	uint64_t maybe_proto[2048]; /* a bit that spares most addresses a look into that */
	VEC(struct trace) traces;   /* by number */
	struct natives natives;
	uint64_t changes; /* grows whenever a look-up may start to give another answer */
};

void symtab_deinit(struct symtab *symtab);

bool symtab_define(struct symtab *symtab, const struct symbol *symbol, struct error *err);

/* The opening table lists a trace before its function. Call this when it has been read. */
void symtab_link_traces(struct symtab *symtab);

static inline uint64_t *symtab_filter_word(struct symtab *symtab, uint64_t address)
{
	return &symtab->maybe_proto[address / 8 / 64 % ARRAY_SIZE(symtab->maybe_proto)];
}

static inline uint64_t symtab_filter_bit(uint64_t address)
{
	return (uint64_t)1 << address / 8 % 64;
}

/* The block at `address` was freed: if it was a function, the name ends here. */
static inline void symtab_release(struct symtab *symtab, uint64_t address)
{
	if (unlikely(*symtab_filter_word(symtab, address) & symtab_filter_bit(address)) &&
	    u64map_remove(&symtab->live_protos, address))
		symtab->changes++;
}

uint32_t symtab_proto_at(const struct symtab *symtab, uint64_t address);

/* NULL unless the trace is known, its function too, and its machine code is `code`. */
const struct trace *symtab_trace(const struct symtab *symtab, uint64_t number, uint64_t code);

static inline struct span symtab_chunk_of(const struct symtab *symtab, uint32_t proto)
{
	return strset_get(&symtab->chunks, symtab->protos.items[proto].chunk);
}

#endif
