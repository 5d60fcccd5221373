#include "perf-scripts/resolve/source.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "perf-scripts/resolve/lua.h"
#include "perf-scripts/resolve/resolver.h"

#include <fcntl.h>

struct known_function {
	struct function function;
	bool is_set;
};

struct reading {
	struct resolver *resolver;
	struct source *source;
	struct input *in;
	struct line_tally tally;
};

void source_free(struct source *source)
{
	if (!source)
		return;
	timeline_free(source->timeline);
	jitdump_close(&source->dump);
	free(source->known);
	free(source->name);
	free(source);
}

static bool visit_record(void *context, const struct journal_record *record, struct error *err)
{
	const struct reading *reading = context;
	const struct resolver *resolver = reading->resolver;
	struct source *source = reading->source;
	struct span fields = record->fields;

	if (span_is(record->kind, "start")) {
		source->last_start = MAX(source->last_start, record->time);
	} else if (span_is(record->kind, "stop") && record->time >= source->last_stop) {
		struct span reason = span_cut(&fields, '\t');

		source->last_stop = record->time;
		snprintf(source->stop_reason, sizeof(source->stop_reason), "%.*s",
			 SPAN_ARGS(reason));
	} else if (span_is(record->kind, "deopt") && !source->timeless && !source->deoptimised &&
		   record->time >= resolver->first_sample_time &&
		   record->time <= resolver->last_time) {
		source->deoptimised = record->time;
	}
	return lua_take_record(resolver->lua, source, record, err);
}

static bool read_journal(struct reading *reading, struct error *err)
{
	const struct resolver *resolver = reading->resolver;
	struct source *source = reading->source;
	struct journal_owner *owner = &source->owner;

	source->kind = SOURCE_JOURNAL;
	source->size = reading->in->size;
	if (!journal_read_header(reading->in, owner, err))
		return false;
	source->timeless = resolver->clock.fit == CLOCK_FIT_UNKNOWN ||
			   (resolver->clock.fit == CLOCK_FIT_MEASURED &&
			    strcmp(owner->boot_id, resolver->boot_id) != 0);
	owner->clock_offset = (int64_t)((uint64_t)owner->clock_offset + resolver->clock.ahead);
	owner->created += (uint64_t)resolver->clock.ahead;
	source->process_start =
		owner->start_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) +
		(uint64_t)resolver->clock.ahead;
	return journal_read(reading->in, owner, source->timeline,
			    (struct journal_visitor){ visit_record, reading }, &reading->tally,
			    err);
}

static bool read_jitdump(struct reading *reading, int64_t process_ahead, bool *damaged,
			 struct error *err)
{
	const struct recording_clock *clock = &reading->resolver->clock;
	struct source *source = reading->source;
	int fd;

	source->kind = SOURCE_JITDUMP;
	if (!reading->in->size || lseek(reading->in->fd, 0, SEEK_SET) != 0)
		return error_set(err, "%s: a jitdump cannot be read from a pipe", source->name);
	fd = fcntl(reading->in->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return error_errno(err, "%s", source->name);
	if (!jitdump_open(&source->dump, fd, source->name, err))
		return false;
	source->timeless = clock->fit == CLOCK_FIT_UNKNOWN || source->dump.counts_cycles;
	/* A writer that still runs has its last record in a buffer. */
	if (jitdump_read(&source->dump, clock->ahead - process_ahead, source->timeline, err) ||
	    err->code == ENODATA)
		return true;
	if (err->code == ENOMEM)
		return false;
	cli_report_warning(err);
	*damaged = true;
	return true;
}

static bool read_any(struct reading *reading, int64_t process_ahead, bool *damaged,
		     struct error *err)
{
	struct input *in = reading->in;
	struct span start;

	if (!input_fill(in, 32, err))
		return false;
	start = (struct span){ (const char *)in->window.at, cursor_left(&in->window) };
	if (jitdump_has_magic(start))
		return read_jitdump(reading, process_ahead, damaged, err);
	span_skip(&start, "\xef\xbb\xbf");
	if (span_starts(start, JOURNAL_MAGIC))
		return read_journal(reading, err);
	reading->source->kind = SOURCE_MAP;
	reading->source->timeless = true;
	return map_read(in, reading->source->timeline, &reading->tally, err);
}

static bool names_lua(const struct timeline *timeline)
{
	for (uint32_t id = 0; id < timeline_count(timeline); id++)
		if (span_starts(timeline_code(timeline, id)->name, "Lua:"))
			return true;
	return false;
}

struct source *source_read(struct resolver *resolver, struct input *in, int64_t process_ahead,
			   bool *damaged, struct error *err)
{
	struct source *source = calloc(1, sizeof(*source));
	struct reading reading = { resolver, source, in, { 0 } };

	if (!source || !(source->name = strdup(in->name)) || !(source->timeline = timeline_new()) ||
	    !vec_reserve(&resolver->sources, resolver->sources.count + 1)) {
		source_free(source);
		error_nomem(err);
		return NULL;
	}
	resolver->sources.items[resolver->sources.count++] = source;
	if (!read_any(&reading, process_ahead, damaged, err) ||
	    !timeline_seal(source->timeline, err))
		return NULL;
	source->has_lua = names_lua(source->timeline);
	if (!line_tally_is_clean(&reading.tally, source->name, err)) {
		cli_report_warning(err);
		*damaged = true;
	}
	return source;
}

/* Without a common clock, the best guess is what was there when logging ended. */
uint64_t source_time(const struct source *source, uint64_t time)
{
	if (!source->timeless)
		return time;
	return source->last_stop > source->last_start ? source->last_stop - 1 : TIME_NEVER - 1;
}

bool source_name(struct source *source, struct catalog *catalog, struct source_home home,
		 const struct residence *place, uint64_t address, uint64_t *named,
		 struct error *err)
{
	struct known_function *known;
	struct jitdump_line at;

	if (!source->known)
		source->known = calloc(timeline_count(source->timeline), sizeof(*source->known));
	if (!source->known)
		return error_nomem(err);
	known = &source->known[place->id];
	if (!known->is_set && !catalog_add(catalog, place->code, home, &known->function, err))
		return false;
	known->is_set = true;
	if (source->kind == SOURCE_JITDUMP &&
	    jitdump_find_line(&source->dump, place->code, name_js_script(place->code->name),
			      address - place->start, &at))
		*named = catalog_script_address(catalog, known->function, place->code, home,
						at.file, at.line, at.column);
	else
		*named = catalog_address(catalog, known->function, NULL, 0);
	return true;
}
