#include "lib/base/file.h"
#include "perfmap-gen/memprof/profile.h"
#include "perfmap-gen/memprof/stream/numbers.h"
#include "tests/unit/unit.h"

#include <fcntl.h>

#define SEEDS "tests/fixtures/streams/seeds/"

static void add_number(struct text *out, uint64_t value)
{
	do {
		char byte = (char)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));

		text_add(out, (struct span){ &byte, 1 });
		value >>= 7;
	} while (value);
}

static void quick_readers_give_back_any_number(void)
{
	CLEANUP(text_deinit) struct text bytes = { 0 };
	struct region region = NO_REGION;
	uint64_t seed = 1, values[20000], high = 0, got = 0;
	struct error err;
	struct cursor in;

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		if (!unit_random(&seed, 4))
			high = seed >> unit_random(&seed, 64);
		values[i] = high ^ unit_random(&seed, (uint64_t)1 << unit_random(&seed, 30));
		add_number(&bytes, values[i]);
	}
	in = cursor_over(bytes.data, bytes.size, 0);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		REQUIRE(i % 3 ? read_address(&in, &region, &got, &err)
			      : read_number(&in, &got, &err));
		CHECK_EQUAL(got, values[i]);
	}
	CHECK(!read_address(&in, &region, &got, &err) && err.code == ENODATA);
}

#define MODEL_SIZE 30000

static void change_a_block(struct blocks *blocks, struct block *model, uint64_t stride,
			   uint64_t *seed)
{
	size_t index = unit_random(seed, MODEL_SIZE);
	struct block block = { (index + 1) * stride, unit_random(seed, 1000),
			       (uint32_t)unit_random(seed, 1 << BLOCK_OWNER_BITS) };
	uint32_t owner = 0;

	if (!unit_random(seed, 50))
		block.size += UINT32_MAX - 1;
	if (unit_random(seed, 3)) {
		CHECK(blocks_put(blocks, block.address, block.size, block.owner));
		model[index] = block;
		return;
	}
	CHECK_EQUAL(blocks_take(blocks, block.address, &owner), model[index].address != 0);
	CHECK_EQUAL(owner, model[index].owner);
	model[index] = (struct block){ 0 };
}

static void check_blocks_at_stride(uint64_t stride)
{
	AUTO_FREE struct block *model = calloc(MODEL_SIZE, sizeof(*model));
	CLEANUP(blocks_deinit) struct blocks blocks = { 0 };
	uint64_t seed = stride * 0x9e3779b97f4a7c15;
	struct block block;

	REQUIRE(model && blocks_init(&blocks));
	for (int step = 0; step < 5 * MODEL_SIZE; step++)
		change_a_block(&blocks, model, stride, &seed);
	CHECK(blocks.slot_mask < 8 * MODEL_SIZE);
	for (size_t at = 0; blocks_next(&blocks, &at, &block);) {
		struct block *want = &model[block.address / stride - 1];

		CHECK(want->address && want->size == block.size && want->owner == block.owner);
		want->address = 0;
	}
	for (size_t i = 0; i < MODEL_SIZE; i++)
		CHECK_EQUAL(model[i].address, 0);
}

/* Closer than slots are, as an allocator lays them, and all in one slot. */
static void blocks_match_a_plain_array(void)
{
	check_blocks_at_stride(8);
	check_blocks_at_stride(56);
	check_blocks_at_stride(4096);
	check_blocks_at_stride(GIB);
}

static uint64_t records_in(const struct profile *profile)
{
	uint64_t count = 0;

	vec_for_each(account, &profile->heap.accounts)
		for (size_t i = 0; i < ARRAY_SIZE(account->by_kind); i++)
			count += account->by_kind[i].events;
	vec_for_each(weight, &profile->stacks.weights)
		count += *weight;
	return count;
}

static void check_every_cut(const char *path)
{
	CLEANUP(text_deinit) struct text bytes = { 0 };
	const size_t header_size = 7;
	uint64_t before = 0;

	REQUIRE(file_read_at(AT_FDCWD, path, &bytes));
	for (size_t size = header_size; size <= bytes.size; size++) {
		CLEANUP(profile_free) struct profile *profile = profile_new(GOAL_WEIGHTS, false);
		struct error err;
		struct input in;

		input_from_memory(&in, bytes.data, size, path);
		REQUIRE(profile && profile_read(profile, &in, &err));
		CHECK_EQUAL(profile->partial, size < bytes.size);
		CHECK(!profile->partial || strstr(profile->breach.text, "cut short"));
		CHECK(records_in(profile) - before <= 1);
		before = records_in(profile);
	}
	CHECK(before > 0);
}

static void each_byte_more_loses_no_record(void)
{
	check_every_cut(SEEDS "v2draft-dlopen.bin");
	check_every_cut(SEEDS "v3-cxx.bin");
	check_every_cut(SEEDS "v3-sys-jit.bin");
}

static void a_repeated_table_is_stepped_over_up_to_its_first_change(void)
{
	CLEANUP(repeats_deinit) struct repeats repeats = { 0 };
	struct cursor in = cursor_over("onetwoother", 11, 0);

	CHECK(!repeats_skip(&repeats, &in));
	repeats_learn(&repeats, span_of("one"));
	repeats_learn(&repeats, span_of("two"));
	repeats_learn(&repeats, span_of("once"));
	repeats_end_table(&repeats);
	CHECK(repeats_skip(&repeats, &in));
	CHECK_EQUAL(cursor_offset(&in), 6);
	CHECK(!repeats_skip(&repeats, &in));
	repeats_learn(&repeats, span_of("other"));
	repeats_end_table(&repeats);
	repeats_learn(&repeats, span_of("one"));
	in = cursor_over("twoother", 8, 0);
	CHECK(repeats_skip(&repeats, &in));
	CHECK_EQUAL(cursor_left(&in), 0);
}

int main(void)
{
	RUN(quick_readers_give_back_any_number);
	RUN(blocks_match_a_plain_array);
	RUN(each_byte_more_loses_no_record);
	RUN(a_repeated_table_is_stepped_over_up_to_its_first_change);
	return unit_finish();
}
