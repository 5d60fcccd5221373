#include "lib/map/journal.h"

#include <inttypes.h>
#include <limits.h>

bool journal_owner_init(struct journal_owner *owner, const struct process *target,
			const struct process *clock, const char *runtime, struct error *err)
{
	*owner = (struct journal_owner){
		.pid = target->pid,
		.start_ticks = target->start_ticks,
		.clock_offset = -process_clock_offset(clock),
	};
	snprintf(owner->runtime, sizeof(owner->runtime), "%s", runtime);
	return read_boot_id(owner->boot_id, err);
}

bool journal_same_owner(const struct journal_owner *a, const struct journal_owner *b)
{
	return a->pid == b->pid && a->start_ticks == b->start_ticks &&
	       strcmp(a->boot_id, b->boot_id) == 0;
}

void journal_add_header(struct text *out, uint64_t time, const struct journal_owner *owner)
{
	text_printf(out, JOURNAL_MAGIC "%d\n", JOURNAL_VERSION);
	text_printf(out, "%" PRIu64 "\tprocess\t%d\t%" PRIu64 "\t%s\t%" PRId64 "\t%s\n", time,
		    owner->pid, owner->start_ticks, owner->boot_id, owner->clock_offset,
		    owner->runtime);
}

void journal_add_field(struct text *out, struct span field)
{
	text_add(out, span_of("\t"));
	text_add_escaped(out, field, "\\");
}

void journal_add_code(struct text *out, uint64_t time, const struct code *code)
{
	text_printf(out, "%" PRIu64 "\tcode\t%" PRIx64 "\t%" PRIx64 "\t%c", time, code->start,
		    code->size, code->bytecode ? 'b' : 'm');
	journal_add_field(out, code->name);
	if (code->file.data) {
		journal_add_field(out, code->function);
		journal_add_field(out, code->file);
		text_printf(out, "\t%" PRIu32 "\t%" PRIu32, code->line, code->column);
	}
	text_add(out, span_of("\n"));
}

static struct span next_field(struct span *fields)
{
	return span_cut(fields, '\t');
}

static bool take_hex(struct span *fields, uint64_t *out)
{
	return span_to_hex(next_field(fields), out);
}

static bool take_u32(struct span *fields, uint32_t *out)
{
	uint64_t value;

	if (!span_to_u64(next_field(fields), &value) || value > UINT32_MAX)
		return false;
	*out = (uint32_t)value;
	return true;
}

static bool take_word(struct span *fields, char *out, size_t capacity)
{
	struct span word = next_field(fields);

	return word.size && word.size < capacity &&
	       snprintf(out, capacity, "%.*s", SPAN_ARGS(word)) > 0;
}

static uint64_t on_perf_clock(uint64_t time, int64_t offset)
{
	uint64_t shifted;

	if (__builtin_add_overflow(time, offset, &shifted))
		return offset < 0 ? 0 : TIME_NEVER;
	return shifted;
}

static bool parse_record(struct span line, int64_t clock_offset, struct journal_record *out)
{
	if (!span_to_u64(next_field(&line), &out->time))
		return false;
	out->time = on_perf_clock(out->time, clock_offset);
	out->kind = next_field(&line);
	out->fields = line;
	return out->kind.size > 0;
}

static bool parse_owner(struct span line, struct journal_owner *owner)
{
	struct journal_record record;
	struct span *fields = &record.fields;
	uint32_t pid;

	if (!parse_record(line, 0, &record) || !span_is(record.kind, "process") ||
	    !take_u32(fields, &pid) || pid > INT_MAX ||
	    !span_to_u64(next_field(fields), &owner->start_ticks) ||
	    !take_word(fields, owner->boot_id, sizeof(owner->boot_id)) ||
	    !span_to_i64(next_field(fields), &owner->clock_offset) ||
	    !take_word(fields, owner->runtime, sizeof(owner->runtime)))
		return false;
	owner->pid = (pid_t)pid;
	owner->created = on_perf_clock(record.time, owner->clock_offset);
	return true;
}

