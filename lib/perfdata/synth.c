#include "lib/perfdata/synth.h"

#include <sys/mman.h>

/* A record being built in the writer's buffer. What does not fit is noticed at the end. */
struct draft {
	struct perf_writer *writer;
	uint8_t *data;
	size_t size;
};

static bool begin(struct draft *draft, struct perf_writer *writer, struct error *err)
{
	*draft = (struct draft){ writer, perf_writer_reserve(writer, err),
				 sizeof(struct perf_event_header) };
	return draft->data;
}

/* Pads with zeroes to `room` bytes. */
static void add_padded(struct draft *draft, const void *data, size_t size, size_t room)
{
	if (draft->size + room <= PERF_RECORD_SIZE_MAX) {
		memset(draft->data + draft->size + size, 0, room - size);
		if (size)
			memcpy(draft->data + draft->size, data, size);
	}
	draft->size += room;
}

static void add_words(struct draft *draft, const void *words, size_t count)
{
	add_padded(draft, words, count * sizeof(uint64_t), count * sizeof(uint64_t));
}

static void add(struct draft *draft, uint64_t word)
{
	add_words(draft, &word, 1);
}

static void add_if(struct draft *draft, uint64_t present, uint64_t word)
{
	if (present)
		add(draft, word);
}

static uint64_t pair(uint32_t first, uint32_t second)
{
	return first | (uint64_t)second << 32;
}

static void add_string(struct draft *draft, const char *string)
{
	add_padded(draft, string, strlen(string), roundup(strlen(string) + 1, sizeof(uint64_t)));
}

static bool finish(struct draft *draft, uint32_t type, uint16_t misc, struct error *err)
{
	struct perf_event_header header = { type, misc, (uint16_t)draft->size };

	if (draft->size > PERF_RECORD_SIZE_MAX)
		return error_set(err, "a record of %zu bytes is too long for perf", draft->size);
	memcpy(draft->data, &header, sizeof(header));
	perf_writer_commit(draft->writer, draft->size);
	return true;
}

/* perf reads a record with id 0 by the first event's layout. Any id that it does not know is fatal.
 */
static void add_trailer(struct draft *draft, uint32_t pid, uint32_t tid, uint64_t time)
{
	const struct perf_event_attr *attr =
		&perf_writer_meta(draft->writer)->events.items[0]->attr;
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;

	add_if(draft, type & PERF_SAMPLE_TID, pair(pid, tid));
	add_if(draft, type & PERF_SAMPLE_TIME, time);
	add_if(draft, type & PERF_SAMPLE_ID, 0);
	add_if(draft, type & PERF_SAMPLE_STREAM_ID, 0);
	add_if(draft, type & PERF_SAMPLE_CPU, 0);
	add_if(draft, type & PERF_SAMPLE_IDENTIFIER, 0);
}

struct perf_event *perf_synth_event(struct perf_meta *meta, const char *name, struct error *err)
{
	const uint64_t id = meta->events.count + 1;
	const uint32_t cpus[] = { 1, 1 };
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};
	struct perf_event *event =
		perf_meta_add_event(meta, (struct span){ (const char *)&attr, PERF_ATTR_SIZE_VER7 },
				    (struct span){ (const char *)&id, sizeof(id) }, err);

	/* perf 7 warns of a recording that does not count its CPUs: those present and online. */
	if (!meta->features[PERF_FEATURE_NRCPUS].data &&
	    !perf_meta_set_feature(meta, PERF_FEATURE_NRCPUS,
				   (struct span){ (const char *)cpus, sizeof(cpus) }, err))
		return NULL;
	return event && perf_event_set_name(event, span_of(name), err) ? event : NULL;
}

static void add_user_state(struct draft *draft, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	size_t size = MIN(sample->stack_size, attr->sample_stack_user);

	if (attr->sample_type & PERF_SAMPLE_REGS_USER) {
		add(draft, sample->regs ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
		if (sample->regs)
			add_words(draft, sample->regs,
				  (size_t)__builtin_popcountll(attr->sample_regs_user));
	}
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		add(draft, size ? attr->sample_stack_user : 0);
		if (size) {
			add_padded(draft, sample->stack, size, attr->sample_stack_user);
			add(draft, size);
		}
	}
}

bool perf_synth_sample(struct perf_writer *writer, const struct perf_sample *sample,
		       struct error *err)
{
	uint64_t type = sample->event->attr.sample_type;
	uint64_t id = sample->event->id_count ? sample->event->ids[0] : 0;
	struct draft draft;

	if (!begin(&draft, writer, err))
		return false;
	add_if(&draft, type & PERF_SAMPLE_IDENTIFIER, id);
	add_if(&draft, type & PERF_SAMPLE_IP, sample->ip);
	add_if(&draft, type & PERF_SAMPLE_TID, pair(sample->pid, sample->tid));
	add_if(&draft, type & PERF_SAMPLE_TIME, sample->time);
	add_if(&draft, type & PERF_SAMPLE_ADDR, sample->addr);
	add_if(&draft, type & PERF_SAMPLE_ID, id);
	add_if(&draft, type & PERF_SAMPLE_CPU, sample->cpu);
	add_if(&draft, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		add(&draft, sample->chain_length);
		add_words(&draft, sample->chain, sample->chain_length);
	}
	add_user_state(&draft, sample);
	return finish(&draft, PERF_RECORD_SAMPLE,
		      sample->misc ? sample->misc : PERF_RECORD_MISC_USER, err);
}

bool perf_synth_mmap(struct perf_writer *writer, const struct perf_mmap *mmap, uint64_t time,
		     struct error *err)
{
	struct perf_mmap2_identity identity = { .inode = mmap->inode };
	uint16_t misc = PERF_RECORD_MISC_USER;
	struct draft draft;

	if (!begin(&draft, writer, err))
		return false;
	if (mmap->build_id.size) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		identity.build_id_size = mmap->build_id.size;
		memcpy(identity.build_id, mmap->build_id.bytes, sizeof(identity.build_id));
	}
	add(&draft, pair(mmap->pid, mmap->tid));
	add(&draft, mmap->start);
	add(&draft, mmap->size);
	add(&draft, mmap->file_offset);
	add_words(&draft, &identity, sizeof(identity) / sizeof(uint64_t));
	add(&draft, pair(PROT_READ | PROT_EXEC, MAP_PRIVATE));
	add_string(&draft, mmap->path);
	add_trailer(&draft, mmap->pid, mmap->tid, time);
	return finish(&draft, PERF_RECORD_MMAP2, misc, err);
}

bool perf_synth_comm(struct perf_writer *writer, const struct perf_comm *comm, uint64_t time,
		     struct error *err)
{
	struct draft draft;

	if (!begin(&draft, writer, err))
		return false;
	add(&draft, pair(comm->pid, comm->tid));
	add_string(&draft, comm->name);
	add_trailer(&draft, comm->pid, comm->tid, time);
	return finish(&draft, PERF_RECORD_COMM, comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0, err);
}

bool perf_synth_task(struct perf_writer *writer, uint32_t type, const struct perf_task *task,
		     struct error *err)
{
	struct draft draft;

	if (!begin(&draft, writer, err))
		return false;
	add(&draft, pair(task->pid, task->parent_pid));
	add(&draft, pair(task->tid, task->parent_tid));
	add(&draft, task->time);
	add_trailer(&draft, task->pid, task->tid, task->time);
	return finish(&draft, type, 0, err);
}

bool perf_synth_round(struct perf_writer *writer, struct error *err)
{
	struct draft draft;

	return begin(&draft, writer, err) && finish(&draft, PERF_TOOL_FINISHED_ROUND, 0, err);
}
