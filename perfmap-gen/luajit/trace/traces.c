#include "perfmap-gen/luajit/trace/traces.h"

#define MAX_TRACES 65535U
#define MAX_TRACE_BYTES MIB
/* The first instruction of the IR (REF_BASE) has the parent's number, then its exit's. */
#define IR_PARENT_EXIT (IR_BIAS * IR_BYTES + 2)
/*
 * A new trace may have both the number and the address of an old one, so a slot that looks the same
 * proves nothing. But traces go all at once, so each update reads only this many of them again.
 */
#define CHECKS_PER_UPDATE 8U

static void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	vec_deinit(&trace->places);
	vec_deinit(&trace->frames);
	free(trace);
}

void traces_free_gone(struct traces *traces)
{
	vec_for_each(trace, &traces->gone)
		trace_free(*trace);
	traces->gone.count = 0;
}

void traces_deinit(struct traces *traces)
{
	traces_free_gone(traces);
	vec_for_each(trace, &traces->by_number)
		trace_free(*trace);
	vec_deinit(&traces->by_number);
	vec_deinit(&traces->gone);
}

static bool read_header(struct trace *trace, const struct heap *heap, uint64_t address,
			uint32_t number)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint8_t *header = trace->header;

	if (!memory_read(heap->memory, address, trace->header, LJ_TRACE_BYTES(gc64)) ||
	    header[LJ_TYPE(gc64)] != LJ_TRACE || lj_u16(header + LJ_TRACE_NUMBER(gc64)) != number)
		return false;
	trace->identity = lj_trace_identity(address, header, gc64);
	trace->address = address;
	trace->number = number;
	trace->code = lj_u64(header + LJ_TRACE_CODE(gc64));
	trace->size = lj_u32(header + LJ_TRACE_CODE_SIZE(gc64));
	trace->loop = lj_u32(header + LJ_TRACE_LOOP_OFFSET(gc64));
	trace->stack_adjust = lj_u16(header + LJ_TRACE_STACK_ADJUST(gc64));
	return lj_is_address(trace->code) && trace->size && trace->size <= MAX_TRACE_BYTES;
}

static bool read_start(struct trace *trace, struct functions *functions, const struct heap *heap)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t proto = lj_ref(trace->header + LJ_TRACE_START_PROTO(gc64), gc64);
	const uint64_t pc = lj_ref(trace->header + LJ_TRACE_START_PC(gc64), gc64);
	const uint64_t index = (pc - proto - LJ_PROTO_BYTES(gc64)) / LJ_INSTRUCTION_SIZE;
	const uint64_t ir = lj_u64(trace->header + LJ_TRACE_IR(gc64));
	struct function *function = functions_learn(functions, heap, proto);

	if (!function)
		return false;
	function->is_pinned = true;
	trace->start.function = function;
	trace->start.index = index < function->instructions ? (uint32_t)index : 0;
	trace->parent_exit = (uint32_t)memory_integer(heap->memory, ir + IR_PARENT_EXIT, 2);
	return true;
}

static struct trace *read_trace(struct functions *functions, const struct heap *heap,
				uint64_t address, uint32_t number)
{
	struct trace *trace = calloc(1, sizeof(*trace));

	if (trace && read_header(trace, heap, address, number) &&
	    read_start(trace, functions, heap))
		return trace;
	free(trace);
	return NULL;
}

static bool is_unchanged(const struct trace *trace, const struct heap *heap)
{
	struct trace now = { 0 };

	return read_header(&now, heap, trace->address, trace->number) &&
	       now.identity == trace->identity;
}

static bool passes_spot_checks(struct traces *traces, const struct heap *heap)
{
	const size_t count = traces->by_number.count;

	for (size_t i = 0, checks = 0; i < count && checks < CHECKS_PER_UPDATE; i++) {
		const struct trace *trace = traces->by_number.items[traces->next_check++ % count];

		if (trace && !is_unchanged(trace, heap))
			return false;
		checks += trace != NULL;
	}
	return true;
}

static bool update_slot(struct traces *traces, struct functions *functions, const struct heap *heap,
			uint32_t number, uint64_t address, bool trusted)
{
	struct trace **slot = &traces->by_number.items[number];
	const bool had_trace = *slot;

	if (had_trace && (*slot)->address == address && (trusted || is_unchanged(*slot, heap)))
		return false;
	if (had_trace && !vec_push(&traces->gone, *slot))
		return false;
	*slot = address ? read_trace(functions, heap, address, number) : NULL;
	return had_trace || *slot;
}

static void decode(struct decoding decoding)
{
	struct trace *trace = decoding.trace;
	const struct heap *heap = decoding.heap;
	AUTO_FREE uint8_t *code = memory_copy(heap->memory, trace->code, trace->size);
	const uint64_t dispatch = heap_is_gc64(heap) ? decoding.global + heap->layout->dispatch : 0;

	trace->is_decoded = true;
	decoding.code = code;
	if (code && ir_read(&decoding.ir, heap, trace->header)) {
		marks_find(&(struct machine_code){ code, trace->size, trace->code, dispatch },
			   &decoding.marks);
		trace_decode_snapshots(&decoding);
		trace_share_code(&decoding);
		trace_place_calls(&decoding);
	}
	ir_deinit(&decoding.ir);
	vec_deinit(&decoding.marks);
}

bool traces_update(struct traces *traces, struct functions *functions, const struct heap *heap,
		   uint64_t global)
{
	const uint64_t field = global + heap->layout->traces;
	const uint32_t step = LJ_REF_SIZE(heap_is_gc64(heap));
	const uint64_t array = heap_ref(heap, field);
	const uint64_t size = memory_integer(heap->memory, field + LJ_JIT_TRACE_SLOTS, 4);
	const bool trusted = passes_spot_checks(traces, heap);
	bool changed = false;

	if (!heap->layout->traces || size > MAX_TRACES)
		return false;
	while (traces->by_number.count < size && vec_push(&traces->by_number, NULL))
		;
	for (uint32_t number = 1; number < traces->by_number.count; number++) {
		uint64_t address = number < size ? heap_ref(heap, array + number * step) : 0;

		/* The trace that is being recorded lies in the compiler's own state. */
		if (address - global < heap->layout->dispatch)
			address = 0;
		changed |= update_slot(traces, functions, heap, number, address, trusted);
	}
	vec_for_each(trace, &traces->by_number) {
		if (changed && *trace && !(*trace)->is_decoded)
			decode((struct decoding){ .trace = *trace,
						  .traces = traces,
						  .functions = functions,
						  .heap = heap,
						  .global = global });
	}
	return changed;
}

const struct trace *traces_find(const struct traces *traces, uint64_t ip)
{
	vec_for_each(trace, &traces->by_number) {
		if (trace_holds(*trace, ip))
			return *trace;
	}
	return NULL;
}

const struct trace_place *trace_place_at(const struct trace *trace, uint64_t address)
{
	const struct trace_place *found = NULL;

	if (address - trace->code >= trace->size)
		return NULL;
	vec_for_each(place, &trace->places) {
		if (place->offset > address - trace->code)
			break;
		found = place;
	}
	return found && found->frame_count ? found : NULL;
}