static bool check_version(const struct input *in, struct span line, struct error *err)
{
	uint64_t version;

	if (!span_skip(&line, JOURNAL_MAGIC) || !span_to_u64(span_trim(line), &version))
		return error_set(err, "%s:1: not a perfmap journal", in->name);
	if (version == JOURNAL_VERSION)
		return true;
	error_set(err, "%s:1: a journal of version %" PRIu64 ", but this perfmap reads version %d",
		  in->name, version, JOURNAL_VERSION);
	return error_hint(err, "use the perfmap that wrote it, or a later one");
}

bool journal_read_header(struct input *in, struct journal_owner *owner, struct error *err)
{
	struct span line;

	*owner = (struct journal_owner){ 0 };
	if (!input_line(in, &line, err) || (line.data && !check_version(in, line, err)) ||
	    !input_line(in, &line, err))
		return false;
	if (!line.data || in->torn)
		return error_code(err, ENODATA, "%s: the journal ends inside its header", in->name);
	return parse_owner(line, owner) ||
	       error_set(err, "%s:2: the process record is damaged", in->name);
}

/* Most fields have no escape, and are used where they lie. */
static struct span take_text(struct span *fields, struct text *scratch)
{
	struct span field = next_field(fields);

	if (!memchr(field.data, '\\', field.size))
		return field;
	text_truncate(scratch, 0);
	text_add_unescaped(scratch, field);
	return text_span(scratch);
}

struct journal_reader {
	struct timeline *timeline;
	struct journal_visitor visitor;
	struct text name, function, file;
};

static bool parse_code(struct journal_reader *reader, struct span fields, struct code *out)
{
	*out = (struct code){ 0 };
	if (!take_hex(&fields, &out->start) || !take_hex(&fields, &out->size))
		return false;
	out->bytecode = span_is(next_field(&fields), "b");
	out->name = take_text(&fields, &reader->name);
	if (!fields.size)
		return out->name.size > 0;
	out->function = take_text(&fields, &reader->function);
	out->file = take_text(&fields, &reader->file);
	return take_u32(&fields, &out->line) && take_u32(&fields, &out->column);
}

/* Clears `*whole` if the record's fields are damaged. */
static bool apply(struct journal_reader *reader, const struct journal_record *record, bool *whole,
		  struct error *err)
{
	struct timeline *timeline = reader->timeline;
	struct span fields = record->fields;
	uint64_t from, to, size;
	struct code code;

	if (span_is(record->kind, "code")) {
		*whole = parse_code(reader, fields, &code);
		return !*whole || timeline_add(timeline, record->time, &code, err);
	}
	if (span_is(record->kind, "move")) {
		*whole = take_hex(&fields, &from) && take_hex(&fields, &to) &&
			 take_hex(&fields, &size);
		return !*whole || timeline_move(timeline, record->time, from, to, size, err);
	}
	if (span_is(record->kind, "gone")) {
		*whole = take_hex(&fields, &from) && take_hex(&fields, &size);
		return !*whole || timeline_remove(timeline, record->time, from, size, err);
	}
	if ((span_is(record->kind, "start") || span_is(record->kind, "stop")) &&
	    !timeline_set_logging(timeline, record->time, span_is(record->kind, "start"), err))
		return false;
	return !reader->visitor.visit ||
	       reader->visitor.visit(reader->visitor.context, record, err);
}

static void journal_reader_deinit(struct journal_reader *reader)
{
	text_deinit(&reader->name);
	text_deinit(&reader->function);
	text_deinit(&reader->file);
}

bool journal_read(struct input *in, const struct journal_owner *owner, struct timeline *timeline,
		  struct journal_visitor visitor, struct line_tally *tally, struct error *err)
{
	CLEANUP(journal_reader_deinit)
	struct journal_reader reader = { .timeline = timeline, .visitor = visitor };
	struct journal_record record;
	struct span line;

	*tally = (struct line_tally){ 0 };
	if (!timeline_set_logging(timeline, 0, false, err))
		return false;
	while (input_line(in, &line, err)) {
		bool whole;

		if (!line.data || in->torn)
			return !(reader.name.failed || reader.function.failed ||
				 reader.file.failed) ||
			       error_nomem(err);
		if (!line.size)
			continue;
		whole = parse_record(line, owner->clock_offset, &record);
		if (whole && !apply(&reader, &record, &whole, err))
			return error_prefix(err, "%s:%" PRIu64, in->name, in->line);
		if (whole)
			tally->good++;
		else
			line_tally_bad(tally, in, "a damaged record");
	}
	return false;
}
