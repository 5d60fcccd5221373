#include "lib/luastack/reader.h"
#include "tests/unit/unit.h"

#define MICROSECOND 1000U
#define THREADS 3

static struct luastack_frame frames[LUASTACK_MAX_FRAMES];

static void begin_file(struct text *file)
{
	stackfile_add_header(file, LUASTACK_MAGIC, LUASTACK_VERSION);
	luastack_add_function(file,
			      &(struct luastack_function){ 1, 7, span_of(""), span_of("@a") });
}

/* The line tells the stacks apart. */
static void add_stack(struct text *file, uint32_t tid, uint64_t begin, uint32_t line)
{
	const struct luastack stack = { .head.begin = begin,
					.head.end = begin + MICROSECOND,
					.head.ip = 5,
					.head.sp = 6,
					.head.tid = tid,
					.count = 1 };

	luastack_add_stack(file, &stack, &(struct luastack_frame){ 1, line });
}

static uint32_t line_at(struct luastack_reader *reader, struct stackfile_query query)
{
	struct luastack stack;

	return luastack_find(reader, &query, &stack, frames) ? frames[0].place : 0;
}

static void each_sample_gets_its_own_stack_whichever_is_stamped_first(void)
{
	CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	static uint64_t begins[5000];
	uint64_t random = 1, time = 1000000;
	struct error err;

	begin_file(&file);
	for (uint32_t i = 0; i < ARRAY_SIZE(begins); i++) {
		time += (1 + unit_random(&random, 100)) * MICROSECOND;
		begins[i] = time;
		add_stack(&file, i % THREADS, time, i + 1);
	}
	REQUIRE(luastack_reader_init(&reader, text_span(&file), &err));
	for (uint32_t i = 0; i < ARRAY_SIZE(begins); i++) {
		const uint64_t stamp = i % 2 ? begins[i] - 300 : begins[i] + MICROSECOND + 300;

		CHECK_EQUAL(line_at(&reader,
				    (struct stackfile_query){ stamp, 5, 6, i % THREADS, false }),
			    i + 1);
	}
}

static void a_delayed_tracepoint_does_not_take_the_next_stack(void)
{
	CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	struct error err;

	begin_file(&file);
	add_stack(&file, 1, 1000 * MICROSECOND, 1);
	add_stack(&file, 1, 2000 * MICROSECOND, 2);
	REQUIRE(luastack_reader_init(&reader, text_span(&file), &err));
	CHECK_EQUAL(line_at(&reader, (struct stackfile_query){ 1990 * MICROSECOND, 5, 6, 1, true }),
		    1);
}

static void a_far_stack_needs_the_same_registers_and_no_drops(void)
{
	CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	const uint64_t late = 2000 * MICROSECOND;
	struct error err;

	begin_file(&file);
	add_stack(&file, 1, 1000 * MICROSECOND, 1);
	REQUIRE(luastack_reader_init(&reader, text_span(&file), &err));
	CHECK_EQUAL(line_at(&reader, (struct stackfile_query){ late, 5, 6, 1, false }), 1);
	CHECK_EQUAL(line_at(&reader, (struct stackfile_query){ late, 9, 6, 1, false }), 0);
	CHECK_EQUAL(line_at(&reader, (struct stackfile_query){ late, 5, 6, 2, false }), 0);
	luastack_reader_deinit(&reader);

	stackfile_add_end(&file, 1);
	REQUIRE(luastack_reader_init(&reader, text_span(&file), &err));
	CHECK_EQUAL(line_at(&reader, (struct stackfile_query){ late, 5, 6, 1, false }), 0);
}

static void a_later_name_holds_throughout(void)
{
	CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	struct error err;

	begin_file(&file);
	luastack_add_function(&file,
			      &(struct luastack_function){ 1, 7, span_of("total"), span_of("@a") });
	REQUIRE(luastack_reader_init(&reader, text_span(&file), &err));
	REQUIRE(reader.functions.count == 1);
	CHECK_TEXT(reader.functions.items[0].name, "total");
}

static void a_file_cut_anywhere_gives_its_whole_records(void)
{
	CLEANUP(text_deinit) struct text file = { 0 };
	size_t first_end;
	struct error err;

	begin_file(&file);
	add_stack(&file, 1, 1000 * MICROSECOND, 1);
	first_end = file.size;
	add_stack(&file, 1, 2000 * MICROSECOND, 2);
	for (size_t size = first_end + 1; size < file.size; size++) {
		CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };

		REQUIRE(luastack_reader_init(&reader, (struct span){ file.data, size }, &err));
		CHECK_EQUAL(reader.file.stacks, 1);
		CHECK(reader.file.damage.text[0] && !reader.file.finished);
	}
}

static void another_file_or_version_is_refused(void)
{
	CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	struct error err;

	CHECK(!luastack_reader_init(&reader, span_of("7f00 10 Lua:total a.lua:7\n"), &err));
	begin_file(&file);
	file.data[strlen(LUASTACK_MAGIC)]++;
	CHECK(!luastack_reader_init(&reader, text_span(&file), &err));
	CHECK(strstr(err.text, "version 2"));
}

int main(void)
{
	RUN(each_sample_gets_its_own_stack_whichever_is_stamped_first);
	RUN(a_delayed_tracepoint_does_not_take_the_next_stack);
	RUN(a_far_stack_needs_the_same_registers_and_no_drops);
	RUN(a_later_name_holds_throughout);
	RUN(a_file_cut_anywhere_gives_its_whole_records);
	RUN(another_file_or_version_is_refused);
	return unit_finish();
}
