/*
 * Shares out the machine code between two snapshots among the bytecode that ran between them. The
 * compiler keeps their order, but no table from one to the other. So what each instruction would
 * leave in machine code, such as a key's address or a call, is matched in order with what is there,
 * and the code between two matches is divided by the usual sizes.
 */
#include "perfmap-gen/luajit/trace/route.h"

#define MAX_CLUES 1024U
#define MAX_MARKS 1024U
/* For one trace: the pairs of a clue and a mark that are weighed, and the frames that are kept. */
#define MAX_PAIRS 4000000U
#define MAX_FRAMES 32768U

/* How much a match is worth. Less than one of these is taken off for lying far from its place. */
#define WORTH_UNIT 16
enum worth {
	WORTH_POSSIBLE = 1,
	WORTH_LIKELY = 2,
	WORTH_USUAL = 3,
	WORTH_SURE = 4,
	WORTH_UNIQUE = 8,
};

/* The usual bytes of machine code. */
#define SIZE_TRIFLE 2U
#define SIZE_ARITHMETIC 6U
#define SIZE_CALL 16U
#define SIZE_ACCESS 32U
#define SIZE_UNKNOWN 64U

#define BUILTIN_CALLS 6U
#define UNKNOWN_CALLS 16U

/* A mark that a step may have left. */
struct clue {
	uint32_t step;
	enum mark_kind kind;
	uint32_t value;
	enum worth worth;
	uint32_t mark; /* that it was matched with, or ROUTE_NONE */
};

struct sharer {
	struct trace *trace;
	struct route route;
	struct stretch stretch;
	uint32_t start;
	uint32_t end;
	uint64_t pairs;
	VEC(struct clue) clues;
	VEC(uint32_t) sizes; /* by step: the usual size of all that comes before it */
	trace_place_vec places;
	uint32_t placed; /* the step of the last place */
};

static void expect(struct sharer *sharer, uint32_t step, enum mark_kind kind, uint64_t value,
		   enum worth worth)
{
	if (sharer->clues.count < MAX_CLUES && (value || kind != MARK_CONSTANT))
		(void)vec_push(&sharer->clues,
			       (struct clue){ step, kind, (uint32_t)value, worth, ROUTE_NONE });
}

static void expect_calls(struct sharer *sharer, uint32_t step, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		expect(sharer, step, MARK_CALL, 0, i < 2 ? WORTH_LIKELY : WORTH_POSSIBLE);
}

/*
 * A buffer is reset, one call adds each operand to it, and one makes the string. Operands that the
 * compiler knows are joined beforehand, and more of them are known than the bytecode shows.
 */
static uint32_t expect_concatenation(struct sharer *sharer, uint32_t number, uint32_t instruction)
{
	const struct step *step = &sharer->route.steps.items[number];
	uint32_t size = SIZE_CALL;

	expect(sharer, number, MARK_STORE, 0, WORTH_LIKELY);
	for (uint32_t slot = OPERAND_B(instruction); slot <= OPERAND_C(instruction); slot++) {
		const uint32_t source = proto_source(step->proto, step->frame.index, slot);
		const uint64_t text = OPCODE(proto_instruction(step->proto, source)) == OP_KSTR
					      ? proto_operand_object(step->proto, source)
					      : 0;

		expect(sharer, number, MARK_CONSTANT, text, WORTH_UNIQUE);
		expect(sharer, number, MARK_CALL, 0,
		       !text || stretch_mentions(&sharer->stretch, text) ? WORTH_USUAL
									 : WORTH_LIKELY);
		size += SIZE_CALL;
	}
	expect(sharer, number, MARK_CALL, 0, WORTH_SURE);
	return size;
}

static uint32_t expect_arithmetic(struct sharer *sharer, uint32_t step, uint32_t opcode)
{
	const enum arithmetic kind = opcode_arithmetic(opcode);

	if (kind < ARITHMETIC_MODULO) {
		expect(sharer, step, MARK_ARITHMETIC, kind, WORTH_LIKELY);
		return SIZE_ARITHMETIC;
	}
	expect(sharer, step, MARK_CALL, 0, WORTH_LIKELY);
	return SIZE_CALL;
}

