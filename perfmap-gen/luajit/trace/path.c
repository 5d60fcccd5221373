/*
 * Which way a trace took through one function. Most branches leave a snapshot, but a test of a type
 * does not, nor a comparison that the optimiser could decide. The constants tell: a trace has those
 * of every instruction that was recorded, and its machine code has those that still matter.
 */
#include "perfmap-gen/luajit/trace/route.h"

#define GAIN_IN_CODE 4
#define GAIN_IN_TRACE 1
#define LOSS_UNMET_CALLEE 20
#define LOSS_COMPARISON 6
#define LOSS_COMPARISON_IN_LOOP 1 /* it may have been hoisted */
#define LOSS_JUMP_BACK 6
#define GAIN_AT_BRANCH 10000
#define IMPOSSIBLE INT32_MIN

/* Each instruction has two: before a jump back, and after one. */
struct node {
	int32_t score;
	uint32_t previous;
	bool is_reached;
};

struct search {
	const struct path_query *query;
	struct node *nodes;
	uint32_t count; /* of instructions */
	uint32_t best;	/* the node at which the best path so far ends */
	int32_t best_score;
};

bool stretch_mentions(const struct stretch *stretch, uint64_t object)
{
	for (size_t i = 0; i < stretch->mark_count; i++) {
		if (stretch->marks[i].kind == MARK_CONSTANT &&
		    stretch->marks[i].value == (uint32_t)object)
			return true;
	}
	return false;
}

static int32_t gain_of(const struct path_query *query, uint32_t index)
{
	const uint32_t instruction = proto_instruction(query->proto, index);
	const uint64_t object = proto_operand_object(query->proto, index);
	struct callee callee;

	if (object && !ir_has_object(query->ir, object))
		return IMPOSSIBLE;
	if (object)
		return stretch_mentions(query->stretch, object) ? GAIN_IN_CODE : GAIN_IN_TRACE;
	if (opcode_compares(OPCODE(instruction)))
		return query->stretch->in_loop ? -LOSS_COMPARISON_IN_LOOP : -LOSS_COMPARISON;
	if (OPCODE(instruction) != OP_UGET)
		return 0;
	if (!ir_callee_by_upvalue(query->ir, query->proto->address, OPERAND_D(instruction),
				  &callee))
		return -LOSS_UNMET_CALLEE;
	return callee.object ? GAIN_IN_TRACE : 0;
}

static void offer_end(struct search *search, uint32_t node, int32_t score)
{
	if (search->best == ROUTE_NONE || score > search->best_score) {
		search->best = node;
		search->best_score = score;
	}
}

static void reach(struct search *search, uint32_t from, uint32_t index, int32_t score)
{
	const bool is_back = index <= from % search->count;
	const uint32_t round = from / search->count + is_back;
	struct node *node;

	if (index >= search->count || round > 1)
		return;
	node = &search->nodes[round * search->count + index];
	score -= is_back ? LOSS_JUMP_BACK : 0;
	if (!node->is_reached || score > node->score)
		*node = (struct node){ score, from, true };
}

static void visit(struct search *search, uint32_t node)
{
	const struct path_query *query = search->query;
	const uint32_t index = node % search->count;
	const uint32_t opcode = OPCODE(proto_instruction(query->proto, index));
	const struct successors next = proto_successors(query->proto, index);
	const int32_t score = search->nodes[node].score;
	int32_t gain;

	if (query->is_branch && opcode_compares(opcode) &&
	    (next.indices[0] == query->goal || next.indices[1] == query->goal))
		offer_end(search, node, score + GAIN_AT_BRANCH);
	if (index == query->goal ? !(query->goes_round && node == query->start)
				 : (query->goal == ROUTE_NONE && !next.count)) {
		offer_end(search, node, score);
		return;
	}
	gain = gain_of(query, index);
	for (uint32_t i = 0; gain != IMPOSSIBLE && i < next.count; i++)
		reach(search, node, next.indices[i], score + gain);
}

path_vec path_find(const struct path_query *query)
{
	const uint32_t count = query->proto->instructions;
	AUTO_FREE struct node *nodes = calloc(2 * (size_t)count, sizeof(*nodes));
	struct search search = { query, nodes, count, ROUTE_NONE, 0 };
	path_vec path = { 0 };
	size_t length = 0;

	if (!nodes || query->start >= count)
		return path;
	nodes[query->start] = (struct node){ 0, ROUTE_NONE, true };
	/* Going round a loop is a last resort, or it would gather every gain twice. */
	for (uint32_t node = query->start; node < (search.best < count ? count : 2 * count);
	     node++) {
		if (nodes[node].is_reached)
			visit(&search, node);
	}
	for (uint32_t node = search.best; node != ROUTE_NONE; node = nodes[node].previous)
		length++;
	if (!vec_reserve(&path, length))
		return path;
	path.count = length;
	for (uint32_t node = search.best; length; node = nodes[node].previous)
		path.items[--length] = node % count;
	return path;
}
