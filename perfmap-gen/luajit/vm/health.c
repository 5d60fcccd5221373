#include "perfmap-gen/luajit/vm/health.h"

/* Fewer traces than this may well go at once because their functions were collected. */
#define FEWEST_FLUSHED 4U

/*
 * jit_State's parameters (jit.opt.start) follow its map of stack slots, which ends in zeros about
 * this far past the pointer to the traces. LuaJIT 2.0 has one fewer, before the last two.
 */
#define PARAMETERS_FROM 1152U
#define PARAMETERS_TO 1408U
#define PARAMETERS 15U
#define LARGEST_PARAMETER (1U << 24)

/* An entry of its cache of penalties is a pc, then 16 bits each of the penalty and the reason. */
#define PENALTY_MAX 60000U
/* Each abort doubles the penalty, and the one that would take it past the most blacklists. */
#define PENALTY_LAST (PENALTY_MAX / 2 - 16)

static void read_limits(struct jit_health *health, const struct heap *heap, uint64_t global)
{
	const uint64_t traces = global + heap->layout->traces;
	uint32_t values[PARAMETERS];

	for (uint32_t at = PARAMETERS_FROM; at < PARAMETERS_TO; at += sizeof(*values)) {
		size_t sound = 0;

		if (!memory_read(heap->memory, traces + at, values, sizeof(values)) || !values[0])
			continue;
		while (sound < PARAMETERS && values[sound] < LARGEST_PARAMETER)
			sound++;
		if (sound < PARAMETERS - 1)
			continue;
		health->maxtrace = values[0];
		health->maxmcode = values[PARAMETERS - 1];
		if (sound < PARAMETERS || !health->maxmcode)
			health->maxmcode = values[PARAMETERS - 2];
		return;
	}
}

void health_note_look(struct jit_health *health, const struct traces *traces,
		      const struct heap *heap, uint64_t global)
{
	uint32_t in_use = 0, fresh = 0;
	uint64_t bytes = 0;

	vec_for_each(trace, &traces->by_number) {
		in_use += *trace != NULL;
		fresh += *trace && !(*trace)->since;
		bytes += *trace ? (*trace)->size : 0;
	}
	health->by_looks.traces += health->has_baseline ? fresh : 0;
	health->by_looks.flushes += fresh == in_use && traces->gone.count >= FEWEST_FLUSHED;
	health->has_baseline = true;
	if (in_use > health->by_looks.in_use) {
		health->by_looks.in_use = in_use;
		health->trace_bytes = (uint32_t)(bytes / in_use);
	}
	health->most_in_use = MAX(health->most_in_use, in_use);
	read_limits(health, heap, global);
}

/* An abort takes back the one slot that its trace had been given. */
void health_note_sample(struct jit_health *health, uint32_t traces_in_use)
{
	struct jit_counts *counts = &health->by_samples;

	if (traces_in_use + FEWEST_FLUSHED <= counts->in_use &&
	    traces_in_use <= counts->in_use / 2) {
		counts->flushes++;
		counts->traces += traces_in_use;
		counts->in_use = traces_in_use;
	}
	if (counts->in_use && traces_in_use > counts->in_use)
		counts->traces += traces_in_use - counts->in_use;
	counts->in_use = MAX(counts->in_use, traces_in_use);
	health->most_in_use = MAX(health->most_in_use, traces_in_use);
}

/* The VM does not keep the cause of a flush, so it is taken to be the limit that was nearest. */
void health_sum(const struct jit_health *health, struct luastack_jit *sum)
{
	const uint32_t flushes = MAX(health->by_looks.flushes, health->by_samples.flushes);
	const double code = (double)health->most_in_use * health->trace_bytes / KIB;
	const double of_traces = (double)health->most_in_use / MAX(health->maxtrace, 1);
	const double of_code = code / MAX(health->maxmcode, 1);

	sum->traces += MAX(health->by_looks.traces, health->by_samples.traces);
	sum->flushes += flushes;
	if (!flushes || !health->maxtrace || MAX(of_traces, of_code) < 0.5)
		return;
	sum->limit = of_traces >= of_code ? LUASTACK_MAXTRACE : LUASTACK_MAXMCODE;
	sum->limit_value = of_traces >= of_code ? health->maxtrace : health->maxmcode;
}

/* The cache's place varies between builds, so all of jit_State past the parameters is searched. */
static uint32_t last_abort(const struct heap *heap, uint64_t global, uint64_t pc)
{
	const uint32_t step = LJ_REF_SIZE(heap_is_gc64(heap));

	for (uint32_t at = heap->layout->traces + PARAMETERS_FROM; at < heap->layout->dispatch;
	     at += step) {
		const uint64_t entry = memory_integer(heap->memory, global + at + step, 4);

		if (heap_ref(heap, global + at) == pc && (entry & UINT16_MAX) >= PENALTY_LAST &&
		    (entry & UINT16_MAX) <= PENALTY_MAX)
			return (uint32_t)(entry >> 16);
	}
	return LUASTACK_NO_REASON;
}

static bool is_blacklisted(const struct proto *proto, uint32_t index)
{
	const uint32_t opcode = OPCODE(proto_instruction(proto, index));

	if (!index)
		return opcode == OP_IFUNCF || opcode == OP_IFUNCF_2026;
	return opcode == OP_IFORL || opcode == OP_IITERL || opcode == OP_ILOOP;
}

static uint32_t reason_for(const struct proto *proto, uint32_t index, const struct heap *heap,
			   uint64_t global)
{
	const uint64_t pc =
		proto->address + LJ_PROTO_BYTES(proto->gc64) + index * LJ_INSTRUCTION_SIZE;

	if (proto->header[LJ_PROTO_FLAGS(proto->gc64)] & LJ_PROTO_JIT_OFF)
		return LUASTACK_JIT_OFF;
	return proto_is_of_2_0(proto) ? LUASTACK_NO_REASON : last_abort(heap, global, pc);
}

void health_add_blacklisted(struct text *out, struct function *function, const struct heap *heap,
			    uint64_t global)
{
	CLEANUP(proto_deinit) struct proto proto = { 0 };
	uint32_t count = 0;

	if (!proto_init(&proto, heap, function->address) || proto.identity != function->identity ||
	    !proto_load(&proto, heap))
		return;
	for (uint32_t i = 0; i < proto.instructions; i++)
		count += is_blacklisted(&proto, i);
	for (uint32_t i = 0; count > function->blacklisted && i < proto.instructions; i++) {
		struct luastack_blacklisted place = { function->number, proto_line(&proto, i), 0 };

		if (!is_blacklisted(&proto, i))
			continue;
		place.line = i ? place.line : 0;
		place.reason = reason_for(&proto, i, heap, global);
		luastack_add_record(out, LUASTACK_BLACKLISTED, &place, sizeof(place));
	}
	function->blacklisted = count;
}