/* A key that the code does not mention was looked up before, or outside the loop. */
static uint32_t expect_key(struct sharer *sharer, uint32_t step, uint64_t key)
{
	expect(sharer, step, MARK_CONSTANT, key, WORTH_UNIQUE);
	return !key || stretch_mentions(&sharer->stretch, key) ? SIZE_ACCESS : SIZE_TRIFLE;
}

static bool may_add_key(struct sharer *sharer, uint64_t key)
{
	const uint32_t first = sharer->stretch.from->first_ir, end = sharer->stretch.to->first_ir;

	sharer->route.effort += end > first ? end - first : 0;
	return sharer->route.effort <= ROUTE_MAX_EFFORT &&
	       ir_may_add_key(sharer->route.ir, key, first, end);
}

/* These return the step's usual size. */
static uint32_t expect_instruction(struct sharer *sharer, uint32_t number)
{
	const struct step *step = &sharer->route.steps.items[number];
	const uint32_t instruction = proto_instruction(step->proto, step->frame.index);
	const uint32_t opcode = OPCODE(instruction);
	const uint64_t object = proto_operand_object(step->proto, step->frame.index);
	uint32_t size = SIZE_TRIFLE;

	if (opcode == OP_CAT)
		return expect_concatenation(sharer, number, instruction);
	if (opcode >= OP_FIRST_ARITHMETIC && opcode <= OP_POW)
		return expect_arithmetic(sharer, number, opcode);
	if (opcode == OP_TNEW || opcode == OP_TDUP) {
		expect(sharer, number, MARK_CONSTANT, object, WORTH_UNIQUE);
		expect(sharer, number, MARK_CALL, 0, WORTH_USUAL);
		return SIZE_CALL;
	}
	if (opcode >= OP_GGET && opcode <= OP_LAST_STORE)
		size = expect_key(sharer, number, object);
	if (opcode == OP_LEN || opcode == OP_ITERC || opcode == OP_ITERN)
		expect(sharer, number, MARK_CALL, 0, WORTH_POSSIBLE);
	if (opcode >= OP_FIRST_STORE && opcode <= OP_LAST_STORE && may_add_key(sharer, object))
		expect(sharer, number, MARK_CALL, 0, WORTH_LIKELY);
	if (opcode_stores(opcode))
		expect(sharer, number, MARK_STORE, 0, WORTH_USUAL);
	if (opcode == OP_ITERC || opcode == OP_ITERN)
		return SIZE_ACCESS;
	return opcode_is_free(opcode) ? 0 : size;
}

static uint32_t expect_step(struct sharer *sharer, uint32_t number)
{
	const struct step *step = &sharer->route.steps.items[number];

	expect(sharer, number, MARK_CONSTANT, step->callee, WORTH_SURE);
	switch (step->kind) {
	case STEP_PLAIN:
		return expect_instruction(sharer, number);
	case STEP_BRANCH:
		expect(sharer, number, MARK_GUARD, 0, WORTH_UNIQUE);
		return SIZE_TRIFLE;
	case STEP_ENTRY:
		return SIZE_TRIFLE;
	case STEP_BUILTIN:
		expect(sharer, number, MARK_STORE, 0, WORTH_LIKELY);
		expect_calls(sharer, number, BUILTIN_CALLS);
		return SIZE_CALL;
	case STEP_INTRINSIC:
		expect(sharer, number, MARK_STORE, 0, WORTH_POSSIBLE);
		return SIZE_ARITHMETIC;
	case STEP_UNKNOWN:
		expect_calls(sharer, number, UNKNOWN_CALLS);
		return SIZE_UNKNOWN;
	default:
		return 0;
	}
}

static bool gather_clues(struct sharer *sharer)
{
	const size_t count = sharer->route.steps.count;
	uint32_t total = 0;

	if (!vec_reserve(&sharer->sizes, count + 1))
		return false;
	sharer->clues.count = 0;
	for (uint32_t step = 0; step < count; step++) {
		sharer->sizes.items[step] = total;
		total += expect_step(sharer, step);
	}
	sharer->sizes.items[count] = total;
	return total;
}

/* Twice the usual size of what lies before the middle of this step. */
static uint32_t middle_of(const struct sharer *sharer, uint32_t step)
{
	return sharer->sizes.items[step] + sharer->sizes.items[step + 1];
}

