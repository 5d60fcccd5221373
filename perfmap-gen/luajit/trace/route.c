#include "perfmap-gen/luajit/trace/route.h"

#include "perfmap-gen/luajit/vm/builtins.h"

#define MAX_STEPS 2048U
#define MAX_INSTRUCTIONS 16384U
#define MAX_INLINED_DEPTH 8U

/* A function's part in a route. */
struct leg {
	struct function *function;
	uint32_t caller;
	bool after_tail_call;
	uint32_t start;
	uint32_t goal; /* as in struct path_query */
	bool is_branch;
	bool goes_round;
	const struct function *successor; /* which a tail call leads to, in a leg of its own */
	uint32_t depth;			  /* of the calls that no snapshot shows */
};

void route_deinit(struct route *route)
{
	vec_deinit(&route->steps);
	while (route->body_count)
		proto_deinit(&route->bodies[--route->body_count]);
}

static const struct proto *body_of(struct route *route, const struct function *function)
{
	struct proto *proto = route->bodies;

	for (; proto < route->bodies + route->body_count; proto++) {
		if (proto->identity == function->identity)
			return proto;
	}
	if (route->body_count == ROUTE_MAX_BODIES || function->instructions > MAX_INSTRUCTIONS ||
	    !proto_init(proto, route->ir->heap, function->address) ||
	    proto->identity != function->identity || proto->instructions > MAX_INSTRUCTIONS ||
	    !proto_load(proto, route->ir->heap))
		return NULL;
	route->body_count++;
	return proto;
}

/* Once the route is full the last step is overwritten, and route_find() fails. */
static uint32_t add_step(struct route *route, const struct leg *leg, uint32_t index,
			 enum step_kind kind)
{
	route->steps.count -= route->steps.count == MAX_STEPS;
	route->steps.items[route->steps.count] = (struct step){
		.frame = { leg->function, index },
		.proto = leg->function ? body_of(route, leg->function) : NULL,
		.caller = leg->caller,
		.kind = kind,
		.after_tail_call = leg->after_tail_call,
	};
	return (uint32_t)route->steps.count++;
}

static struct callee find_callee(const struct route *route, const struct stretch *stretch,
				 const struct proto *proto, uint32_t source)
{
	const uint32_t instruction = proto_instruction(proto, source);
	const uint32_t first = stretch->from->first_ir, end = stretch->to->first_ir;
	struct callee callee;

	if (OPCODE(instruction) == OP_GGET || OPCODE(instruction) == OP_TGETS)
		return ir_callee_by_key(route->ir, proto_operand_object(proto, source), first, end);
	if (OPCODE(instruction) == OP_UGET)
		ir_callee_by_upvalue(route->ir, proto->address, OPERAND_D(instruction), &callee);
	else
		callee = ir_callee_without_key(route->ir, stretch->in_loop ? 0 : first, end);
	return callee;
}

/* By its name in the source, since the built-ins may not have theirs yet. */
static bool is_intrinsic(const struct route *route, const struct proto *proto, uint32_t source)
{
	const uint32_t instruction = proto_instruction(proto, source);
	char buffer[BUILTIN_MAX_NAME];

	return builtins_is_intrinsic(OPCODE(instruction) == OP_UGET
					     ? proto_upvalue_name(proto, OPERAND_D(instruction))
					     : heap_string(route->ir->heap,
							   proto_operand_object(proto, source),
							   buffer, sizeof(buffer)));
}

/* How deep a recursion went without a snapshot, nothing tells. */
static bool is_running(const struct route *route, uint32_t step, const struct function *function)
{
	for (; step != ROUTE_NONE; step = route->steps.items[step].caller) {
		if (route->steps.items[step].frame.function == function)
			return true;
	}
	return false;
}

static uint32_t add_leg(struct route *route, const struct stretch *stretch, const struct leg *leg);

static struct function *function_of(const struct route *route, struct callee callee)
{
	return callee.proto ? functions_learn(route->functions, route->ir->heap, callee.proto)
			    : NULL;
}

/* Adds the whole of a function that the step `call` enters, if that can be told. */
static void add_callee(struct route *route, const struct stretch *stretch, uint32_t call,
		       const struct leg *inner)
{
	if (!inner->function || inner->depth > MAX_INLINED_DEPTH ||
	    route->steps.count == MAX_STEPS || is_running(route, call, inner->function))
		return;
	route->steps.items[call].kind = STEP_ENTRY;
	inner->function->is_pinned = true;
	add_leg(route, stretch, inner);
}

