#include "lib/symbolize/symbolize.h"

#include "lib/perfdata/records.h"
#include "lib/symbolize/native/symbol_names.h"
#include "lib/symbolize/stamp.h"
#include "lib/symbolize/symbolizer.h"
#include "lib/symbolize/unwind/turn.h"

struct symbolizer *symbolizer_new(const struct perf_reader *reader,
				  const struct symbolizer_options *options, struct error *err)
{
	struct symbolizer *self = calloc(1, sizeof(*self));

	if (!self) {
		error_nomem(err);
		return NULL;
	}
	self->binaries.survey = self->sources.survey = &self->survey;
	self->sources.runtimes = &self->runtimes;
	self->walk = (struct walk){ &self->survey,	    &self->table,    &self->binaries,
				    &self->sources,	    &self->runtimes, &self->sites,
				    .frames = &self->frames };
	if (survey_init(&self->survey, reader, options, err) && frame_table_init(&self->table, err))
		return self;
	symbolizer_free(self);
	return NULL;
}

void symbolizer_free(struct symbolizer *self)
{
	if (!self)
		return;
	runtimes_close(&self->runtimes);
	vec_for_each(process, &self->survey.processes.all)
		target_free((*process)->user);
	sources_deinit(&self->sources);
	binaries_deinit(&self->binaries);
	kallsyms_deinit(&self->kallsyms);
	frame_table_deinit(&self->table);
	survey_deinit(&self->survey);
	vec_deinit(&self->entries);
	free(self);
}

/* What was cached of the process was found without this mapping. */
static void forget_layout(struct symbolizer *self, uint32_t pid)
{
	const struct perf_processes *processes = &self->survey.processes;
	const uint64_t *latest = u64map_find(&processes->latest, pid);
	struct target *target = latest ? processes->all.items[*latest]->user : NULL;

	if (target)
		target->layout = ++self->sources.last_layout;
}

bool symbolizer_take(struct symbolizer *self, const struct perf_record *record, struct error *err)
{
	struct perf_mmap mmap;

	if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	    perf_mmap_parse(record, &mmap)) {
		if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
			kallsyms_note_mapping(&self->kallsyms,
					      perf_reader_meta(self->survey.reader), &mmap);
		forget_layout(self, mmap.pid);
	}
	return survey_take(&self->survey, record, err);
}

bool symbolizer_prepare(struct symbolizer *self, struct error *err)
{
	if (!survey_finish(&self->survey, err))
		return false;
	binaries_open_earlier(&self->binaries);
	return runtimes_open(&self->runtimes, &self->survey, err) &&
	       search_prepare(&self->sources, err);
}

static struct stack_entry kernel_entry(struct symbolizer *self, uint64_t address)
{
	struct stack_entry *entry = &self->kernel_cache[hash_u64(address) % KERNEL_CACHE_SIZE];

	if (unlikely(entry->address != address || !entry->frame)) {
		struct span name = span_of("");

		if (!self->survey.options->skip_kernel)
			name = kallsyms_name(&self->kallsyms, self->survey.cache, address);
		*entry = (struct stack_entry){ frame_of_kernel(&self->table, name), address };
	}
	return *entry;
}

/* Adds an entry for each address. There must be room. */
static void add_recorded(struct symbolizer *self, const uint64_t *chain, size_t count,
			 bool in_kernel)
{
	struct stack_entry *out = self->entries.items + self->entries.count;

	for (size_t i = 0; i < count; i++) {
		const uint64_t address = chain[i];

		if (perf_is_context(address))
			in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
		else if (in_kernel)
			*out++ = kernel_entry(self, address);
		else
			*out++ = (struct stack_entry){ site_at(&self->walk, address)->frame,
						       address };
	}
	self->entries.count = (size_t)(out - self->entries.items);
}

/* Leaves as much room as there was. */
static bool add_user_frames(struct symbolizer *self)
{
	const size_t spare = self->walk.sample->chain_length + 1;

	if (!vec_reserve(&self->entries, self->entries.count + self->frames.count + spare))
		return false;
	for (size_t i = 0; i < self->frames.count; i++) {
		const struct raw_frame *raw = &self->frames.items[i];

		self->entries.items[self->entries.count++] =
			(struct stack_entry){ raw->frame, raw->ip };
		for (const struct frame *const *caller = raw->callers; caller && *caller; caller++)
			if (!vec_reserve(&self->entries,
					 self->entries.count + self->frames.count - i + spare) ||
			    !vec_push(&self->entries, (struct stack_entry){ *caller, raw->ip }))
				return false;
	}
	return true;
}

