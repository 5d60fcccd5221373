/*
 * A protobuf message may be written in pieces: a reader joins messages that follow one another. So
 * each sample, location and function is packed as a Profile of its own, and none has to be kept.
 */
#include "lib/base/utf8.h"
#include "perf-scripts/export/formats.h"
#include "pprof.pb-c.h"

#include <inttypes.h>
#include <zlib.h>

#define VALUES_MAX 3

struct writer {
	ProtobufCBuffer buffer; /* first, so that protobuf-c's pointer to it is one to us */
	gzFile file;
	const struct profile *profile;
	struct strset strings;
	struct u64map mappings;		 /* from the string of a file's name to its id */
	struct u64map frames, functions; /* those that are written */
	VEC(uint64_t) locations;
	bool failed; /* for want of memory */
};

/* The samples of one thread that have one stack. */
struct tally {
	uint32_t thread, stack;
	int64_t samples, weight;
};

static void writer_deinit(struct writer *writer)
{
	strset_deinit(&writer->strings);
	u64map_deinit(&writer->mappings);
	u64map_deinit(&writer->frames);
	u64map_deinit(&writer->functions);
	vec_deinit(&writer->locations);
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	gzfwrite(data, 1, size, ((struct writer *)buffer)->file);
}

/* Writes a Profile that has only these fields. */
#define PUT(writer, ...)                                                                 \
	pprof__profile__pack_to_buffer(                                                  \
		&(Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), \
				   __VA_ARGS__ },                                        \
		&(writer)->buffer)