static int32_t worth_of(const struct sharer *sharer, const struct clue *clue,
			const struct mark *mark)
{
	const uint64_t total = 2ULL * sharer->sizes.items[sharer->route.steps.count];
	int32_t expected, found;

	if (clue->kind != mark->kind || (clue->kind != MARK_CALL && clue->value != mark->value))
		return 0;
	expected = (int32_t)(middle_of(sharer, clue->step) * (WORTH_UNIT - 1ULL) / total);
	found = (int32_t)((mark->start - sharer->start) * (WORTH_UNIT - 1ULL) /
			  (sharer->end - sharer->start));
	return (int32_t)clue->worth * WORTH_UNIT - abs(expected - found);
}

/* The common subsequence that is worth most. A cell is for the clues and marks from there on. */
static bool match_clues(struct sharer *sharer)
{
	const struct mark *marks = sharer->stretch.marks;
	const size_t rows = sharer->clues.count, columns = sharer->stretch.mark_count;
	const size_t width = columns + 1;
	AUTO_FREE int32_t *best = NULL;

	sharer->pairs += rows * columns;
	if (sharer->pairs > MAX_PAIRS)
		return false;
	best = calloc((rows + 1) * width, sizeof(*best));
	if (!best)
		return false;
	for (size_t row = rows; row--;) {
		for (size_t column = columns; column--;) {
			int32_t *cell = &best[row * width + column];
			const int32_t worth =
				worth_of(sharer, &sharer->clues.items[row], &marks[column]);

			*cell = MAX(MAX(cell[1], cell[width]), cell[width + 1] + worth);
		}
	}
	for (size_t row = 0, column = 0; row < rows && column < columns;) {
		const int32_t *cell = &best[row * width + column];
		struct clue *clue = &sharer->clues.items[row];
		const int32_t worth = worth_of(sharer, clue, &marks[column]);

		if (worth && *cell == cell[width + 1] + worth) {
			clue->mark = (uint32_t)column++;
			row++;
		} else if (*cell == cell[1]) {
			column++;
		} else {
			row++;
		}
	}
	return true;
}

static bool is_same_line(const struct step *a, const struct step *b)
{
	const struct function *function = a->frame.function;

	return function == b->frame.function && a->caller == b->caller &&
	       function_line(function, a->frame.index) == function_line(function, b->frame.index);
}

static void place_step(struct sharer *sharer, uint32_t number, uint32_t offset)
{
	const struct step *steps = sharer->route.steps.items;
	struct trace *trace = sharer->trace;
	struct trace_place place = {
		.offset = offset,
		.first_frame = (uint32_t)trace->frames.count,
		.after_tail_call = steps[number].after_tail_call,
		.is_estimate = true,
	};

	if (sharer->placed != ROUTE_NONE && is_same_line(&steps[sharer->placed], &steps[number]))
		return;
	sharer->placed = number;
	for (uint32_t at = number; at != ROUTE_NONE; at = steps[at].caller) {
		if (trace->frames.count >= MAX_FRAMES || !vec_push(&trace->frames, steps[at].frame))
			break;
		if (steps[at].caller == ROUTE_NONE)
			place.frame_count = (uint32_t)trace->frames.count - place.first_frame;
	}
	(void)vec_push(&sharer->places, place);
}

/* A point in the machine code, and the same in the steps: twice the usual size before it. */
struct anchor {
	uint32_t offset;
	uint32_t position;
	uint32_t step;
};

static void place_between(struct sharer *sharer, struct anchor from, struct anchor to)
{
	const uint32_t *sizes = sharer->sizes.items;

	for (uint32_t step = from.step; step <= to.step && from.position < to.position; step++) {
		const uint64_t position = MAX(2 * sizes[step], from.position) - from.position;

		if (sizes[step] < sizes[step + 1])
			place_step(sharer, step,
				   from.offset + (uint32_t)(position * (to.offset - from.offset) /
							    (to.position - from.position)));
	}
}

