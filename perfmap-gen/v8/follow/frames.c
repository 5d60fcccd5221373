#include "perfmap-gen/v8/follow/frames.h"

/* A function without a frame has its return address in one of the first words of the stack. */
#define FRAMELESS_WORDS 2U
/* How many words are tried for a return address that no frame pointer leads to. */
#define MAX_CANDIDATES 8U
/* The JSRegExp is within this many words above the frame of its code. */
#define CLUE_WORDS 512U

struct naming {
	struct namer *namer;
	const struct sample *sample;
	bool is_mapped; /* every pc so far was in a known region */
};

static struct clues clues_at(const struct sample *sample, uint64_t fp)
{
	const uint64_t first = (MAX(fp, sample->summary.sp) - sample->base) / V8_WORD;
	const uint64_t count = first < sample->words.count ? sample->words.count - first : 0;

	return (struct clues){
		.instance = sample_word(sample, fp + FRAME_CONTEXT) % 2 == 0
				    ? sample_word(sample, fp + FRAME_FUNCTION)
				    : 0,
		.words = count ? sample->words.items + first : NULL,
		.count = MIN(count, CLUE_WORDS),
	};
}

/* For a true pc. Node 16 and 18 make their code writable, and not executable, at times. */
static bool is_generated(struct naming *naming, uint64_t pc)
{
	const struct region *region = target_region(naming->namer->target, pc);

	if (!region && !listing_find(&naming->namer->listing, pc))
		naming->is_mapped = false;
	return !region || region->is_generated;
}

/* For a word that may be anything. */
static bool points_at_generated(const struct naming *naming, uint64_t word)
{
	const struct region *region = target_region(naming->namer->target, word);

	return region && region->is_generated;
}

static bool name_interpreted(const struct naming *naming, const struct walker_function *ids,
			     uint64_t fp, bool is_certain)
{
	const uint64_t array = sample_word(naming->sample, fp + FRAME_BYTECODE_ARRAY);
	const uint64_t offset = sample_word(naming->sample, fp + FRAME_BYTECODE_OFFSET);

	if (!v8_is_object(array) || !v8_is_smi(offset))
		return false;
	if (namer_list_bytecode(naming->namer, ids, array, is_certain))
		return true;
	/* While a function is being entered, its position is one before its first bytecode. */
	for (uint64_t ahead = 0; is_certain && ahead <= 1; ahead++)
		namer_forget(naming->namer, array + (offset >> 32) + ahead);
	return false;
}

/* A frame that has called another, which gives its pc. */
static void name_caller(struct naming *naming, const struct walker_entry *entry, uint64_t pc)
{
	const uint64_t fp = naming->sample->summary.sp + entry->place;
	const struct walker_function *ids = &entry->function;
	struct namer *namer = naming->namer;

	if (!is_generated(naming, pc)) {
		if (entry->kind == WALKER_FUNCTION)
			name_interpreted(naming, ids, fp, true);
	} else if (entry->kind != WALKER_FUNCTION) {
		const struct clues clues = clues_at(naming->sample, fp);

		if (!namer_list_code(namer, pc, &clues))
			namer_forget(namer, pc);
	} else if (namer_list_function(namer, ids, pc)) {
		return;
	} else if (namer_list_trampoline(namer, pc)) {
		name_interpreted(naming, ids, fp, true);
	} else if (!naming->is_mapped || !namer_list_call(namer, ids, pc)) {
		namer_forget(namer, pc);
	}
}

/* Its pc is somewhere between `from` and the frame, among stale ones. */
static bool name_by_search(const struct naming *naming, const struct walker_entry *entry,
			   uint64_t from)
{
	const uint64_t fp = naming->sample->summary.sp + entry->place;
	const struct clues clues = clues_at(naming->sample, fp);
	unsigned int tried = 0;
	bool found = false;

	for (uint64_t at = fp; at > from && tried < MAX_CANDIDATES; at -= V8_WORD) {
		const uint64_t pc =
			sample_call(naming->sample, sample_word(naming->sample, at - V8_WORD));

		if (!points_at_generated(naming, pc))
			continue;
		tried++;
		found |= entry->kind == WALKER_FUNCTION
				 ? namer_list_function(naming->namer, &entry->function, pc)
				 : namer_list_code(naming->namer, pc, &clues);
	}
	return found;
}

/* Code that may be running without a frame, in a prologue or an epilogue, or in the first frame. */
static void name_running(const struct naming *naming, uint64_t pc)
{
	const struct sample *sample = naming->sample;
	const struct walker_entry *first = sample->entries.count ? sample->entries.items : NULL;
	const struct clues clues =
		clues_at(sample, sample->summary.sp + (first ? first->place : 0));
	struct namer *namer = naming->namer;

	if (first && first->kind == WALKER_FUNCTION &&
	    namer_list_function(namer, &first->function, pc))
		return;
	if (sample->summary.callee.shared &&
	    namer_list_function(namer, &sample->summary.callee, pc))
		return;
	if (!namer_list_trampoline(namer, pc) && !namer_list_code(namer, pc, &clues))
		namer_forget(namer, pc);
}

static void name_top(struct naming *naming, bool runs_generated)
{
	const struct walker_summary *summary = &naming->sample->summary;

	for (uint64_t i = 0; i <= FRAMELESS_WORDS; i++) {
		const uint64_t word =
			i < FRAMELESS_WORDS ? sample_word(naming->sample, summary->sp + i * V8_WORD)
					    : summary->link;
		const uint64_t pc = sample_call(naming->sample, word);

		if (points_at_generated(naming, pc))
			name_running(naming, pc);
	}
	if (runs_generated)
		name_running(naming, summary->ip);
}

bool frames_name(struct namer *namer, const struct sample *sample)
{
	struct naming naming = { namer, sample, true };
	const bool runs_generated = is_generated(&naming, sample->summary.ip);
	uint64_t callee = 0;

	vec_for_each(entry, &sample->entries) {
		const uint64_t fp = sample->summary.sp + entry->place;

		if (entry->kind == WALKER_AWAITER)
			break;
		if (entry->is_linked) {
			name_caller(
				&naming, entry,
				sample_call(sample, sample_word(sample, callee + FRAME_RETURN)));
		} else {
			const bool is_compiled =
				(callee || !runs_generated) &&
				name_by_search(&naming, entry,
					       callee ? callee : sample->summary.sp);

			if (entry->kind == WALKER_FUNCTION &&
			    !name_interpreted(&naming, &entry->function, fp, false) && !is_compiled)
				name_interpreted(&naming, &entry->function, fp, !runs_generated);
		}
		callee = fp;
	}
	name_top(&naming, runs_generated);
	return naming.is_mapped;
}
