/* The order of the fields is given with PERF_RECORD_SAMPLE in <linux/perf_event.h>. */
#include "lib/perfdata/sample.h"

#define WORD sizeof(uint64_t)
#define BRANCH_WORDS 3
/* Linux 6.8: a word of counters for each branch follows the branches. */
#define SAMPLE_BRANCH_COUNTERS (1ULL << 19)

/* What may come before PERF_SAMPLE_TIME and PERF_SAMPLE_ID in a sample; each is one word. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define IN_TRAILER                                                                     \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/*
 * Records are aligned and made of words, and there are millions of them. So this reader gives
 * zeroes past the end and is checked once, where a struct cursor is checked at every step.
 */
struct words {
	const uint64_t *start;
	size_t at;
	size_t count;
	bool overrun;
};

static struct words words_of(const struct perf_record *record)
{
	return (struct words){ (const void *)record->data, 1, record->size / WORD, false };
}

static const uint64_t *take_many(struct words *in, uint64_t count)
{
	if (count > in->count - in->at) {
		in->overrun = true;
		return NULL;
	}
	in->at += count;
	return in->start + in->at - count;
}

static uint64_t take(struct words *in)
{
	const uint64_t *word = take_many(in, 1);

	return word ? *word : 0;
}

static uint64_t take_if(struct words *in, uint64_t present)
{
	return present ? take(in) : 0;
}

static size_t bits(uint64_t mask)
{
	return (size_t)__builtin_popcountll(mask);
}

static const struct perf_event *event_at(const struct perf_meta *meta,
					 const struct perf_record *record, size_t word)
{
	struct words in = words_of(record);

	return word && word < in.count ? perf_meta_event_by_id(meta, in.start[word]) : NULL;
}

