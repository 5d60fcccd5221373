#include "perfmap-gen/lua/vm/objects.h"

#include "lib/luastack/names.h"

#include <inttypes.h>

/* In TString. From 5.3 on a short string has its length in a byte; in 5.5 a long one is elsewhere.
 */
#define STRING_SHORT_SIZE 11
#define STRING_SIZE 16
#define STRING_TEXT 24

/* From 5.4 on, lines are differences of one byte. This one says to look among the absolute lines.
 */
#define LINE_IS_ABSOLUTE (-128)

bool read_string(struct reader *reader, uint64_t string, size_t most, struct text *out)
{
	const uint32_t type = type_at(reader, string), number = reader->version->number;
	const uint64_t size =
		type == LUA_STRING && number >= 530
			? memory_integer(reader->memory, string + STRING_SHORT_SIZE, 1)
			: peek(reader, string + STRING_SIZE);
	const uint64_t text = type == LUA_LONG_STRING && number >= 550
				      ? peek(reader, string + STRING_TEXT)
				      : string + STRING_TEXT;
	AUTO_FREE char *copy = NULL;

	text_truncate(out, 0);
	if ((type == LUA_STRING || type == LUA_LONG_STRING) && size && size <= most)
		copy = memory_copy(reader->memory, text, size);
	if (copy)
		text_add(out, (struct span){ copy, size });
	return out->size;
}

static void read_relative_lines(struct proto *proto, struct reader *reader, uint64_t address)
{
	const struct version *version = reader->version;
	AUTO_FREE int8_t *steps = memory_copy(
		reader->memory, peek(reader, address + version->lines), proto->code_size);
	uint64_t absolute = peek(reader, address + version->absolute_lines);
	uint32_t line = proto->first_line;

	for (uint32_t at = 0; steps && at < proto->code_size; at++) {
		if (steps[at] == LINE_IS_ABSOLUTE) {
			/* Each is a PC and its line. */
			line = (uint32_t)(peek(reader, absolute) >> 32);
			absolute += sizeof(uint64_t);
		} else {
			line += (uint32_t)steps[at];
		}
		proto->lines[at] = line;
	}
}

static bool read_lines(struct proto *proto, struct reader *reader, uint64_t address)
{
	const struct version *version = reader->version;
	const size_t size = proto->code_size * sizeof(uint32_t);
	AUTO_FREE uint32_t *code = memory_copy(reader->memory, proto->code, size);

	proto->lines = calloc(1, size);
	if (!code || !proto->lines)
		return false;
	if (peek_int(reader, address + version->line_count) == proto->code_size) {
		if (version->absolute_lines)
			read_relative_lines(proto, reader, address);
		else if (!memory_read(reader->memory, peek(reader, address + version->lines),
				      proto->lines, size))
			return false;
	}
	for (uint32_t at = 0; at < proto->code_size; at++) {
		const bool is_call =
			(code[at] & ((1U << version->opcode_bits) - 1)) == version->op_call;

		proto->lines[at] =
			(proto->lines[at] & ~LINE_IS_CALL) | (is_call ? LINE_IS_CALL : 0);
	}
	return true;
}

bool proto_read(struct proto *proto, struct reader *reader, uint64_t address)
{
	const struct call_layout *layout = &reader->version->calls;
	CLEANUP(text_deinit) struct text source = { 0 };

	proto->code = peek(reader, address + layout->code);
	proto->code_size = peek_int(reader, address + layout->code_size);
	proto->first_line = peek_int(reader, address + layout->first_line);
	read_string(reader, peek(reader, address + layout->source), LUA_MAX_CHUNK_BYTES, &source);
	lua_add_safe_chunk(&proto->chunk, source.size ? text_span(&source) : span_of("=?"));
	/* Otherwise the functions on one line of different libraries would pass for one. */
	if (span_is(text_span(&source), REDIS_LIBRARY_CHUNK))
		text_printf(&proto->chunk, "#%08" PRIx32, proto_identity(reader, layout, address));
	return proto->code_size && proto->code_size <= PROTO_CODE_MAX &&
	       read_lines(proto, reader, address);
}

void proto_deinit(struct proto *proto)
{
	text_deinit(&proto->chunk);
	free(proto->lines);
}

uint32_t proto_line(const struct proto *proto, uint64_t pc)
{
	const uint64_t index = (pc - proto->code) / LUA_INSTRUCTION_SIZE - 1;

	return proto->lines && index < proto->code_size ? proto->lines[index] : 0;
}