/* pcall() and xpcall() have a frame of their own, and call their first argument. */
static void add_protected(struct route *route, const struct stretch *stretch, uint32_t call,
			  uint32_t id, struct leg inner)
{
	const struct step *step = &route->steps.items[call];
	const struct proto *proto = step->proto;
	const uint32_t index = step->frame.index;
	const uint32_t slot = OPERAND_A(proto_instruction(proto, index)) +
			      LJ_FRAME_BYTES(proto->gc64) / LJ_SLOT_SIZE;
	const struct callee callee =
		find_callee(route, stretch, proto, proto_source(proto, index, slot));

	inner.caller = add_step(route, &inner, id, STEP_CALLER);
	inner.function = function_of(route, callee);
	inner.successor = NULL;
	add_callee(route, stretch, call, &inner);
}

static void add_call(struct route *route, const struct stretch *stretch, const struct leg *leg,
		     const struct proto *proto, uint32_t index)
{
	const uint32_t instruction = proto_instruction(proto, index);
	const uint32_t source = proto_source(proto, index, OPERAND_A(instruction));
	const bool is_tail = opcode_is_tail_call(OPCODE(instruction));
	const struct callee callee = find_callee(route, stretch, proto, source);
	const uint32_t call = add_step(route, leg, index, STEP_UNKNOWN);
	struct step *step = &route->steps.items[call];
	const struct leg inner = {
		.function = function_of(route, callee),
		.caller = is_tail ? leg->caller : call,
		.after_tail_call = leg->after_tail_call || (is_tail && leg->caller == ROUTE_NONE),
		.goal = ROUTE_NONE,
		.successor = is_tail ? leg->successor : NULL,
		.depth = leg->depth + 1,
	};

	step->callee = callee.object;
	if (callee.id == LJ_ID_PCALL || callee.id == LJ_ID_XPCALL)
		add_protected(route, stretch, call, callee.id, inner);
	else if (callee.id != LJ_ID_LUA)
		step->kind = is_intrinsic(route, proto, source) ? STEP_INTRINSIC : STEP_BUILTIN;
	else if (inner.successor && (!inner.function || inner.function == inner.successor))
		step->kind = STEP_ENTRY;
	else
		add_callee(route, stretch, call, &inner);
}

static path_vec find_path(struct route *route, const struct stretch *stretch, const struct leg *leg)
{
	const struct proto *proto = body_of(route, leg->function);

	if (!proto || route->effort > ROUTE_MAX_EFFORT)
		return (path_vec){ 0 };
	route->effort += proto->instructions;
	return path_find(&(struct path_query){ route->ir, stretch, proto, MAX(leg->start, 1U),
					       leg->goal, leg->is_branch, leg->goes_round });
}

/* These return the leg's last step. The instruction at a goal is only being prepared for. */
static uint32_t add_path(struct route *route, const struct stretch *stretch, const struct leg *leg,
			 const path_vec *path)
{
	const struct proto *proto = body_of(route, leg->function);
	uint32_t last = ROUTE_NONE;

	if (!path->count)
		return add_step(route, leg, leg->goal == ROUTE_NONE ? leg->start : leg->goal,
				STEP_UNKNOWN);
	for (size_t i = 0; i < path->count; i++) {
		const uint32_t index = path->items[i];

		last = (uint32_t)MIN(route->steps.count, MAX_STEPS - 1);
		if (i + 1 == path->count && leg->goal != ROUTE_NONE)
			add_step(route, leg, index, STEP_ENTRY);
		else if (opcode_is_call(OPCODE(proto_instruction(proto, index))))
			add_call(route, stretch, leg, proto, index);
		else
			add_step(route, leg, index, STEP_PLAIN);
	}
	if (leg->is_branch)
		route->branch = path->items[path->count - 1];
	return last;
}

static uint32_t add_leg(struct route *route, const struct stretch *stretch, const struct leg *leg)
{
	path_vec path = find_path(route, stretch, leg);
	const uint32_t last = add_path(route, stretch, leg, &path);

	vec_deinit(&path);
	return last;
}

/* Level 0 is the outermost. */
static struct trace_frame frame_at(const struct route *route, const struct trace_place *place,
				   uint32_t level)
{
	return route->trace->frames.items[place->first_frame + place->frame_count - 1 - level];
}

/* The first level that is not in the same call at both ends. */
static uint32_t parting_level(const struct route *route, const struct stretch *stretch)
{
	const uint32_t last = MIN(stretch->from->frame_count, stretch->to->frame_count) - 1;
	uint32_t level = 0;

	for (; level < last; level++) {
		const struct trace_frame from = frame_at(route, stretch->from, level);
		const struct trace_frame to = frame_at(route, stretch->to, level);

		if (from.function != to.function || from.index != to.index)
			break;
	}
	return level;
}

/* The snapshot of a comparison has the way that was not taken, since only an exit needs it. */
static void take_branch(struct route *route, struct leg *leg, uint32_t branch)
{
	const struct proto *proto = body_of(route, leg->function);
	struct successors next;

	if (!proto || !opcode_compares(OPCODE(proto_instruction(proto, branch))))
		return;
	next = proto_successors(proto, branch);
	if (next.indices[0] != leg->start && next.indices[1] != leg->start)
		return;
	add_step(route, leg, branch, STEP_BRANCH);
	leg->start = next.indices[next.indices[0] == leg->start];
}