static void place_steps(struct sharer *sharer)
{
	const uint32_t last = (uint32_t)sharer->route.steps.count - 1;
	struct anchor from = { sharer->start, 0, 0 };

	sharer->placed = ROUTE_NONE;
	vec_for_each(clue, &sharer->clues) {
		const struct mark *mark;

		if (clue->mark == ROUTE_NONE)
			continue;
		mark = &sharer->stretch.marks[clue->mark];
		place_between(
			sharer, from,
			(struct anchor){ mark->start, middle_of(sharer, clue->step), clue->step });
		place_step(sharer, clue->step, mark->start);
		from = (struct anchor){ mark->end, middle_of(sharer, clue->step), clue->step };
	}
	place_between(sharer, from,
		      (struct anchor){ sharer->end, 2 * sharer->sizes.items[last + 1], last });
}

/* The collector runs for the whole trace, so it stays with the frames in which that starts. */
static void pass_collection(struct sharer *sharer)
{
	struct stretch *stretch = &sharer->stretch;

	for (size_t i = 0; i < stretch->mark_count && stretch->marks[i].kind != MARK_GUARD; i++) {
		if (stretch->marks[i].kind == MARK_CALL && stretch->marks[i].may_collect) {
			sharer->start = MIN(stretch->marks[i].end, sharer->end);
			stretch->marks += i + 1;
			stretch->mark_count -= i + 1;
			return;
		}
	}
}

static void share_stretch(struct sharer *sharer)
{
	sharer->start = sharer->stretch.from->offset;
	sharer->end = sharer->stretch.to->offset;
	if (!sharer->start || sharer->start == sharer->trace->loop)
		pass_collection(sharer);
	sharer->route.steps.count = 0;
	if (sharer->stretch.mark_count > MAX_MARKS)
		sharer->route.branch = ROUTE_NONE;
	else if (route_find(&sharer->route, &sharer->stretch) && sharer->start < sharer->end &&
		 gather_clues(sharer) && match_clues(sharer))
		place_steps(sharer);
}

/* Whether the call before the next snapshot was one of a Lua function, and so not of C. */
static bool ends_in_return(const struct route *route)
{
	const size_t count = route->steps.count;

	return count >= 2 &&
	       route->steps.items[count - 2].caller != route->steps.items[count - 1].caller;
}

/* A loop's last snapshot is followed by the rest of the iteration, and so by its first. */
static struct trace_place end_of(const struct decoding *decoding)
{
	const struct trace *trace = decoding->trace;
	struct trace_place end = { 0 };

	vec_for_each(place, &trace->places) {
		if (trace->loop && ir_starts_loop(&decoding->ir, place->first_ir))
			end = *place;
	}
	end.offset = trace->size;
	end.first_ir = (uint16_t)decoding->ir.end;
	return end;
}

static size_t first_mark_from(const mark_vec *marks, size_t index, uint32_t offset)
{
	while (index < marks->count && marks->items[index].start < offset)
		index++;
	return index;
}

void trace_share_code(const struct decoding *decoding)
{
	struct trace *trace = decoding->trace;
	const mark_vec *marks = &decoding->marks;
	const struct trace_place end = end_of(decoding);
	struct sharer sharer = {
		.trace = trace,
		.route = { trace, &decoding->ir, decoding->functions, .branch = ROUTE_NONE },
	};
	size_t first = 0;

	if (!marks->items)
		return;
	for (size_t i = 0; i < trace->places.count; i++) {
		struct trace_place *from = &trace->places.items[i];
		const struct trace_place *to = i + 1 < trace->places.count ? from + 1 : &end;

		from->after_call &= !ends_in_return(&sharer.route);
		first = first_mark_from(marks, first, from->offset);
		sharer.stretch = (struct stretch){
			.from = from,
			.to = to,
			.marks = marks->items + first,
			.mark_count = first_mark_from(marks, first, to->offset) - first,
			.in_loop = trace->loop && from->offset >= trace->loop,
			.ends_iteration = trace->loop && (to == &end || to->offset == trace->loop),
		};
		if (vec_push(&sharer.places, *from))
			share_stretch(&sharer);
	}
	vec_deinit(&trace->places);
	trace->places = sharer.places;
	route_deinit(&sharer.route);
	vec_deinit(&sharer.clues);
	vec_deinit(&sharer.sizes);
}
