#include "lib/luastack/reader.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define STACKS_PER_MARK 32
#define STACKS_PER_RELEASE 16384
/*
 * A stack and its sample are stamped microseconds apart, unless the hypervisor takes the CPU away
 * between the two. A stack is accepted from so far only if its registers are the sample's.
 */
#define NEAR_NS 50000U
#define FAR_NS 20000000U

struct match {
	struct luastack stack;
	struct cursor frames;
	uint64_t distance;
};

/* Pages that we have passed would count as ours, and memory would grow with the recording. */
static void release_pages(const struct luastack_reader *reader, uint64_t progress)
{
	if (reader->mapping && progress % STACKS_PER_RELEASE == 0)
		madvise(reader->mapping, reader->mapped, MADV_DONTNEED);
}

static bool read_record(struct cursor *in, uint32_t *type, struct cursor *body, struct error *err)
{
	uint32_t size;

	return cursor_u32(in, type, err) && cursor_u32(in, &size, err) &&
	       cursor_part(in, size, body, err);
}

static bool index_function(struct luastack_reader *reader, struct cursor *in, struct error *err)
{
	struct luastack_function function;
	uint32_t name_size, chunk_size;

	if (!cursor_u32(in, &function.number, err) || !cursor_u32(in, &function.first_line, err) ||
	    !cursor_u32(in, &name_size, err) || !cursor_u32(in, &chunk_size, err) ||
	    !cursor_span(in, name_size, &function.name, err) ||
	    !cursor_span(in, chunk_size, &function.chunk, err))
		return false;
	if (!function.number || function.number > reader->functions.count + 1)
		return error_set(err, "function %" PRIu32 " is out of order", function.number);
	if (function.number > reader->functions.count)
		return vec_push(&reader->functions, function) || error_nomem(err);
	reader->functions.items[function.number - 1] = function;
	return true;
}

static bool check_frames(const struct luastack_reader *reader, struct cursor *in, uint16_t count,
			 struct error *err)
{
	struct luastack_frame frame;

	if (count > LUASTACK_MAX_FRAMES)
		return error_set(err, "a stack has %u frames", count);
	while (count--) {
		if (!cursor_copy(in, &frame, sizeof(frame), err))
			return false;
		if (frame.function > reader->functions.count)
			return error_set(err, "function %" PRIu32 " is unknown", frame.function);
	}
	return true;
}

static bool index_stack(struct luastack_reader *reader, struct cursor *in,
			struct luastack_mark *mark, struct error *err)
{
	struct luastack stack;

	if (!cursor_copy(in, &stack, sizeof(stack), err) ||
	    !check_frames(reader, in, stack.count, err))
		return false;
	if (reader->stacks % STACKS_PER_MARK == 0 && !vec_push(&reader->marks, *mark))
		return error_nomem(err);
	mark->time = MAX(mark->time, stack.end);
	release_pages(reader, ++reader->stacks);
	return true;
}

static bool index_record(struct luastack_reader *reader, struct cursor *in,
			 struct luastack_mark *mark, struct error *err)
{
	struct cursor body;
	uint32_t type;

	mark->offset = cursor_offset(in);
	if (!read_record(in, &type, &body, err))
		return false;
	switch (type) {
	case LUASTACK_FUNCTION:
		return index_function(reader, &body, err);
	case LUASTACK_STACK:
		return index_stack(reader, &body, mark, err);
	case LUASTACK_END:
		reader->finished = true;
		return cursor_u64(&body, &reader->dropped, err);
	default:
		return true;
	}
}

static bool read_header(struct cursor *in, struct error *err)
{
	struct span magic;
	uint32_t version;

	if (!cursor_span(in, strlen(LUASTACK_MAGIC), &magic, err) ||
	    !span_is(magic, LUASTACK_MAGIC))
		return error_set(err, "not a file of Lua stacks");
	if (!cursor_u32(in, &version, err))
		return false;
	if (version != LUASTACK_VERSION) {
		error_set(err, "version %" PRIu32 " of the format is not known", version);
		return error_hint(err, "use the release of perfmap that made the recording");
	}
	return cursor_skip(in, sizeof(uint32_t), err);
}

