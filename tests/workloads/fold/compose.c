/*
 * Writes to stdout, a file, the recording that stdin describes. Each line happens a nanosecond
 * after the one before. Events come first.
 *
 *	event NAME			sample EVENT PID TID PERIOD ADDRESS...	(leaf first)
 *	comm PID TID NAME		exec PID PID NAME
 *	thread PID TID PARENT-TID	exit PID TID
 *	out|preempt|in PID TID		at TIME
 *	wall SECONDS			the wall clock at time 0; it comes with the events
 *	turn MARK			the turn mark of the samples that follow
 *	file PID ADDRESS PATH		maps 1 MiB of it; //anon is anonymous memory
 *	library PID ADDRESS NAME|...	maps a file whose functions lie at ADDRESS, ADDRESS + 1...
 *	note KEY|TEXT|JSON		a runtime's note, which the libraries that follow carry
 */
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/input.h"
#include "lib/cli/message.h"
#include "lib/elf/symfile.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/synth.h"

#include <fcntl.h>

#include <sys/stat.h>

#define ROUND_SIZE 1000
#define TURN_SHIFT 3

static struct perf_meta meta;
static struct perf_writer *writer;
static struct error err;
static struct text notes;
static uint64_t now = 1, turn;

static uint64_t number(struct span *rest)
{
	struct span word = span_word(rest);
	uint64_t value;

	if (span_starts(word, "0x") ? !span_to_hex(word, &value) : !span_to_u64(word, &value))
		abort();
	return value;
}

static char *unescaped(struct span text)
{
	struct text out = { 0 };

	text_add_unescaped(&out, span_trim(text));
	return out.data;
}

static bool add_event(struct span rest)
{
	AUTO_FREE char *name = unescaped(rest);
	struct perf_event *event = perf_synth_event(&meta, name, &err);

	if (event && strcmp(name, "context-switches") == 0) {
		event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		event->attr.context_switch = 1;
	} else if (event && strcmp(name, "cpu-clock") != 0) {
		event->attr.type = PERF_TYPE_HARDWARE;
	} else if (event) {
		event->attr.sample_period = 10 * NS_PER_MS;
	}
	return event;
}

static bool add_wall_clock(struct span rest)
{
	const struct {
		uint32_t version, clock;
		uint64_t wall_ns, clock_ns;
	} data = { 1, CLOCK_MONOTONIC, number(&rest) * NS_PER_SECOND, 0 };

	return perf_meta_set_feature(&meta, PERF_FEATURE_CLOCK_DATA,
				     (struct span){ (const char *)&data, sizeof(data) }, &err);
}

static bool add_sample(struct span rest)
{
	uint64_t chain[8000] = { PERF_CONTEXT_USER };
	struct perf_sample sample = {
		.misc = PERF_RECORD_MISC_USER, .time = now, .chain = chain, .chain_length = 1
	};

	sample.misc |= (uint16_t)(turn << TURN_SHIFT);
	sample.event = meta.events.items[number(&rest)];
	sample.pid = (uint32_t)number(&rest);
	sample.tid = (uint32_t)number(&rest);
	sample.period = number(&rest);
	while (span_trim(rest).size && sample.chain_length < ARRAY_SIZE(chain))
		chain[sample.chain_length++] = number(&rest);
	sample.ip = chain[1];
	return perf_synth_sample(writer, &sample, &err);
}

static bool write_library(const struct symfile *symfile, struct build_id *id, char **path)
{
	char hex[BUILD_ID_HEX_SIZE], name[128];
	/* Notes are read only from what lies where resolve puts its symbol files. */
	const char *folder = notes.size ? "perf.data.perfmap" : "libraries";
	AUTO_CLOSE int fd = -1;

	symfile_build_id(symfile, id);
	build_id_hex(id, hex);
	snprintf(name, sizeof(name), "%s/%s", folder, hex);
	file_make_folders(name, 0755);
	snprintf(name, sizeof(name), "%s/%s/libshop.so", folder, hex);
	fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
	*path = realpath(name, NULL);
	return (*path || error_errno(&err, "%s", name)) &&
	       symfile_write_to(symfile, fd, name, &err);
}

