/*
 * The container that Tarantool's LuaJIT writes for both of its profilers (lj_symtab.h, lj_memprof.h
 * and lj_sysprof.h there):
 *
 *	"ljs" VERSION 0 0 0, symbols, 0x80, "ljm" or "ljp" VERSION 0 0 0, records, 0x80
 *
 * Numbers are unsigned LEB128. Records have no length, so nothing can be read after a bad one.
 */
#ifndef PERFMAP_MEMPROF_STREAM_STREAM_H
#define PERFMAP_MEMPROF_STREAM_STREAM_H

#include "lib/base/input.h"
#include "perfmap-gen/memprof/stream/repeated_symbols.h"
#include "perfmap-gen/memprof/symbols/symtab.h"

#define STREAM_END_MARK 0x80

enum dialect {
	DIALECT_1,
	DIALECT_2_EITHER, /* two grammars carry the number 2; no record has told them apart yet */
	DIALECT_2,
	DIALECT_2_DRAFT,
	DIALECT_3,
};

enum body {
	BODY_UNKNOWN, /* the stream broke off before saying */
	BODY_MEMPROF,
	BODY_SYSPROF,
};

struct stream {
	struct input *in;
	struct symtab *symtab;
	enum dialect dialect;
	enum body body;
	uint8_t body_version;
	bool ended;	 /* no record is left to read */
	bool broken;	 /* it is cut or damaged; all that came before is good */
	bool in_c_table; /* C symbols have come, and the event that they are for has not */
	struct repeats repeats;
};

/*
 * Reads the headers, and the opening table into `symtab`. When this or the reading of a record
 * fails, `broken` says whether to go on with what there is. Errors name the input.
 */
bool stream_init(struct stream *stream, struct input *in, struct symtab *symtab, struct error *err);
void stream_deinit(struct stream *stream);

/* The rest is for the readers of the two bodies. */

/* Decodes one record into `out`. It may be called again for the same one, with more bytes. */
typedef bool stream_decoder(const struct stream *stream, struct cursor *in, void *out,
			    struct error *err);

/* Consumes the next record, however long it is. */
bool stream_decode(struct stream *stream, stream_decoder *decode, void *out, struct error *err);

/* The next record's first byte, without consuming it. */
bool stream_peek(struct stream *stream, uint8_t *tag, struct error *err);

/* Consumes a symbol record, whatever its first byte, and enters it in the table. */
bool stream_read_symbol(struct stream *stream, struct symbol *symbol, struct error *err);

/* The same for C symbols among the body's records, of which it takes one or more. */
bool stream_read_c_symbols(struct stream *stream, struct error *err);

/* The record that a repeated C table was written for has come. */
static inline void stream_end_c_table(struct stream *stream)
{
	repeats_end_table(&stream->repeats);
	natives_end_table(&stream->symtab->natives);
}

/* Consumes the final end mark. */
bool stream_read_end(struct stream *stream, struct error *err);

/* Fails at a first byte that no record of this dialect has. `what` is "event", say. */
bool stream_refuse_tag(struct stream *stream, const char *what, struct error *err);

#endif
