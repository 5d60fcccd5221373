#include "lib/symbolize/rewriting.h"

#include "lib/symbolize/symbolizer.h"

/*
 * perf names what is left in anonymous memory from /tmp/perf-PID.map, which has no time, and so
 * would guess where we refused to. Under any other name it leaves that memory alone.
 */
#define JIT_MEMORY "[jit]"

const struct survey *symbolizer_survey(const struct symbolizer *self)
{
	return &self->survey;
}

struct stack_origin symbolizer_origin(const struct symbolizer *self)
{
	const struct chain_parts *parts = &self->parts;

	return (struct stack_origin){
		.kernel_end = parts->kernel_end,
		.user_start = parts->user_start,
		.user_end = parts->user_end,
		.first_entry = self->user_start,
		.entry_count = self->user_end - self->user_start,
		.has_user_frames = parts->has_user_frames,
		.ip = { parts->ip.frame, self->walk.sample->ip },
		.period = self->walk.period,
		.process = self->walk.target->process,
		.root = target_root(&self->survey, self->walk.target),
	};
}

const char *symbolizer_event_name(const struct symbolizer *self, const struct perf_event *event)
{
	const char *name = NULL;

	vec_for_each(each, &self->runtimes)
		if (!name && each->runtime->event_name)
			name = each->runtime->event_name(each->state, event);
	return name;
}

/* A file in the recording's folder, from an earlier run. */
static enum remapping remap_earlier(struct symbolizer *self, struct target *target,
				    struct perf_mapping *mapping, struct perf_mmap *mmap,
				    char **owned)
{
	const struct binary *binary =
		binary_of(&self->binaries, target->process, &target->live, mapping);

	if (!binary || !binary->found)
		return REMAP_KEEP;
	if (binary->is_symbol_file)
		return REMAP_EARLIER;
	if (asprintf(owned, "%s%s", self->survey.bundle.path,
		     strstr(mapping->path, BUNDLE_SUFFIX "/") + strlen(BUNDLE_SUFFIX)) < 0) {
		*owned = NULL;
		return REMAP_KEEP;
	}
	if (strcmp(*owned, mapping->path) == 0 || access(*owned, R_OK) != 0)
		return REMAP_KEEP;
	self->binaries.has_moved = true;
	mmap->path = *owned;
	return REMAP_SAVED;
}

enum remapping symbolizer_remap(struct symbolizer *self, uint64_t time, struct perf_mmap *mmap,
				char **owned)
{
	struct perf_process *process = perf_processes_at(&self->survey.processes, mmap->pid, time);
	struct perf_period unused = { 0, TIME_NEVER };
	const char *recorded = mmap->path;
	struct perf_mapping *known;
	AUTO_CLOSE int saved = -1;
	struct target *target;

	if (!process)
		return REMAP_KEEP;
	known = perf_process_mapping(process, mmap->start, time, &unused);
	if (known && strstr(known->path, BUNDLE_SUFFIX "/") && self->survey.bundle.path &&
	    (target = target_of(&self->sources, process)))
		return remap_earlier(self, target, known, mmap, owned);
	/* What is recorded as anonymous memory may be known to hold a file's code. */
	if (known && !known->anonymous && perf_path_is_anonymous(mmap->path)) {
		mmap->path = known->path;
		mmap->file_offset = known->file_offset + (mmap->start - known->start);
	}
	if (perf_path_is_anonymous(mmap->path) &&
	    target_outgrew_map(&self->sources, target_of(&self->sources, process))) {
		mmap->path = JIT_MEMORY;
		mmap->file_offset = mmap->start;
	}
	saved = binary_open_saved(&self->survey, process, mmap->path, owned);
	if (saved < 0)
		return mmap->path == recorded ? REMAP_KEEP : REMAP_CHANGE;
	self->binaries.has_moved |= self->survey.was_resolved;
	mmap->path = *owned;
	return REMAP_SAVED;
}

bool symbolizer_next_binary(const struct symbolizer *self, size_t *at, struct used_binary *out)
{
	while (*at < self->binaries.all.count) {
		const struct binary *binary = self->binaries.all.items[(*at)++];
		const char *path = binary->recorded->path;

		if (binary->found && !binary->is_saved && binary->build_id.size && *path == '/' &&
		    !strstr(path, BUNDLE_SUFFIX "/")) {
			*out = (struct used_binary){ path, binary->build_id,
						     binary->symbols.file.fd };
			return true;
		}
	}
	return false;
}

bool symbolizer_adds_names(const struct symbolizer *self)
{
	return self->walk.totals.newly_named;
}

bool symbolizer_has_moved(const struct symbolizer *self)
{
	return self->binaries.has_moved;
}
