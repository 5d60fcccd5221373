#include "lib/map/jitdump.h"

#include "lib/map/jitdump_format.h"

#include <inttypes.h>

/* Only this much of a record is looked at, which bounds the length of a name. */
#define RECORD_HEAD_MAX MIB

struct loader {
	struct jitdump *dump;
	struct timeline *timeline;
	int64_t clock_offset;
	struct u64map line_tables; /* from an address to the record that waits for its code */
};

bool jitdump_has_magic(struct span start)
{
	return span_starts(start, JITDUMP_MAGIC) || span_starts(start, JITDUMP_MAGIC_SWAPPED);
}

static bool cut_at(const struct input *in, uint64_t offset, struct error *err)
{
	return error_code(err, ENODATA, "%s: cut short in the record at byte %" PRIu64, in->name,
			  offset);
}

/* Moves past the record that starts the window, without holding all of it at once. */
static bool skip_record(struct input *in, uint64_t size, struct error *err)
{
	uint64_t start = cursor_offset(&in->window);

	while (size > cursor_left(&in->window)) {
		if (in->at_end)
			return cut_at(in, start, err);
		size -= cursor_left(&in->window);
		in->window.at = in->window.end;
		if (!input_fill(in, 1, err))
			return false;
	}
	return cursor_skip(&in->window, size, err);
}

static bool check_header(const struct jitdump_header *header, struct error *err)
{
	if (memcmp(header->magic, JITDUMP_MAGIC_SWAPPED, sizeof(header->magic)) == 0)
		return error_set(err, "a big-endian machine's jitdump, which is not supported");
	if (header->version > JITDUMP_VERSION_MAX)
		return error_set(err, "a jitdump of version %" PRIu32 ", which is not supported",
				 header->version);
	return header->size >= sizeof(*header) || error_set(err, "the jitdump's header is damaged");
}

bool jitdump_open(struct jitdump *dump, int fd, const char *name, struct error *err)
{
	struct jitdump_header header;
	struct cursor ahead;

	*dump = (struct jitdump){ 0 };
	if (!input_adopt(&dump->in, fd, name, err) || !input_fill(&dump->in, sizeof(header), err))
		return false;
	ahead = dump->in.window;
	if (cursor_left(&ahead) >= sizeof(header.magic) &&
	    !jitdump_has_magic((struct span){ (const char *)ahead.at, cursor_left(&ahead) }))
		return error_set(err, "%s: not a jitdump", name);
	if (!cursor_copy(&ahead, &header, sizeof(header), err))
		return error_code(err, ENODATA, "%s: cut short in its header", name);
	if (!check_header(&header, err))
		return error_prefix(err, "%s", name);
	dump->pid = header.pid;
	dump->counts_cycles = header.flags & JITDUMP_ARCH_TIMESTAMP;
	dump->from_v8 = header.padding == JITDUMP_V8_PADDING;
	return skip_record(&dump->in, header.size, err);
}

void jitdump_close(struct jitdump *dump)
{
	input_close(&dump->in);
	u64map_deinit(&dump->tables);
	vec_deinit(&dump->lines);
	strset_deinit(&dump->files);
}

static bool load_code(struct loader *loader, uint64_t time, struct cursor *body, struct error *err)
{
	struct code code = { 0 };
	struct jitdump_load load;
	const uint64_t *table;

	if (!cursor_copy(body, &load, sizeof(load), err) || !cursor_cstring(body, &code.name, err))
		return false;
	code.start = load.address;
	code.size = load.size;
	table = u64map_find(&loader->line_tables, load.address);
	if (table) {
		code.tag = *table;
		u64map_remove(&loader->line_tables, load.address);
	}
	return !code.size || timeline_add(loader->timeline, time, &code, err);
}

static bool apply(struct loader *loader, const struct jitdump_prefix *prefix, struct cursor *body,
		  struct error *err)
{
	uint64_t offset = cursor_offset(body) - sizeof(*prefix), address;
	uint64_t time = loader->dump->counts_cycles ? 0 : prefix->time + loader->clock_offset;
	struct jitdump_move move;

	switch (prefix->kind) {
	case JITDUMP_LOAD:
		return load_code(loader, time, body, err);
	case JITDUMP_MOVE:
		return cursor_copy(body, &move, sizeof(move), err) &&
		       timeline_move(loader->timeline, time, move.from, move.to, move.size, err);
	case JITDUMP_DEBUG_INFO:
		return cursor_u64(body, &address, err) &&
		       (u64map_set(&loader->line_tables, address, offset) || error_nomem(err));
	default:
		return true;
	}
}

static bool damaged_at(const struct input *in, uint64_t offset, struct error *err)
{
	return error_set(err, "%s: the record at byte %" PRIu64 " is damaged", in->name, offset);
}

static bool read_record(struct loader *loader, const struct jitdump_prefix *prefix,
			struct error *err)
{
	struct input *in = &loader->dump->in;
	uint64_t offset = cursor_offset(&in->window);
	size_t head = MIN(prefix->size, RECORD_HEAD_MAX);
	struct cursor body;

	if (prefix->size < sizeof(*prefix))
		return damaged_at(in, offset, err);
	if (!input_fill(in, head, err))
		return false;
	if (cursor_left(&in->window) < head)
		return cut_at(in, offset, err);
	body = cursor_over(in->window.at + sizeof(*prefix), head - sizeof(*prefix),
			   offset + sizeof(*prefix));
	if (apply(loader, prefix, &body, err))
		return skip_record(in, prefix->size, err);
	return err->code == ENODATA ? damaged_at(in, offset, err)
				    : error_prefix(err, "%s: byte %" PRIu64, in->name, offset);
}

static bool read_records(struct loader *loader, struct error *err)
{
	struct input *in = &loader->dump->in;
	struct jitdump_prefix prefix;

	while (input_fill(in, sizeof(prefix), err)) {
		struct cursor ahead = in->window;

		if (!cursor_copy(&ahead, &prefix, sizeof(prefix), err))
			return !cursor_left(&ahead) || cut_at(in, cursor_offset(&ahead), err);
		/* A writer that maps its file makes it longer in advance. */
		if (!prefix.kind && !prefix.size && !prefix.time)
			return true;
		if (!read_record(loader, &prefix, err))
			return false;
	}
	return false;
}

bool jitdump_read(struct jitdump *dump, int64_t clock_offset, struct timeline *timeline,
		  struct error *err)
{
	struct loader loader = { .dump = dump, .timeline = timeline, .clock_offset = clock_offset };
	bool whole = read_records(&loader, err);

	u64map_deinit(&loader.line_tables);
	return whole;
}