static bool add_resolved(struct symbolizer *self, bool in_kernel)
{
	const struct perf_sample *sample = self->walk.sample;
	const struct chain_parts *parts = &self->parts;

	/* Unwinding waits for one word after another, and the last stack tells how many there may
	 * be. */
	for (size_t at = 0; at < MIN(sample->stack_size, self->stack_used); at += CACHE_LINE)
		__builtin_prefetch(sample->stack + at);
	self->parts = chain_resolve(&self->walk);
	if (self->frames.end == STACK_WHOLE && self->frames.count)
		self->stack_used =
			self->frames.items[self->frames.count - 1].sp - self->walk.stack.start;
	add_recorded(self, sample->chain, parts->kernel_end, in_kernel);
	if (in_kernel && !self->entries.count && !parts->has_user_frames)
		add_recorded(self, &sample->ip, 1, true);
	self->user_start = self->entries.count;
	if (!add_user_frames(self))
		return false;
	self->user_end = self->entries.count;
	if (parts->user_end < sample->chain_length)
		add_recorded(self, sample->chain + parts->user_end,
			     sample->chain_length - parts->user_end, false);
	return true;
}

bool symbolize(struct symbolizer *self, const struct perf_sample *sample, struct stack *out,
	       struct error *err)
{
	const bool in_kernel =
		(sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	struct survey *survey = &self->survey;
	struct walk *walk = &self->walk;

	walk->sample = sample;
	walk->target = target_of(&self->sources,
				 perf_processes_at(&survey->processes, sample->pid, sample->time));
	self->entries.count = 0;
	out->turn = stamp_turn_of(sample->misc);
	if (!walk->target || !vec_reserve(&self->entries, sample->chain_length + 1))
		return error_nomem(err);
	if (!survey->options->resolving)
		add_recorded(self, sample->chain, sample->chain_length, in_kernel);
	else if (!add_resolved(self, in_kernel))
		return error_nomem(err);
	else if (!survey->was_resolved)
		out->turn = turn_of_walk(walk);
	if (!self->entries.count && in_kernel)
		self->entries.items[self->entries.count++] = kernel_entry(self, sample->ip);
	else if (!self->entries.count)
		self->entries.items[self->entries.count++] =
			(struct stack_entry){ site_at(walk, sample->ip)->frame, sample->ip };
	out->entries = self->entries.items;
	out->count = self->entries.count;
	if (unlikely(self->table.failed))
		survey_fail(survey, NULL);
	if (unlikely(survey->failed))
		*err = survey->failure;
	return !survey->failed;
}

const struct frame *const *symbolizer_marks(const struct symbolizer *self)
{
	return self->table.marks;
}

bool symbolizer_next_note(struct symbolizer *self, size_t *at, struct note *out)
{
	/* The notes of an earlier run were made with all the frames, and these would not be. */
	if (!self->has_notes && !self->survey.was_resolved)
		vec_for_each(each, &self->runtimes)
			if (each->runtime->add_notes)
				each->runtime->add_notes(each->state, &self->binaries.notes);
	self->has_notes = true;
	return notes_get(&self->binaries.notes, (*at)++, out);
}

static bool was_on_disk(const char *path)
{
	return *path == '/' && !span_starts(span_of(path), "/memfd:");
}

static void warn_of_missing_files(const struct symbolizer *self)
{
	const struct binary *first = NULL;
	struct error problem;
	size_t count = 0;

	vec_for_each(binary, &self->binaries.all)
		if (!(*binary)->found && was_on_disk((*binary)->recorded->path) &&
		    (!count++ || (*binary)->is_symbol_file))
			first = *binary;
	if (!first)
		return;
	error_set(&problem,
		  "frames in %s%s have no names: the recorded file is gone or has changed",
		  first->recorded->path, count > 1 ? " and other files" : "");
	if (first->is_symbol_file)
		error_hint(&problem, "keep a recording's " BUNDLE_SUFFIX " folder beside it");
	else
		error_hint(&problem, "bring it from the machine that recorded with: perf archive");
	survey_warn(&self->survey, &problem);
}

void symbolizer_warn(const struct symbolizer *self)
{
	struct error problem;

	warn_of_missing_files(self);
	if (!self->sources.lacks_perf_map)
		return;
	error_set(&problem, "some frames of JIT code have no names");
	error_hint(&problem,
		   "record with perfmap-record; perfmap-resolve tells what else is missing");
	survey_warn(&self->survey, &problem);
}

void frame_add_name_with_line(struct text *out, const struct frame *frame)
{
	const struct function *function = frame->function;
	const struct name_parts parts = {
		.language = function->language,
		.function = function->bare,
		.file = frame->file.data == function->file.data ? function->script : frame->file,
		.line = frame->line,
	};

	if (function->language && frame->line)
		name_format(out, &parts);
	else
		text_add(out, function->name);
}