static bool add_library(struct perf_mmap mmap, struct span names)
{
	struct symfile *symfile = symfile_new();
	AUTO_FREE char *path = NULL;
	uint32_t function;
	bool done = true;

	while (names.size && done) {
		AUTO_FREE char *name = unescaped(span_cut(&names, '|'));

		done = symfile_add(symfile, name, NULL, 0, &function, &err);
	}
	if (notes.size)
		text_add(symfile_notes(symfile), text_span(&notes));
	mmap.file_offset = symfile_offset(symfile, 0, NULL, 0);
	done = done && write_library(symfile, &mmap.build_id, &path) &&
	       perf_feature_add_build_id(&meta, path, &mmap.build_id, &err);
	mmap.path = path;
	symfile_free(symfile);
	return done && perf_synth_mmap(writer, &mmap, now, &err);
}

static bool add_mapping(struct span kind, uint32_t pid, struct span rest)
{
	struct perf_mmap mmap = { .pid = pid, .tid = pid, .start = number(&rest), .size = MIB };
	AUTO_FREE char *path = unescaped(rest);
	struct stat file;

	mmap.path = path;
	mmap.inode = stat(path, &file) == 0 ? file.st_ino : 0;
	return span_is(kind, "file") ? perf_synth_mmap(writer, &mmap, now, &err)
				     : add_library(mmap, rest);
}

static bool add_switch(struct span kind, uint32_t pid, uint32_t tid)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t time, id;
	} record = { { PERF_RECORD_SWITCH, 0, sizeof(record) }, pid, tid, now, 0 };

	if (!span_is(kind, "in"))
		record.header.misc |= PERF_RECORD_MISC_SWITCH_OUT;
	if (span_is(kind, "preempt"))
		record.header.misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	return perf_writer_put(writer, &record, sizeof(record), &err);
}

static bool add_for_thread(struct span kind, uint32_t pid, struct span rest)
{
	struct perf_task task = { pid, pid, (uint32_t)number(&rest), pid, now };
	AUTO_FREE char *name = unescaped(rest);
	struct perf_comm comm = { pid, task.tid, span_is(kind, "exec"), name };

	if (span_is(kind, "comm") || comm.exec)
		return perf_synth_comm(writer, &comm, now, &err);
	if (span_is(kind, "exit"))
		return perf_synth_task(writer, PERF_RECORD_EXIT, &task, &err);
	if (!span_is(kind, "thread"))
		return add_switch(kind, pid, task.tid);
	task.parent_tid = (uint32_t)number(&rest);
	return perf_synth_task(writer, PERF_RECORD_FORK, &task, &err);
}

static bool add_line(struct span rest)
{
	struct span kind = span_word(&rest);
	uint32_t pid;

	if (span_is(kind, "event"))
		return add_event(rest);
	if (span_is(kind, "wall"))
		return add_wall_clock(rest);
	if (!writer)
		writer = perf_writer_new(STDOUT_FILENO, "stdout", PERF_FORM_FILE, &meta, &err);
	if (!writer)
		return false;
	if (span_is(kind, "at")) {
		now = number(&rest) - 1;
		return true;
	}
	if (span_is(kind, "turn")) {
		turn = number(&rest);
		return true;
	}
	if (span_is(kind, "note")) {
		for (rest = span_trim(rest); rest.size;) {
			const struct span part = span_cut(&rest, '|');

			text_printf(&notes, "%.*s%c", SPAN_ARGS(part), '\0');
		}
		return true;
	}
	if (span_is(kind, "sample"))
		return add_sample(rest) && (now % ROUND_SIZE || perf_synth_round(writer, &err));
	pid = (uint32_t)number(&rest);
	if (span_is(kind, "file") || span_is(kind, "library"))
		return add_mapping(kind, pid, rest);
	return add_for_thread(kind, pid, rest);
}

int main(void)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct span line;
	bool done = input_open(&in, NULL, &err);

	for (; done && (done = input_line(&in, &line, &err)) && line.data; now++)
		done = add_line(line);
	return done && perf_writer_finish(writer, &err) ? STATUS_DONE : cli_fail(&err);
}
