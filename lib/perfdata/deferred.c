#include "lib/perfdata/deferred.h"

#include "lib/perfdata/sample.h"

#define WORD sizeof(uint64_t)
/* Bounds the chains that are kept where there are no rounds, and the samples that wait. */
#define BYTES_MAX (256 * MIB)

struct waiting_sample {
	struct waiting_sample *next;
	uint64_t cookie;
	struct perf_record record;
	uint64_t words[];
};

/* As in its record, after the cookie. */
struct user_chain {
	uint64_t length;
	uint64_t addresses[];
};

static void free_chains(struct u64map *chains)
{
	struct u64map_slot slot;

	for (size_t at = 0; u64map_next(chains, &at, &slot);)
		free((void *)(uintptr_t)slot.value);
	u64map_deinit(chains);
}

static void forget_old_chains(struct perf_deferred *deferred)
{
	free_chains(&deferred->chains[1]);
	deferred->chains[1] = deferred->chains[0];
	deferred->chains[0] = (struct u64map){ 0 };
	deferred->chain_bytes = 0;
}

static const struct user_chain *find_chain(const struct perf_deferred *deferred, uint64_t cookie)
{
	const uint64_t *found = u64map_find(&deferred->chains[0], cookie);

	if (!found)
		found = u64map_find(&deferred->chains[1], cookie);
	return found ? (const void *)(uintptr_t)*found : NULL;
}

/* Both lists are stacks, so this also brings one cookie's samples back into their order. */
static void make_ready(struct perf_deferred *deferred, uint64_t list)
{
	for (struct waiting_sample *sample = (void *)(uintptr_t)list, *next; sample;
	     sample = next) {
		next = sample->next;
		sample->next = deferred->ready;
		deferred->ready = sample;
	}
}

void perf_deferred_give_up(struct perf_deferred *deferred)
{
	struct u64map_slot slot;

	for (size_t at = 0; u64map_next(&deferred->waiting, &at, &slot);)
		make_ready(deferred, slot.value);
	u64map_deinit(&deferred->waiting);
}

static struct waiting_sample *pop_ready(struct perf_deferred *deferred)
{
	struct waiting_sample *sample = deferred->ready;

	deferred->ready = sample->next;
	deferred->waiting_bytes -= sample->record.size;
	return sample;
}

void perf_deferred_deinit(struct perf_deferred *deferred)
{
	perf_deferred_give_up(deferred);
	while (deferred->ready)
		free(pop_ready(deferred));
	forget_old_chains(deferred);
	forget_old_chains(deferred);
}

/* A damaged record is dropped, as a lost one would be. */
static bool take_chain(struct perf_deferred *deferred, const struct perf_record *record)
{
	struct cursor in = perf_record_body(record);
	uint64_t cookie, length, *waiting;
	struct user_chain *chain;
	struct error ignored;

	if (!cursor_u64(&in, &cookie, &ignored) || !cursor_u64(&in, &length, &ignored) ||
	    length > cursor_left(&in) / WORD || find_chain(deferred, cookie))
		return true;
	if (deferred->chain_bytes > BYTES_MAX)
		forget_old_chains(deferred);
	chain = malloc(sizeof(*chain) + length * WORD);
	if (!chain || !u64map_set(&deferred->chains[0], cookie, (uintptr_t)chain)) {
		free(chain);
		return false;
	}
	chain->length = length;
	memcpy(chain->addresses, in.at, length * WORD);
	deferred->chain_bytes += record->size;
	waiting = u64map_find(&deferred->waiting, cookie);
	if (waiting)
		make_ready(deferred, *waiting);
	u64map_remove(&deferred->waiting, cookie);
	return true;
}

static bool is_deferred(const struct perf_sample *sample)
{
	return sample->chain_length >= 2 &&
	       sample->chain[sample->chain_length - 2] == PERF_CHAIN_DEFERRED;
}

static bool take_sample(struct perf_deferred *deferred, const struct perf_record *record,
			uint64_t cookie)
{
	struct waiting_sample *sample = malloc(sizeof(*sample) + record->size);
	uint64_t *list = sample ? u64map_entry(&deferred->waiting, cookie) : NULL;

	if (!list) {
		free(sample);
		return false;
	}
	*sample = (struct waiting_sample){ (void *)(uintptr_t)*list, cookie, *record };
	sample->record.data = memcpy(sample->words, record->data, record->size);
	*list = (uintptr_t)sample;
	deferred->waiting_bytes += record->size;
	if (find_chain(deferred, cookie)) {
		make_ready(deferred, *list);
		u64map_remove(&deferred->waiting, cookie);
	} else if (deferred->waiting_bytes > BYTES_MAX) {
		perf_deferred_give_up(deferred);
	}
	return true;
}

bool perf_deferred_take(struct perf_deferred *deferred, const struct perf_meta *meta,
			const struct perf_record *record, bool *taken)
{
	struct perf_sample sample;

	*taken = true;
	if (record->type == PERF_KERNEL_DEFERRED_CHAIN)
		return take_chain(deferred, record);
	if (record->type == PERF_RECORD_SAMPLE && perf_sample_parse(meta, record, &sample) &&
	    is_deferred(&sample))
		return take_sample(deferred, record, sample.chain[sample.chain_length - 1]);
	*taken = false;
	if (record->type == PERF_TOOL_FINISHED_ROUND) {
		forget_old_chains(deferred);
		/* A round promises that no older record follows, which a waiting sample would. */
		*taken = deferred->waiting.count || deferred->waiting.has_zero;
	}
	return true;
}

bool perf_deferred_next(struct perf_deferred *deferred, const struct perf_meta *meta,
			struct perf_record *record)
{
	AUTO_FREE struct waiting_sample *waiting = deferred->ready ? pop_ready(deferred) : NULL;
	uint64_t chain[PERF_RECORD_SIZE_MAX / WORD];
	const struct user_chain *user;
	struct perf_sample sample;
	size_t length;

	if (!waiting || !perf_sample_parse(meta, &waiting->record, &sample) ||
	    !is_deferred(&sample))
		return false;
	length = sample.chain_length - 2;
	memcpy(chain, sample.chain, length * WORD);
	user = find_chain(deferred, waiting->cookie);
	if (user && user->length) {
		size_t room = perf_sample_chain_room(&waiting->record, &sample, false) - length - 1;

		chain[length++] = PERF_CONTEXT_USER;
		memcpy(chain + length, user->addresses, MIN(user->length, room) * WORD);
		length += MIN(user->length, room);
	}
	sample.chain = chain;
	sample.chain_length = length;
	*record = waiting->record;
	record->data = (const uint8_t *)deferred->merged;
	record->size =
		perf_sample_rewrite(&waiting->record, &sample, false, (uint8_t *)deferred->merged);
	return true;
}
