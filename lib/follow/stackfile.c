#include "lib/follow/stackfile.h"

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
	struct stackfile_head stack;
	struct cursor frames;
	uint64_t distance;
};

void stackfile_add_header(struct text *out, const char *magic, uint32_t version)
{
	text_add(out, span_of(magic));
	stackfile_add_record(out, version, 0);
}

void stackfile_add_record(struct text *out, uint32_t type, size_t size)
{
	const uint32_t pair[] = { type, (uint32_t)size };

	stackfile_add_bytes(out, pair, sizeof(pair));
}

void stackfile_add_end(struct text *out, uint64_t dropped)
{
	stackfile_add_record(out, STACKFILE_END, sizeof(dropped));
	stackfile_add_bytes(out, &dropped, sizeof(dropped));
}

/* Pages that we have passed would count as ours, and memory would grow with the recording. */
static void release_pages(const struct stackfile *reader, uint64_t progress)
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

struct indexer {
	struct stackfile *reader;
	const struct stackfile_format *format;
	void *context;
	struct stackfile_mark mark;
};

static bool index_stack(struct indexer *indexer, struct cursor *in, struct error *err)
{
	struct stackfile *reader = indexer->reader;
	struct stackfile_head head;

	if (!cursor_copy(in, &head, sizeof(head), err) ||
	    !indexer->format->visit(indexer->context, STACKFILE_STACK, in, err))
		return false;
	if (reader->stacks % STACKS_PER_MARK == 0 && !vec_push(&reader->marks, indexer->mark))
		return error_nomem(err);
	indexer->mark.time = MAX(indexer->mark.time, head.end);
	release_pages(reader, ++reader->stacks);
	return true;
}

static bool index_record(struct indexer *indexer, struct cursor *in, struct error *err)
{
	struct cursor body;
	uint32_t type;

	indexer->mark.offset = cursor_offset(in);
	if (!read_record(in, &type, &body, err))
		return false;
	switch (type) {
	case STACKFILE_STACK:
		return index_stack(indexer, &body, err);
	case STACKFILE_END:
		indexer->reader->finished = true;
		return cursor_u64(&body, &indexer->reader->dropped, err);
	default:
		return indexer->format->visit(indexer->context, type, &body, err);
	}
}

static bool read_header(struct cursor *in, const struct stackfile_format *format, struct error *err)
{
	struct span magic;
	uint32_t version;

	if (!cursor_span(in, strlen(format->magic), &magic, err) || !span_is(magic, format->magic))
		return error_set(err, "not a file of %s stacks", format->language);
	if (!cursor_u32(in, &version, err))
		return false;
	if (version != format->version) {
		error_set(err, "version %" PRIu32 " of the format is not known", version);
		return error_hint(err, "use the release of perfmap that made the recording");
	}
	return cursor_skip(in, sizeof(uint32_t), err);
}

static bool index_file(struct stackfile *reader, const struct stackfile_format *format,
		       void *context, struct error *err)
{
	struct cursor in = cursor_over(reader->file.data, reader->file.size, 0);
	struct indexer indexer = { reader, format, context, { 0 } };

	if (!read_header(&in, format, err))
		return false;
	while (cursor_left(&in)) {
		if (!index_record(&indexer, &in, &reader->damage)) {
			error_prefix(&reader->damage, "the record at byte %zu",
				     indexer.mark.offset);
			reader->file.size = indexer.mark.offset;
			break;
		}
	}
	return true;
}

bool stackfile_init(struct stackfile *reader, struct span file,
		    const struct stackfile_format *format, void *context, struct error *err)
{
	*reader = (struct stackfile){ .file = file };
	return index_file(reader, format, context, err);
}

bool stackfile_open(struct stackfile *reader, int fd, const struct stackfile_format *format,
		    void *context, struct error *err)
{
	struct stat status;
	void *mapping;

	*reader = (struct stackfile){ 0 };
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
	return index_file(reader, format, context, err);
}

void stackfile_deinit(struct stackfile *reader)
{
	if (reader->mapping)
		munmap(reader->mapping, reader->mapped);
	reader->mapping = NULL;
	vec_deinit(&reader->marks);
}

/* The file from a point before which no stack reaches `time`. */
static struct cursor stacks_from(const struct stackfile *reader, uint64_t time)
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

static uint64_t distance(const struct stackfile_head *stack, uint64_t time)
{
	if (time < stack->begin)
		return stack->begin - time;
	return time > stack->end ? time - stack->end : 0;
}

static bool same_registers(const struct stackfile_head *stack, const struct stackfile_query *query)
{
	return stack->ip == query->ip && (!query->sp || stack->sp == query->sp);
}

/* The thread's nearest stack within `reach`. Stacks are in the order of their times, nearly. */
static bool search(const struct stackfile *reader, const struct stackfile_query *query,
		   uint64_t reach, struct match *best)
{
	struct cursor in = stacks_from(reader, query->time - MIN(reach, query->time));
	struct match match;
	struct error ignored;
	uint32_t type;

	best->distance = UINT64_MAX;
	while (cursor_left(&in) && read_record(&in, &type, &match.frames, &ignored)) {
		if (type != STACKFILE_STACK ||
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
static bool find_match(const struct stackfile *reader, const struct stackfile_query *query,
		       struct match *match)
{
	if (search(reader, query, NEAR_NS, match))
		return !reader->dropped || !query->ip || same_registers(&match->stack, query);
	return !reader->dropped && search(reader, query, FAR_NS, match) &&
	       same_registers(&match->stack, query);
}

bool stackfile_find(struct stackfile *reader, const struct stackfile_query *query,
		    struct stackfile_head *head, struct cursor *frames)
{
	struct match match;

	release_pages(reader, ++reader->finds);
	if (!find_match(reader, query, &match))
		return false;
	*head = match.stack;
	*frames = match.frames;
	return true;
}