static bool index_file(struct luastack_reader *reader, struct error *err)
{
	struct cursor in = cursor_over(reader->file.data, reader->file.size, 0);
	struct luastack_mark mark = { 0 };

	if (!read_header(&in, err))
		return false;
	while (cursor_left(&in)) {
		if (!index_record(reader, &in, &mark, &reader->damage)) {
			error_prefix(&reader->damage, "the record at byte %zu", mark.offset);
			reader->file.size = mark.offset;
			break;
		}
	}
	return true;
}

bool luastack_reader_init(struct luastack_reader *reader, struct span file, struct error *err)
{
	*reader = (struct luastack_reader){ .file = file };
	return index_file(reader, err);
}

bool luastack_reader_open(struct luastack_reader *reader, int fd, struct error *err)
{
	struct stat status;
	void *mapping;

	*reader = (struct luastack_reader){ 0 };
	if (fstat(fd, &status) != 0)
		return error_errno(err, "cannot read it");
	if (!status.st_size)
		return error_set(err, "it is empty");
	mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return error_errno(err, "cannot map it");
	reader->mapping = mapping;
	reader->mapped = (size_t)status.st_size;
	reader->file = (struct span){ mapping, reader->mapped };
	return index_file(reader, err);
}

void luastack_reader_deinit(struct luastack_reader *reader)
{
	if (reader->mapping)
		munmap(reader->mapping, reader->mapped);
	reader->mapping = NULL;
	vec_deinit(&reader->functions);
	vec_deinit(&reader->marks);
}

/* The file from a point before which no stack reaches `time`. */
static struct cursor stacks_from(const struct luastack_reader *reader, uint64_t time)
{
	size_t low = 0, high = reader->marks.count, offset;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (reader->marks.items[middle].time < time)
			low = middle;
		else
			high = middle;
	}
	offset = high ? reader->marks.items[low].offset : reader->file.size;
	return cursor_over(reader->file.data + offset, reader->file.size - offset, offset);
}

static uint64_t distance(const struct luastack *stack, uint64_t time)
{
	if (time < stack->begin)
		return stack->begin - time;
	return time > stack->end ? time - stack->end : 0;
}

static bool same_registers(const struct luastack *stack, const struct luastack_query *query)
{
	return stack->ip == query->ip && (!query->sp || stack->sp == query->sp);
}

/* The thread's nearest stack within `reach`. Stacks are in the order of their times, nearly. */
static bool search(const struct luastack_reader *reader, const struct luastack_query *query,
		   uint64_t reach, struct match *best)
{
	struct cursor in = stacks_from(reader, query->time - MIN(reach, query->time));
	struct match match;
	struct error ignored;
	uint32_t type;

	best->distance = UINT64_MAX;
	while (cursor_left(&in) && read_record(&in, &type, &match.frames, &ignored)) {
		if (type != LUASTACK_STACK ||
		    !cursor_copy(&match.frames, &match.stack, sizeof(match.stack), &ignored))
			continue;
		match.distance = distance(&match.stack, query->time);
		if (match.distance > reach && match.stack.begin > query->time)
			break;
		if (query->follows_walk && match.stack.begin > query->time)
			continue;
		if (match.stack.tid == query->tid && match.distance <= reach &&
		    match.distance < best->distance)
			*best = match;
	}
	return best->distance != UINT64_MAX;
}

/*
 * A precise hardware event reports registers from before the interrupt, so the ip may differ from
 * a near stack's. Once stacks were dropped, a far one may well be another sample's.
 */
static bool find_match(const struct luastack_reader *reader, const struct luastack_query *query,
		       struct match *match)
{
	if (search(reader, query, NEAR_NS, match))
		return !reader->dropped || !query->ip || same_registers(&match->stack, query);
	return !reader->dropped && search(reader, query, FAR_NS, match) &&
	       same_registers(&match->stack, query);
}

bool luastack_find(struct luastack_reader *reader, const struct luastack_query *query,
		   struct luastack *stack, struct luastack_frame frames[LUASTACK_MAX_FRAMES])
{
	struct match match;
	struct error ignored;

	release_pages(reader, ++reader->finds);
	if (!find_match(reader, query, &match))
		return false;
	*stack = match.stack;
	return cursor_copy(&match.frames, frames, stack->count * sizeof(*frames), &ignored);
}
