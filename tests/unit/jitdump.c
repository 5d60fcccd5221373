#include "lib/map/jitdump.h"
#include "lib/base/file.h"
#include "lib/map/jitdump_format.h"
#include "lib/symbolize/runtimes/v8/spelling.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>

#define CODE 0x7f0000001000
#define BIAS 0x40

static struct error err;

struct sample {
	struct text file;
	size_t record; /* where the one being written starts */
	struct jitdump dump;
	struct timeline *timeline;
};

static void sample_deinit(struct sample *sample)
{
	text_deinit(&sample->file);
	jitdump_close(&sample->dump);
	timeline_free(sample->timeline);
}

static void extend(struct sample *sample, const void *bytes, size_t size)
{
	uint32_t total = (uint32_t)(sample->file.size + size - sample->record);

	text_add(&sample->file, (struct span){ bytes, size });
	if (sample->record)
		memcpy(sample->file.data + sample->record + offsetof(struct jitdump_prefix, size),
		       &total, sizeof(total));
}

static void add_header(struct sample *sample, uint32_t padding, uint64_t flags)
{
	struct jitdump_header header = {
		JITDUMP_MAGIC, 1, sizeof(header), 62, padding, 77, 0, flags
	};

	extend(sample, &header, sizeof(header));
}

static void add_record(struct sample *sample, uint32_t kind, uint64_t time, const void *body,
		       size_t size)
{
	struct jitdump_prefix prefix = { kind, 0, time };

	sample->record = sample->file.size;
	extend(sample, &prefix, sizeof(prefix));
	extend(sample, body, size);
}

static void add_load(struct sample *sample, uint64_t time, uint64_t address, const char *name)
{
	struct jitdump_load load = { .address = address, .size = 0x100 };
	static const char code[0x100];

	add_record(sample, JITDUMP_LOAD, time, &load, sizeof(load));
	extend(sample, name, strlen(name) + 1);
	extend(sample, code, sizeof(code));
}

static void add_table(struct sample *sample, uint64_t count)
{
	struct jitdump_debug_info info = { CODE, count };

	add_record(sample, JITDUMP_DEBUG_INFO, 1, &info, sizeof(info));
}

#define add_entry(sample, offset, line, file)                                      \
	(extend(sample, &(struct jitdump_debug_entry){ CODE + (offset), line, 3 }, \
		sizeof(struct jitdump_debug_entry)),                               \
	 extend(sample, file, sizeof(file)))

static bool read_first(struct sample *sample, size_t size)
{
	int fd = memfd_create("jitdump", 0);
	struct error sealing;
	bool whole;

	jitdump_close(&sample->dump);
	timeline_free(sample->timeline);
	sample->timeline = timeline_new();
	CHECK(file_write_all(fd, sample->file.data, size) && lseek(fd, 0, SEEK_SET) == 0);
	whole = jitdump_open(&sample->dump, fd, "jit-77.dump", &err) &&
		jitdump_read(&sample->dump, 1000, sample->timeline, &err);
	CHECK(timeline_seal(sample->timeline, &sealing));
	return whole;
}

static struct span name_at(const struct sample *sample, uint64_t address, uint64_t time)
{
	const struct code *code = timeline_find(sample->timeline, address, time).code;

	return code ? code->name : span_of("");
}

/* `want` is "FILE:LINE", with no FILE for the function's own, or "" if the line is unknown. */
static void check_line(struct sample *sample, uint64_t offset, const char *want)
{
	const struct code *code = timeline_code(sample->timeline, 0);
	struct jitdump_line line;
	char got[64] = "";

	if (jitdump_find_line(&sample->dump, code, v8_script_of(code->name), offset, &line))
		snprintf(got, sizeof(got), "%s:%u", line.file ? line.file : "", line.line);
	CHECK_TEXT(span_of(got), want);
}

static void code_is_named_by_time_across_moves_and_reuse(void)
{
	CLEANUP(sample_deinit) struct sample sample = { 0 };
	struct jitdump_move move = { .from = CODE, .to = CODE + 0x1000, .size = 0x100 };

	add_header(&sample, 0, 0);
	add_load(&sample, 10, CODE, "first");
	add_record(&sample, 99, 15, "unknown", 7);
	add_record(&sample, JITDUMP_MOVE, 20, &move, sizeof(move));
	add_load(&sample, 30, CODE, "second");
	REQUIRE(read_first(&sample, sample.file.size));
	CHECK_EQUAL(sample.dump.pid, 77);
	CHECK_TEXT(name_at(&sample, CODE + 8, 1005), "");
	CHECK_TEXT(name_at(&sample, CODE + 8, 1015), "first");
	CHECK_TEXT(name_at(&sample, CODE + 8, 1025), "");
	CHECK_TEXT(name_at(&sample, CODE + 0x1008, 1025), "first");
	CHECK_TEXT(name_at(&sample, CODE + 8, 1035), "second");
}

static void times_in_cycles_are_not_compared_with_nanoseconds(void)
{
	CLEANUP(sample_deinit) struct sample sample = { 0 };

	add_header(&sample, 0, JITDUMP_ARCH_TIMESTAMP);
	add_load(&sample, UINT64_MAX / 2, CODE, "first");
	REQUIRE(read_first(&sample, sample.file.size));
	CHECK(sample.dump.counts_cycles);
	CHECK_TEXT(name_at(&sample, CODE, 5), "first");
}