/* perf sees to it that all events have their id in one place. */
static const struct perf_event *event_of(const struct perf_meta *meta,
					 const struct perf_record *record)
{
	const struct perf_event *first = meta->events.items[0];
	uint64_t type = first->attr.sample_type;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t last = record->size / WORD - 1;

	if (meta->events.count == 1)
		return first;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return event_at(meta, record, is_sample ? 1 : last);
	if (!(type & PERF_SAMPLE_ID))
		return first;
	return event_at(meta, record,
			is_sample ? 1 + bits(type & BEFORE_ID)
				  : last - bits(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
}

static void take_thread(struct words *in, uint64_t type, struct perf_sample *sample)
{
	uint64_t both = type & PERF_SAMPLE_TID ? take(in) : UINT64_MAX;

	sample->pid = (uint32_t)both;
	sample->tid = (uint32_t)(both >> 32);
}

static void take_source(struct words *in, uint64_t type, struct perf_sample *sample)
{
	if (type & PERF_SAMPLE_ID)
		sample->id = take(in);
	take_if(in, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = type & PERF_SAMPLE_CPU ? (uint32_t)take(in) : UINT32_MAX;
}

static void skip_counts(struct words *in, uint64_t format)
{
	uint64_t values = format & PERF_FORMAT_GROUP ? take(in) : 1;

	take_many(in,
		  bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
	take_many(in, MIN(values, UINT32_MAX) *
			      (1 + bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

/* A 32-bit size, and data that the kernel pads so that the two end on a word. */
static void take_raw(struct words *in, struct perf_sample *sample)
{
	const uint64_t *first = take_many(in, 1);

	if (!first)
		return;
	sample->raw = (const uint8_t *)first + sizeof(uint32_t);
	sample->raw_size = (uint32_t)*first;
	take_many(in, howmany(sizeof(uint32_t) + sample->raw_size, WORD) - 1);
}

static void skip_branches(struct words *in, uint64_t branch_type)
{
	uint64_t count = take(in);

	take_if(in, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_many(in, MIN(count, UINT32_MAX) *
			      (BRANCH_WORDS + bits(branch_type & SAMPLE_BRANCH_COUNTERS)));
}

static void take_stack(struct words *in, struct perf_sample *sample)
{
	uint64_t room = take(in), used;

	if (!room)
		return;
	sample->stack = (const uint8_t *)take_many(in, room / WORD);
	used = take(in);
	sample->stack_size = MIN(used, room / WORD * WORD);
	sample->stack_full = used >= room;
}

static void take_user_state(struct words *in, const struct perf_event_attr *attr,
			    struct perf_sample *sample)
{
	sample->offsets.regs = in->at * WORD;
	sample->regs_abi = take_if(in, attr->sample_type & PERF_SAMPLE_REGS_USER);
	if (sample->regs_abi)
		sample->regs = take_many(in, bits(attr->sample_regs_user));
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		take_stack(in, sample);
	sample->offsets.stack_end = in->at * WORD;
}

static void take_fields(struct words *in, const struct perf_event_attr *attr,
			struct perf_sample *sample)
{
	uint64_t type = attr->sample_type;

	sample->id = take_if(in, type & PERF_SAMPLE_IDENTIFIER);
	sample->offsets.ip = in->at * WORD;
	sample->ip = take_if(in, type & PERF_SAMPLE_IP);
	take_thread(in, type, sample);
	sample->time = take_if(in, type & PERF_SAMPLE_TIME);
	sample->addr = take_if(in, type & PERF_SAMPLE_ADDR);
	take_source(in, type, sample);
	sample->period = type & PERF_SAMPLE_PERIOD ? take(in) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		skip_counts(in, attr->read_format);
	sample->offsets.chain = in->at * WORD;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->chain_length = take(in);
		sample->chain = take_many(in, sample->chain_length);
	}
	sample->offsets.chain_end = in->at * WORD;
	if (type & PERF_SAMPLE_RAW)
		take_raw(in, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(in, attr->branch_sample_type);
	take_user_state(in, attr, sample);
}

bool perf_sample_parse(const struct perf_meta *meta, const struct perf_record *record,
		       struct perf_sample *sample)
{
	struct words in = words_of(record);

	*sample = (struct perf_sample){ .event = event_of(meta, record), .misc = record->misc };
	if (!sample->event || record->size % WORD)
		return false;
	take_fields(&in, &sample->event->attr, sample);
	return !in.overrun;
}

bool perf_sample_parse_trailer(const struct perf_meta *meta, const struct perf_record *record,
			       struct perf_sample *sample)
{
	struct words in = words_of(record);
	uint64_t type;

	if (record->type >= PERF_TOOL_FIRST || !meta->events.items[0]->attr.sample_id_all)
		return false;
	*sample = (struct perf_sample){ .event = event_of(meta, record), .misc = record->misc };
	if (!sample->event)
		return false;
	type = sample->event->attr.sample_type;
	if (bits(type & IN_TRAILER) >= in.count)
		return false;
	in.at = in.count - bits(type & IN_TRAILER);
	take_thread(&in, type, sample);
	sample->time = take_if(&in, type & PERF_SAMPLE_TIME);
	take_source(&in, type, sample);
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = take(&in);
	return true;
}

uint64_t perf_record_time(const struct perf_meta *meta, const struct perf_record *record)
{
	struct words in = words_of(record);
	const struct perf_event *event;
	struct perf_sample trailer;

	if (record->type != PERF_RECORD_SAMPLE)
		return perf_sample_parse_trailer(meta, record, &trailer) ? trailer.time : 0;
	event = event_of(meta, record);
	if (!event)
		return 0;
	take_many(&in, bits(event->attr.sample_type & BEFORE_TIME));
	return take_if(&in, event->attr.sample_type & PERF_SAMPLE_TIME);
}

bool perf_sample_register(const struct perf_sample *sample, unsigned int reg, uint64_t *value)
{
	uint64_t sampled = sample->event->attr.sample_regs_user;

	if (!sample->regs || !(sampled >> reg & 1))
		return false;
	*value = sample->regs[bits(sampled & ((1ULL << reg) - 1))];
	return true;
}

size_t perf_sample_chain_room(const struct perf_record *record, const struct perf_sample *sample,
			      bool drop_dump)
{
	size_t others = record->size - (sample->offsets.chain_end - sample->offsets.chain);

	if (!(sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return 0;
	if (drop_dump)
		others -= sample->offsets.stack_end - sample->offsets.regs;
	return (PERF_RECORD_SIZE_MAX - others) / WORD - 1;
}

size_t perf_sample_rewrite(const struct perf_record *record, const struct perf_sample *sample,
			   bool drop_dump, uint8_t *out)
{
	uint64_t type = sample->event->attr.sample_type, length = sample->chain_length;
	size_t from = sample->offsets.chain_end;
	uint8_t *at = mempcpy(out, record->data, sample->offsets.chain);
	uint16_t size;

	if (type & PERF_SAMPLE_IP)
		memcpy(out + sample->offsets.ip, &sample->ip, WORD);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		at = mempcpy(at, &length, WORD);
		at = mempcpy(at, sample->chain, length * WORD);
	}
	if (drop_dump) {
		at = mempcpy(at, record->data + from, sample->offsets.regs - from);
		from = sample->offsets.stack_end;
	}
	at = mempcpy(at, record->data + from, record->size - from);
	size = (uint16_t)(at - out);
	memcpy(out + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return size;
}
