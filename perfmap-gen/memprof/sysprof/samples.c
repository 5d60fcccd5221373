#include "perfmap-gen/memprof/sysprof/samples.h"

/* A Lua stack has 65,500 slots at most, and the producer takes 512 host frames. */
#define FRAME_LIMIT 65536

#define LUA_STACK_END 0x80

/* Symbols among the samples. Version 1 has only C symbols, under the first of these. */
enum {
	TAG_LUA_SYMBOL = 10,
	TAG_C_SYMBOL,
	TAG_TRACE_SYMBOL,
};

void sample_deinit(struct sample *sample)
{
	vec_deinit(&sample->lua);
	vec_deinit(&sample->host);
}

static bool check_depth(size_t depth, struct error *err)
{
	return depth < FRAME_LIMIT || error_set(err, "a stack of over %d frames", FRAME_LIMIT);
}

static bool decode_frame(struct cursor *in, uint8_t kind, struct sample *sample, struct error *err)
{
	struct lua_frame frame = { .kind = kind };

	if (kind < FRAME_LUA || kind > FRAME_BUILTIN)
		return error_set(err, "no frame starts with the byte 0x%02x", kind);
	return cursor_uleb(in, &frame.function, err) &&
	       (kind != FRAME_LUA || cursor_uleb(in, &frame.first_line, err)) &&
	       check_depth(sample->lua.count, err) &&
	       (vec_push(&sample->lua, frame) || error_nomem(err));
}

static bool decode_lua_stack(struct cursor *in, struct sample *sample, struct error *err)
{
	uint8_t kind;

	while (cursor_u8(in, &kind, err)) {
		if (kind == LUA_STACK_END)
			return true;
		if (!decode_frame(in, kind, sample, err))
			break;
	}
	return false;
}

static bool decode_host_stack(struct cursor *in, struct sample *sample, struct error *err)
{
	uint64_t address;

	while (cursor_uleb(in, &address, err)) {
		if (!address)
			return true;
		if (!check_depth(sample->host.count, err))
			break;
		if (!vec_push(&sample->host, address))
			return error_nomem(err);
	}
	return false;
}

static bool decode_sample(const struct stream *stream, struct cursor *in, void *out,
			  struct error *err)
{
	struct sample *sample = out;

	(void)stream;
	sample->state = *in->at++;
	sample->lua.count = sample->host.count = 0;
	if (sample->state == STATE_TRACE)
		return cursor_uleb(in, &sample->trace, err) &&
		       decode_frame(in, FRAME_LUA, sample, err);
	if (sample->state >= STATE_LUA && sample->state <= STATE_C &&
	    !decode_lua_stack(in, sample, err))
		return false;
	return decode_host_stack(in, sample, err);
}

static bool read_symbol(struct stream *stream, uint8_t tag, struct error *err)
{
	struct symbol symbol = { .kind = tag == TAG_LUA_SYMBOL ? SYMBOL_LUA : SYMBOL_TRACE };

	if (tag == (stream->body_version == 1 ? TAG_LUA_SYMBOL : TAG_C_SYMBOL))
		return stream_read_c_symbols(stream, err);
	if (stream->body_version == 1 || tag > TAG_TRACE_SYMBOL)
		return stream_refuse_tag(stream, "sample", err);
	return stream_read_symbol(stream, &symbol, err);
}

bool samples_read(struct stream *stream, struct sample *sample, struct error *err)
{
	uint8_t tag;

	sample->present = false;
	if (!stream_peek(stream, &tag, err))
		return false;
	if (tag == STREAM_END_MARK)
		return stream_read_end(stream, err);
	if (tag >= STATE_COUNT)
		return read_symbol(stream, tag, err);
	stream_end_c_table(stream);
	sample->present = stream_decode(stream, decode_sample, sample, err);
	return sample->present;
}