static void a_file_cut_anywhere_gives_its_whole_records(void)
{
	CLEANUP(sample_deinit) struct sample sample = { 0 };
	size_t second;

	add_header(&sample, 0, 0);
	add_load(&sample, 10, CODE, "first");
	second = sample.file.size;
	add_load(&sample, 20, CODE + 0x100, "second");
	for (size_t size = 0; size < sample.file.size; size++) {
		bool between = size == second || size == sizeof(struct jitdump_header);

		CHECK(read_first(&sample, size) ? between : !between && err.code == ENODATA);
		CHECK_EQUAL(timeline_count(sample.timeline), size >= second);
	}
	CHECK_TEXT(span_of(err.text), "jit-77.dump: cut short in the record at byte 358");
}

static void damage_is_told_from_a_cut_and_from_unused_space(void)
{
	CLEANUP(sample_deinit) struct sample sample = { 0 };
	static const char zeroes[64];
	size_t end;

	add_header(&sample, 0, 0);
	add_load(&sample, 10, CODE, "first");
	end = sample.file.size;
	text_add(&sample.file, (struct span){ zeroes, sizeof(zeroes) });
	CHECK(read_first(&sample, sample.file.size));
	text_truncate(&sample.file, end);
	add_record(&sample, JITDUMP_LOAD, 20, zeroes, 8);
	CHECK(!read_first(&sample, sample.file.size) && err.code != ENODATA);
	CHECK_TEXT(span_of(err.text), "jit-77.dump: the record at byte 358 is damaged");
	CHECK_TEXT(name_at(&sample, CODE, 2000), "first");
	memcpy(sample.file.data, JITDUMP_MAGIC_SWAPPED, 4);
	CHECK(!read_first(&sample, end) && strstr(err.text, "big-endian"));
	sample.file.data[0] = '7';
	CHECK(!read_first(&sample, end) && strstr(err.text, "not a jitdump"));
}

static void lines_are_found_with_and_without_the_bias(void)
{
	for (uint64_t bias = 0; bias <= BIAS; bias += BIAS) {
		CLEANUP(sample_deinit) struct sample sample = { 0 };

		add_header(&sample, 0, 0);
		add_table(&sample, 4);
		add_entry(&sample, bias, 7, "Cart.java");
		add_entry(&sample, bias + 0x10, 8, JITDUMP_SAME_FILE);
		add_entry(&sample, bias + 0x20, 9, JITDUMP_SAME_FILE);
		add_entry(&sample, bias + 0x20, 40, "Tax.java");
		add_load(&sample, 10, CODE, "Cart.total");
		REQUIRE(read_first(&sample, sample.file.size));
		check_line(&sample, 0x0f, "Cart.java:7");
		check_line(&sample, 0x10, "Cart.java:8");
		check_line(&sample, 0xff, "Tax.java:40");
	}
}

static void file_names_that_v8_had_freed_are_recovered_or_unknown(void)
{
	CLEANUP(sample_deinit) struct sample sample = { 0 };

	add_header(&sample, JITDUMP_V8_PADDING, 0);
	add_table(&sample, 4);
	add_entry(&sample, BIAS + 8, 4, "\rc\xb1\2\x95U\0\0\1\2\3\4\5\6\7\1lib/cart.js");
	add_entry(&sample, BIAS + 0x10, 5, "\rc\xb1\2\x95U\0\0\1\2\3\4\5\6\7\1lib/tax.js");
	add_entry(&sample, BIAS + 0x20, 6, "/a.js");
	add_entry(&sample, BIAS + 0x30, 7, "/srv/shop/app/1/lib/cart.js");
	add_load(&sample, 10, CODE, "JS:*total /srv/shop/app/1/lib/cart.js:4:13");
	REQUIRE(read_first(&sample, sample.file.size));
	check_line(&sample, 0, "");
	check_line(&sample, 8, ":4");
	check_line(&sample, 0x10, "");
	check_line(&sample, 0x20, "/a.js:6");
	check_line(&sample, 0x30, ":7");
}

static void the_tables_of_baseline_code_are_not_believed(void)
{
	CLEANUP(sample_deinit) struct sample sample = { 0 };

	add_header(&sample, JITDUMP_V8_PADDING, 0);
	add_table(&sample, 1);
	add_entry(&sample, BIAS, 5, "/a.js");
	add_load(&sample, 10, CODE, "JS:^total /a.js:4:13");
	REQUIRE(read_first(&sample, sample.file.size));
	check_line(&sample, 8, "");
}

int main(void)
{
	RUN(code_is_named_by_time_across_moves_and_reuse);
	RUN(times_in_cycles_are_not_compared_with_nanoseconds);
	RUN(a_file_cut_anywhere_gives_its_whole_records);
	RUN(damage_is_told_from_a_cut_and_from_unused_space);
	RUN(lines_are_found_with_and_without_the_bias);
	RUN(file_names_that_v8_had_freed_are_recovered_or_unknown);
	RUN(the_tables_of_baseline_code_are_not_believed);
	return unit_finish();
}