/* The first steps are the first snapshot's frames, so a level is also the number of its step. */
static struct leg leg_from(struct route *route, const struct stretch *stretch, uint32_t level,
			   uint32_t branch)
{
	const struct trace_frame frame = frame_at(route, stretch->from, level);
	const bool is_innermost = level + 1 == stretch->from->frame_count;
	struct leg leg = {
		.function = frame.function,
		.caller = level ? level - 1 : ROUTE_NONE,
		.after_tail_call = stretch->from->after_tail_call,
		.start = frame.index + !is_innermost,
		.goal = ROUTE_NONE,
	};

	if (is_innermost && leg.function && stretch->from->is_branch)
		take_branch(route, &leg, branch);
	return leg;
}

static struct leg leg_to(const struct route *route, const struct stretch *stretch, uint32_t level,
			 uint32_t caller)
{
	const struct trace_frame frame = frame_at(route, stretch->to, level);

	return (struct leg){
		.function = frame.function,
		.caller = caller,
		.after_tail_call = stretch->to->after_tail_call,
		.goal = frame.index,
		.is_branch = stretch->to->is_branch && level + 1 == stretch->to->frame_count,
	};
}

static uint32_t add_entered(struct route *route, const struct stretch *stretch,
			    const struct leg *leg)
{
	return leg->function ? add_leg(route, stretch, leg)
			     : add_step(route, leg, leg->goal, STEP_CALLER);
}

/* At this level either one function runs on, or a tail call replaces it. */
static uint32_t add_parting(struct route *route, const struct stretch *stretch, struct leg from,
			    struct leg to)
{
	path_vec path = { 0 };
	uint32_t last;

	if (from.function && from.function == to.function) {
		to.start = from.start;
		to.goes_round = stretch->ends_iteration && !stretch->from->is_branch;
		path = find_path(route, stretch, &to);
	}
	if (path.count) {
		last = add_path(route, stretch, &to, &path);
		vec_deinit(&path);
		return last;
	}
	to.start = 0;
	to.goes_round = false;
	from.successor = to.function;
	if (from.function)
		add_leg(route, stretch, &from);
	return add_entered(route, stretch, &to);
}

/* The trace returns from the frame in which it started, to a caller that is on the Lua stack. */
static uint32_t add_return(struct route *route, const struct stretch *stretch, struct leg from,
			   struct leg to, uint64_t pc)
{
	const uint64_t bytecode =
		to.function ? to.function->address + LJ_PROTO_BYTES(heap_is_gc64(route->ir->heap))
			    : 0;

	if (from.function)
		add_leg(route, stretch, &from);
	if (to.function &&
	    pc - bytecode < (uint64_t)to.function->instructions * LJ_INSTRUCTION_SIZE)
		to.start = (uint32_t)(pc - bytecode) / LJ_INSTRUCTION_SIZE;
	return add_entered(route, stretch, &to);
}

bool route_find(struct route *route, const struct stretch *stretch)
{
	const uint32_t branch = route->branch;
	const uint64_t return_pc =
		ir_return_pc(route->ir, stretch->from->first_ir, stretch->to->first_ir);
	uint32_t parting, caller = ROUTE_NONE;
	struct leg from, to;

	route->branch = ROUTE_NONE;
	route->steps.count = 0;
	if (!stretch->from->frame_count || !stretch->to->frame_count ||
	    route->effort > ROUTE_MAX_EFFORT || !vec_reserve(&route->steps, MAX_STEPS))
		return false;
	for (uint32_t level = 0; level < stretch->from->frame_count; level++) {
		const struct trace_frame frame = frame_at(route, stretch->from, level);

		caller = add_step(route,
				  &(struct leg){ .function = frame.function, .caller = caller },
				  frame.index, STEP_CALLER);
	}
	parting = return_pc ? 0 : parting_level(route, stretch);
	for (uint32_t level = stretch->from->frame_count - 1; level > parting; level--) {
		from = leg_from(route, stretch, level, branch);
		if (from.function)
			add_leg(route, stretch, &from);
	}
	from = leg_from(route, stretch, parting, branch);
	to = leg_to(route, stretch, parting, from.caller);
	caller = return_pc ? add_return(route, stretch, from, to, return_pc)
			   : add_parting(route, stretch, from, to);
	for (uint32_t level = parting + 1;
	     level < stretch->to->frame_count && route->steps.count < MAX_STEPS; level++) {
		to = leg_to(route, stretch, level, caller);
		caller = add_entered(route, stretch, &to);
	}
	route->effort += route->steps.count;
	return route->steps.count < MAX_STEPS;
}