/* A pointer to a new message of the type Pprof__TYPE, and an array of one such. */
#define NEW(type, name, ...) \
	(&(Pprof__##type){ PROTOBUF_C_MESSAGE_INIT(&pprof__##name##__descriptor), __VA_ARGS__ })
#define ONE(type, name, ...) ((Pprof__##type *[]){ NEW(type, name, __VA_ARGS__) })

/* Gives the index of a string, which it writes if it is new. Readers insist on UTF-8. */
static int64_t put_string(struct writer *writer, const char *string)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	uint32_t known = strset_count(&writer->strings), id = 0;

	writer->failed |= !strset_intern(&writer->strings, span_of(string), &id);
	if (id == known) {
		utf8_add_printable(&text, span_of(string));
		writer->failed |= text.failed;
		PUT(writer, .n_strings = 1, .strings = (char *[]){ (char *)text_string(&text) });
	}
	return id;
}

/* Gives the key its id, from 1 on, and says whether it was without one. */
static bool is_new(struct writer *writer, struct u64map *ids, uint64_t key, uint64_t *id)
{
	uint64_t *known = u64map_entry(ids, key);
	bool fresh = known && !*known;

	writer->failed |= !known;
	if (fresh)
		*known = ids->count;
	*id = known ? *known : 0;
	return fresh;
}

/* Everything is named already, which the flags say, so that pprof looks for no binary. */
static uint64_t put_mapping(struct writer *writer, const struct function *function)
{
	struct perf_mapping mapping = { .path = function->kind == FUNCTION_KERNEL ? "[kernel]"
										  : "[jit]" };
	char build_id[BUILD_ID_HEX_SIZE];
	int64_t file;
	uint64_t id;

	if (function->mapping && function->kind == FUNCTION_NATIVE)
		mapping = *function->mapping;
	file = put_string(writer, mapping.path);
	if (!is_new(writer, &writer->mappings, (uint64_t)file, &id))
		return id;
	build_id_hex(&mapping.build_id, build_id);
	PUT(writer, .n_mappings = 1,
	    .mappings = ONE(Mapping, mapping, .id = id, .start = mapping.start, .end = mapping.end,
			    .file_offset = mapping.file_offset, .file = file,
			    .build_id = put_string(writer, build_id), .has_functions = true,
			    .has_files = true, .has_lines = true, .has_inlined_frames = true));
	return id;
}

/* pprof joins functions by name, so it gets the whole one, which keeps anonymous ones apart. */
static uint64_t put_function(struct writer *writer, const struct function *function)
{
	uint64_t id;

	if (is_new(writer, &writer->functions, function->id, &id))
		PUT(writer, .n_functions = 1,
		    .functions = ONE(Function, function, .id = id,
				     .name = put_string(writer, function->name.data),
				     .file = put_string(writer, function->file.data),
				     .first_line = function->line));
	return id;
}

static uint64_t put_location(struct writer *writer, const struct frame *frame)
{
	uint64_t id;

	if (is_new(writer, &writer->frames, frame->id, &id))
		PUT(writer, .n_locations = 1,
		    .locations = ONE(Location, location, .id = id,
				     .mapping = put_mapping(writer, frame->function), .n_lines = 1,
				     .lines = ONE(Line, line,
						  .function = put_function(writer, frame->function),
						  .line = frame->line)));
	return id;
}

/* Ids are text too, since pprof takes a label that is a number for a size. */
static int64_t put_id(struct writer *writer, uint32_t id)
{
	char text[sizeof("-2147483648")];

	snprintf(text, sizeof(text), "%" PRId32, (int32_t)id);
	return put_string(writer, text);
}

#define LABEL(writer, name, value) \
	NEW(Label, label, .key = put_string(writer, name), .text = (value))

/* Whether the weight says something that the count of samples and their CPU time do not. */
static bool has_own_weight(const struct profile *profile)
{
	return strcmp(profile->unit, "samples") != 0 &&
	       (profile->measure != MEASURE_CPU || strcmp(profile->unit, "ns") != 0);
}

static void put_sample(struct writer *writer, const struct tally *tally)
{
	const struct profile *profile = writer->profile;
	const struct profile_thread *thread = &profile->threads.items[tally->thread];
	struct profile_stack stack = profile_stack(profile, tally->stack);
	Pprof__Label *labels[] = {
		LABEL(writer, "process", put_string(writer, thread->process_name)),
		LABEL(writer, "pid", put_id(writer, thread->pid)),
		LABEL(writer, "thread", put_string(writer, thread->name)),
		LABEL(writer, "tid", put_id(writer, thread->tid)),
	};
	int64_t values[VALUES_MAX] = { tally->samples };
	size_t count = 1;

	if (profile->measure == MEASURE_CPU)
		values[count++] = strcmp(profile->unit, "ns") == 0
					  ? tally->weight
					  : (int64_t)((uint64_t)tally->samples * profile->interval);
	if (has_own_weight(profile))
		values[count++] = tally->weight;
	writer->failed |= !vec_reserve(&writer->locations, stack.depth);
	if (writer->failed)
		return;
	for (size_t i = 0; i < stack.depth; i++)
		writer->locations.items[stack.depth - 1 - i] =
			put_location(writer, profile->frames.items[stack.frames[i]]);
	PUT(writer, .n_samples = 1,
	    .samples = ONE(Sample, sample, .n_locations = stack.depth,
			   .locations = writer->locations.items, .n_values = count,
			   .values = values, .n_labels = ARRAY_SIZE(labels), .labels = labels));
}

static Pprof__Unit unit(struct writer *writer, const char *quantity, const char *name)
{
	return *NEW(Unit, unit, .quantity = put_string(writer, quantity),
		    .unit = put_string(writer, name));
}

/* In the words of Go's own profiles, which are those that pprof and Pyroscope know. */
static Pprof__Unit own_unit(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	const char *quantity =
		strcmp(profile->weight_name, "period") == 0 ? profile->unit : profile->weight_name;

	if (profile->measure == MEASURE_OFF_CPU || profile->measure == MEASURE_ALLOC)
		quantity = profile->measure == MEASURE_ALLOC ? "alloc_space" : "off_cpu";
	if (strcmp(profile->unit, "ns") == 0)
		return unit(writer, quantity, "nanoseconds");
	return unit(writer, quantity, strcmp(profile->unit, "bytes") == 0 ? "bytes" : "count");
}

static void put_header(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	const bool is_cpu = profile->measure == MEASURE_CPU;
	Pprof__Unit units[VALUES_MAX], *types[] = { &units[0], &units[1], &units[2] };
	size_t count = 0;

	put_string(writer, "");
	units[count++] = unit(writer, "samples", "count");
	if (is_cpu)
		units[count++] = unit(writer, "cpu", "nanoseconds");
	if (has_own_weight(profile))
		units[count++] = own_unit(writer);
	PUT(writer, .n_sample_types = count, .sample_types = types,
	    .start_ns = profile->has_wall_clock ? (int64_t)profile->start : 0,
	    .duration_ns = (int64_t)(profile->end - profile->start),
	    .period_type = types[is_cpu ? 1 : count - 1],
	    .period = is_cpu ? (int64_t)profile->interval : 1);
}

static bool put_samples(struct writer *writer, const uint32_t *shown)
{
	CLEANUP(u64map_deinit) struct u64map numbers = { 0 };
	AUTO_FREE VEC(struct tally) tallies = { 0 };
	uint64_t id;

	vec_for_each(sample, &writer->profile->samples) {
		struct tally fresh = { .thread = sample->thread, .stack = shown[sample->stack] };

		if ((is_new(writer, &numbers, (uint64_t)fresh.thread << 32 | fresh.stack, &id) &&
		     !vec_push(&tallies, fresh)) ||
		    !id || id > tallies.count)
			return false;
		tallies.items[id - 1].samples++;
		tallies.items[id - 1].weight += (int64_t)sample->weight;
	}
	vec_for_each(tally, &tallies)
		put_sample(writer, tally);
	return !writer->failed;
}

bool pprof_write(struct profile *profile, enum view view, FILE *out, struct error *err)
{
	CLEANUP(writer_deinit) struct writer writer = { .buffer = { append }, .profile = profile };
	AUTO_FREE uint32_t *shown = profile_view_all(profile, view);
	AUTO_CLOSE int fd = dup(fileno(out));
	bool whole;

	/* The fastest level: the default one takes longer than all the rest of the export. */
	if (!shown || !(writer.file = gzdopen(fd, "wb1")))
		return error_nomem(err);
	take_fd(&fd);
	put_header(&writer);
	whole = put_samples(&writer, shown);
	if (gzclose(writer.file) != Z_OK)
		return error_errno(err, "cannot write");
	return whole || error_nomem(err);
}
