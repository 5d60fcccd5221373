#include "lib/luastack/census.h"

#include <inttypes.h>

void census_deinit(struct census *census)
{
	stacks_deinit(&census->stacks);
	vec_deinit(&census->frames);
	text_deinit(&census->name);
}

static void add_frame(struct census *census, struct span name)
{
	uint32_t frame;

	census->failed |=
		!stacks_name(&census->stacks, name, &frame) || !vec_push(&census->frames, frame);
}

void census_add_function(struct census *census, const struct lua_function *function, uint32_t line)
{
	struct text *name = &census->name;

	text_truncate(name, 0);
	text_printf(name, "Lua:%.*s", SPAN_ARGS(function->name));
	if (function->chunk.size) {
		text_add(name, span_of(function->name.size ? " " : ""));
		lua_add_file(name, function->chunk);
		text_printf(name, ":%" PRIu32, line ? line : function->first_line);
	}
	add_frame(census, text_span(name));
}

void census_add_mark(struct census *census, const char *mark)
{
	add_frame(census, span_of(mark));
}

void census_end_stack(struct census *census, bool keep)
{
	uint32_t *frames = census->frames.items, stack;
	const size_t count = census->frames.count;

	census->frames.count = 0;
	if (!keep || !count)
		return;
	for (size_t i = 0; i < count / 2; i++) {
		const uint32_t inner = frames[i];

		frames[i] = frames[count - 1 - i];
		frames[count - 1 - i] = inner;
	}
	if (stacks_intern(&census->stacks, frames, count, &stack))
		stacks_add(&census->stacks, stack, 1);
	else
		census->failed = true;
}

struct row {
	uint64_t count;
	uint32_t stack;
};

static int commonest_first(const void *a, const void *b)
{
	const struct row *first = a, *second = b;

	return first->count != second->count ? COMPARE(second->count, first->count)
					     : COMPARE(first->stack, second->stack);
}

static void print_row(const struct stacks *stacks, struct row row, FILE *out)
{
	const struct span bytes = strset_get(&stacks->frames, row.stack);
	const uint32_t *frames = (const void *)bytes.data;

	fprintf(out, "%" PRIu64 " coroutine%s\n", row.count, row.count == 1 ? "" : "s");
	for (size_t i = bytes.size / sizeof(*frames); i--;)
		fprintf(out, "    %.*s\n", SPAN_ARGS(strset_get(&stacks->names, frames[i])));
}

bool census_print(const struct census *census, bool folded, FILE *out, struct error *err)
{
	const struct stacks *stacks = &census->stacks;
	AUTO_FREE VEC(struct row) rows = { 0 };

	if (census->failed || census->name.failed)
		return error_nomem(err);
	if (folded)
		return stacks_write(stacks, 0, out) || error_nomem(err);
	for (uint32_t stack = 0; stack < stacks->weights.count; stack++) {
		if (!vec_push(&rows, (struct row){ stacks->weights.items[stack], stack }))
			return error_nomem(err);
	}
	vec_sort(&rows, commonest_first);
	vec_for_each(row, &rows) {
		fputs(row == rows.items ? "" : "\n", out);
		print_row(stacks, *row, out);
	}
	return true;
}
