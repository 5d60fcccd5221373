/* What is alike in every CPU's C frame. Each one's cframe.h includes this after its offsets. */
#ifndef PERFMAP_LUAJIT_CFRAME_CHECKS_H
#define PERFMAP_LUAJIT_CFRAME_CHECKS_H

#define LJ_CFRAME_ALIGN 16U
/* A pointer to a C frame has flags in these bits. */
#define LJ_CFRAME_FLAGS 3U
/* A trace runs this far below the C frame, plus its own adjustment. */
#define LJ_TRACE_STACK 16U

static inline uint64_t lj_cframe_address(uint64_t pointer)
{
	return pointer & ~(uint64_t)LJ_CFRAME_FLAGS;
}

/* lj_vm_cpcall() makes a C frame that runs no Lua code, and marks it so. */
static inline bool lj_cframe_runs_lua(const uint8_t *cframe, bool gc64)
{
	return (int32_t)lj_u32(cframe + LJ_CFRAME_RESULTS(gc64)) >= 0;
}

/* Whether the `locals` bytes that were read from `address` could be a C frame. */
static inline bool lj_cframe_is_plausible(uint64_t address, const uint8_t *cframe, uint32_t locals,
					  bool gc64)
{
	const int32_t most_results = 1 << 20;
	const uint64_t farthest = 1ULL << 32;
	uint64_t thread = lj_ref(cframe + LJ_CFRAME_THREAD(gc64), gc64);
	uint64_t previous = lj_cframe_address(lj_u64(cframe + LJ_CFRAME_PREVIOUS(locals)));
	int32_t results = (int32_t)lj_u32(cframe + LJ_CFRAME_RESULTS(gc64));

	if (!lj_is_address(thread) || thread % LJ_SLOT_SIZE)
		return false;
	if (results < -most_results || results > most_results)
		return false;
	return !previous ||
	       (previous % LJ_CFRAME_ALIGN == 0 && previous - address + farthest < 2 * farthest);
}

#endif
