#include "lib/base/file.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/order.h"
#include "lib/perfdata/processes.h"
#include "lib/perfdata/synth.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>

#define SAMPLES 3000
#define ROUND 100

static struct error err;

/* Each round holds its own times backwards, as if from several CPUs. */
static uint64_t time_of(uint64_t number)
{
	return 1000 + number / ROUND * ROUND + (ROUND - 1 - number % ROUND);
}

static bool write_samples(struct perf_writer *writer, const struct perf_meta *meta)
{
	for (uint64_t i = 0; i < SAMPLES; i++) {
		uint64_t chain[] = { PERF_CONTEXT_USER, i, i + 1 };
		struct perf_sample sample = { .event = meta->events.items[i % 2],
					      .ip = i,
					      .pid = 7,
					      .tid = 8,
					      .time = time_of(i),
					      .period = 2 * i,
					      .chain = chain,
					      .chain_length = ARRAY_SIZE(chain) };

		if (!perf_synth_sample(writer, &sample, &err) ||
		    (i % ROUND == ROUND - 1 && !perf_synth_round(writer, &err)))
			return false;
	}
	return perf_writer_finish(writer, &err);
}

static int make_recording(enum perf_form form)
{
	CLEANUP(perf_meta_deinit) struct perf_meta meta = { 0 };
	const struct build_id id = { { 1, 2, 3 }, 16 };
	int fd = memfd_create("recording", 0);
	struct perf_writer *writer;

	CHECK(perf_synth_event(&meta, "even", &err) && perf_synth_event(&meta, "odd", &err) &&
	      perf_feature_set_string(&meta, PERF_FEATURE_HOSTNAME, "shop", &err) &&
	      perf_feature_add_build_id(&meta, "/bin/shop", &id, &err));
	writer = perf_writer_new(fd, "recording", form, &meta, &err);
	CHECK(writer && write_samples(writer, &meta));
	perf_writer_free(writer);
	return fd;
}

static void check_meta(const struct perf_meta *meta)
{
	struct build_id id;
	const char *path;
	size_t at = 0;

	REQUIRE(meta->events.count == 2);
	CHECK_TEXT(span_of(meta->events.items[1]->name), "odd");
	CHECK_TEXT(span_of(perf_feature_string(meta, PERF_FEATURE_HOSTNAME)), "shop");
	REQUIRE(perf_feature_next_build_id(meta, &at, &path, &id));
	CHECK_TEXT(span_of(path), "/bin/shop");
	CHECK(id.size == 16 && id.bytes[2] == 3);
	CHECK(!perf_feature_next_build_id(meta, &at, &path, &id));
}

static uint64_t count_samples(struct perf_reader *reader, enum perf_read *result)
{
	struct perf_record record;
	struct perf_sample sample;
	uint64_t count = 0;

	while ((*result = perf_reader_next(reader, &record, &err)) == PERF_READ_RECORD) {
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		CHECK(perf_sample_parse(perf_reader_meta(reader), &record, &sample) &&
		      sample.event->index == count % 2 && sample.ip == count && sample.pid == 7 &&
		      sample.tid == 8 && sample.time == time_of(count) &&
		      sample.period == 2 * count && sample.chain_length == 3 &&
		      sample.chain[2] == count + 1);
		count++;
	}
	return count;
}

static void both_forms_read_back_twice(void)
{
	for (enum perf_form form = PERF_FORM_FILE; form <= PERF_FORM_PIPE; form++) {
		AUTO_CLOSE int fd = make_recording(form);
		struct perf_reader *reader = perf_reader_open_fd(fd, "recording", &err);
		enum perf_read result;

		REQUIRE(reader);
		for (int pass = 0; pass < 2; pass++) {
			CHECK_EQUAL(count_samples(reader, &result), SAMPLES);
			CHECK_EQUAL(result, PERF_READ_END);
			check_meta(perf_reader_meta(reader));
			CHECK(perf_reader_rewind(reader, &err));
		}
		perf_reader_close(reader);
	}
}

static void a_cut_anywhere_keeps_the_samples_before_it(void)
{
	AUTO_CLOSE int fd = make_recording(PERF_FORM_FILE);
	uint64_t before = SAMPLES;

	for (off_t size = lseek(fd, 0, SEEK_END) - 1; size > 1000; size -= 997) {
		struct perf_reader *reader;
		enum perf_read result;
		uint64_t count;

		REQUIRE(ftruncate(fd, size) == 0);
		reader = perf_reader_open_fd(fd, "recording", &err);
		REQUIRE(reader);
		count = count_samples(reader, &result);
		CHECK(result == PERF_READ_CUT && strstr(err.text, "offset"));
		CHECK(count <= before && count + 14 >= before);
		before = count;
		perf_reader_close(reader);
	}
}

static bool put_deferred_sample(struct perf_writer *writer, uint64_t cookie)
{
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL, 5, PERF_CHAIN_DEFERRED, cookie };
	struct perf_sample sample = { .event = perf_writer_meta(writer)->events.items[0],
				      .ip = cookie,
				      .chain = chain,
				      .chain_length = ARRAY_SIZE(chain) };

	return perf_synth_sample(writer, &sample, &err);
}

