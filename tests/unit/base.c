#include "lib/base/input.h"
#include "lib/base/strset.h"
#include "lib/base/text.h"
#include "tests/unit/unit.h"

static void numbers_must_be_whole_and_fit(void)
{
	uint64_t value = 0;

	CHECK(span_to_hex(span_of("0XfF"), &value) && value == 255);
	CHECK(span_to_u64(span_of("18446744073709551615"), &value) && value == UINT64_MAX);
	CHECK(!span_to_u64(span_of("18446744073709551616"), &value));
	CHECK(!span_to_hex(span_of("10000000000000000"), &value));
	CHECK(!span_to_hex(span_of("0x"), &value));
	CHECK(!span_to_u64(span_of("12a"), &value));
}

static void a_short_read_names_its_offset(void)
{
	struct cursor in = cursor_over("\xac\x02\x80", 3, 100);
	uint64_t value = 0;
	struct error err;

	CHECK(cursor_uleb(&in, &value, &err) && value == 300);
	REQUIRE(!cursor_uleb(&in, &value, &err));
	CHECK_EQUAL(err.code, ENODATA);
	CHECK_TEXT(span_of(err.text), "offset 102: the data ends too soon");
}

static void escapes_come_back_as_they_were(void)
{
	CLEANUP(text_deinit) struct text escaped = { 0 }, back = { 0 };
	struct span original = { "a\tb\\x41\0é", 10 };

	text_add_escaped(&escaped, original, "\\");
	CHECK_TEXT(text_span(&escaped), "a\\x09b\\x5cx41\\x00é");
	text_add_unescaped(&back, text_span(&escaped));
	CHECK(span_equal(text_span(&back), original));
}

static void lines_end_in_any_way(void)
{
	static const char saved[] = "\xef\xbb\xbfone\r\ntwo\rthree\n\nlast";
	static const char *const lines[] = { "one", "two", "three", "", "last" };
	struct error err;
	struct span line;
	struct input in;

	input_from_memory(&in, saved, strlen(saved), "saved");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		REQUIRE(input_line(&in, &line, &err) && line.data);
		CHECK_TEXT(line, lines[i]);
		CHECK_EQUAL(in.torn, i == ARRAY_SIZE(lines) - 1);
	}
	CHECK(input_line(&in, &line, &err) && !line.data);
}

static void the_table_agrees_with_an_array(void)
{
	CLEANUP(u64map_deinit) struct u64map map = { 0 };
	uint64_t model[500] = { 0 }, seed = 1;
	struct u64map_slot slot;
	size_t count = 0;

	for (uint64_t step = 1; step < 100000; step++) {
		uint64_t key = unit_random(&seed, ARRAY_SIZE(model));
		const uint64_t *found = u64map_find(&map, key);

		CHECK_EQUAL(found ? *found : 0, model[key]);
		model[key] = unit_random(&seed, 2) ? step : 0;
		if (model[key])
			CHECK(u64map_set(&map, key, step));
		else
			CHECK_EQUAL(u64map_remove(&map, key), found != NULL);
	}
	for (size_t at = 0; u64map_next(&map, &at, &slot); count++)
		CHECK_EQUAL(slot.value, model[slot.key]);
	CHECK_EQUAL(count, map.count);
}

static void equal_strings_get_one_number(void)
{
	CLEANUP(strset_deinit) struct strset set = { 0 };
	char word[32];
	uint32_t id;

	for (uint32_t i = 0; i < 40000; i++) {
		snprintf(word, sizeof(word), "word %u", i % 20000);
		REQUIRE(strset_intern(&set, span_of(word), &id));
		CHECK_EQUAL(id, i % 20000);
		CHECK_TEXT(strset_get(&set, id), word);
	}
	CHECK(!strset_find(&set, span_of("word"), &id));
}

int main(void)
{
	RUN(numbers_must_be_whole_and_fit);
	RUN(a_short_read_names_its_offset);
	RUN(escapes_come_back_as_they_were);
	RUN(lines_end_in_any_way);
	RUN(the_table_agrees_with_an_array);
	RUN(equal_strings_get_one_number);
	return unit_finish();
}
