#include "perfmap-gen/v8/follow/sample.h"

#include <string.h>

#define MAX_CPUS 8192U

void samples_deinit(struct samples *samples)
{
	vec_for_each(sample, &samples->by_cpu) {
		vec_deinit(&sample->words);
		vec_deinit(&sample->entries);
	}
	vec_deinit(&samples->by_cpu);
}

static struct sample *sample_of(struct samples *samples, const struct walker_piece *piece)
{
	struct sample *sample;

	while (samples->by_cpu.count <= piece->cpu)
		if (piece->cpu >= MAX_CPUS || !vec_push(&samples->by_cpu, (struct sample){ 0 }))
			return NULL;
	sample = &samples->by_cpu.items[piece->cpu];
	if (!piece->number) {
		sample->header = piece->header;
		sample->pieces = 0;
		sample->words.count = 0;
		sample->entries.count = 0;
	}
	/* After a piece was lost, the rest of its sample is dropped too. */
	if (sample->header.time != piece->header.time || sample->pieces != piece->number)
		return NULL;
	return sample;
}

static bool add_page(struct sample *sample, const struct walker_page *page)
{
	const size_t page_words = WALKER_PAGE / sizeof(uint64_t);
	size_t index;

	if (!sample->words.count)
		sample->base = page->address;
	if (page->address - sample->base > WALKER_MAX_STACK)
		return false;
	index = (page->address - sample->base) / sizeof(uint64_t);
	if (index < sample->words.count || !vec_reserve(&sample->words, index + page_words))
		return false;
	memset(sample->words.items + sample->words.count, 0,
	       (index - sample->words.count) * sizeof(uint64_t));
	memcpy(sample->words.items + index, page->bytes, WALKER_PAGE);
	sample->words.count = index + page_words;
	return true;
}

static bool add_entries(struct sample *sample, const struct walker_entries *batch, size_t size)
{
	const size_t count =
		(size - offsetof(struct walker_entries, entries)) / sizeof(struct walker_entry);

	if (!vec_reserve(&sample->entries, sample->entries.count + count + 1))
		return false;
	memcpy(sample->entries.items + sample->entries.count, batch->entries,
	       count * sizeof(struct walker_entry));
	sample->entries.count += count;
	sample->summary = batch->summary;
	return true;
}

const struct sample *samples_add(struct samples *samples, const void *record, size_t size)
{
	const struct walker_piece *piece = record;
	struct sample *sample = size >= sizeof(*piece) ? sample_of(samples, piece) : NULL;
	bool was_added;

	if (!sample)
		return NULL;
	if (piece->header.type == WALKER_STACK_PAGE)
		was_added = size >= sizeof(struct walker_page) && add_page(sample, record);
	else
		was_added = size >= offsetof(struct walker_entries, entries) &&
			    add_entries(sample, record, size);
	sample->pieces += was_added;
	return was_added && piece->header.type == WALKER_LAST_ENTRIES ? sample : NULL;
}