static bool put_user_chain(struct perf_writer *writer, uint64_t cookie)
{
	const struct {
		struct perf_event_header header;
		uint64_t cookie, length, addresses[2];
	} record = { { PERF_KERNEL_DEFERRED_CHAIN, 0, sizeof(record) }, cookie, 2, { 9, cookie } };

	return perf_writer_put(writer, &record, sizeof(record), &err);
}

/* Chain 1 comes two rounds late, chain 2 a round before its sample, and chain 3 never. */
static int make_deferred_recording(enum perf_form form)
{
	CLEANUP(perf_meta_deinit) struct perf_meta meta = { 0 };
	int fd = memfd_create("recording", 0);
	struct perf_writer *out;

	perf_synth_event(&meta, "deferred", &err)->attr_bytes[PERF_ATTR_DEFER_BYTE] =
		PERF_ATTR_DEFER_BITS;
	out = perf_writer_new(fd, "recording", form, &meta, &err);
	CHECK(put_deferred_sample(out, 1) && perf_synth_round(out, &err) &&
	      put_deferred_sample(out, 1) && perf_synth_round(out, &err) &&
	      put_user_chain(out, 1) && put_user_chain(out, 2) && perf_synth_round(out, &err) &&
	      put_deferred_sample(out, 2) && put_deferred_sample(out, 3) &&
	      perf_writer_finish(out, &err));
	perf_writer_free(out);
	return fd;
}

static void deferred_chains_join_their_samples(void)
{
	for (enum perf_form form = PERF_FORM_FILE; form <= PERF_FORM_PIPE; form++) {
		AUTO_CLOSE int fd = make_deferred_recording(form);
		struct perf_reader *reader = perf_reader_open_fd(fd, "recording", &err);
		CLEANUP(text_deinit) struct text seen = { 0 };
		struct perf_record record;
		struct perf_sample sample;

		REQUIRE(reader);
		while (perf_reader_next(reader, &record, &err) == PERF_READ_RECORD) {
			if (record.type == PERF_TOOL_FINISHED_ROUND)
				text_printf(&seen, "round;");
			if (record.type != PERF_RECORD_SAMPLE)
				continue;
			REQUIRE(perf_sample_parse(perf_reader_meta(reader), &record, &sample));
			CHECK(!sample.event->attr_bytes[PERF_ATTR_DEFER_BYTE]);
			for (size_t i = 0; i < sample.chain_length; i++)
				text_printf(&seen, "%d ", (int)sample.chain[i]);
			text_printf(&seen, ";");
		}
		CHECK_TEXT(text_span(&seen),
			   "-128 5 -512 9 1 ;-128 5 -512 9 1 ;round;"
			   "-128 5 -512 9 2 ;-128 5 ;");
		perf_reader_close(reader);
	}
}

static void rounds_are_put_in_time_order(void)
{
	AUTO_CLOSE int fd = make_recording(PERF_FORM_FILE);
	struct perf_reader *reader = perf_reader_open_fd(fd, "recording", &err);
	struct perf_order *order = perf_order_new(reader);
	struct perf_record record;
	uint64_t time = 1000;

	while (perf_order_next(order, &record, &err) == PERF_READ_RECORD)
		CHECK_EQUAL(perf_record_time(perf_reader_meta(reader), &record), time++);
	CHECK_EQUAL(time, 1000 + SAMPLES);
	perf_order_free(order);
	perf_reader_close(reader);
}

static const struct perf_mapping *naive_find(const struct perf_mapping *mappings, size_t count,
					     uint64_t address, uint64_t time)
{
	while (count--)
		if (mappings[count].time <= time && mappings[count].start <= address &&
		    address < mappings[count].end)
			return &mappings[count];
	return NULL;
}

static void a_space_agrees_with_a_naive_model(void)
{
	CLEANUP(perf_space_deinit) struct perf_space space = { 0 };
	struct perf_mapping mappings[200];
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(mappings); i++) {
		uint64_t start = unit_random(&seed, 1000);

		mappings[i] = (struct perf_mapping){ .start = start,
						     .end = start + 1 + unit_random(&seed, 80),
						     .time = 10 * (i / 2),
						     .inode = i };
		REQUIRE(perf_space_add(&space, &mappings[i]));
	}
	for (int round = 0; round < 5000; round++) {
		uint64_t address = unit_random(&seed, 1100), time = unit_random(&seed, 1100);
		struct perf_period period = { 0, UINT64_MAX };
		const struct perf_mapping *found = perf_space_find(&space, address, time, &period);

		CHECK(found == naive_find(mappings, ARRAY_SIZE(mappings), address, time));
		CHECK(found == naive_find(mappings, ARRAY_SIZE(mappings), address, period.from));
		CHECK(found ==
		      naive_find(mappings, ARRAY_SIZE(mappings), address, period.until - 1));
	}
}

int main(void)
{
	RUN(both_forms_read_back_twice);
	RUN(a_cut_anywhere_keeps_the_samples_before_it);
	RUN(deferred_chains_join_their_samples);
	RUN(rounds_are_put_in_time_order);
	RUN(a_space_agrees_with_a_naive_model);
	return unit_finish();
}
