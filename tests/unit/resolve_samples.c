/*
 * Resolves random recordings, and holds each sample against a naive model: it is still there, in
 * its place, with nothing changed but its frames, and those have the names that they had then.
 */
#include "lib/base/file.h"
#include "lib/elf/symbols.h"
#include "lib/elf/symfile.h"
#include "lib/perfdata/synth.h"
#include "perf-scripts/resolve/rewrite/rewrite.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <time.h>

#define RECORDINGS 20
#define SAMPLES 600
#define PROCESSES 3
#define SYMBOL_FILES 4
#define SLOTS 8
#define ERAS 10
#define ERA_LENGTH 1000
#define DEPTH_MAX 12
#define FIRST_PID 5000000 /* above any real one, so that nothing in /tmp is theirs */
#define CODE_START 0x70000000
#define SLOT_SIZE 0x100
#define KERNEL_IP 0xffffffff81000000
#define UNKNOWN_RECORD 200
#define UNKNOWN_FEATURE 77

struct model {
	uint64_t seed;
	char folder[32];
	enum perf_form form;
	/* Which function is in each slot in each era; 0 for none. */
	unsigned int owner[PROCESSES][ERAS][SLOTS];
	struct perf_sample samples[SAMPLES];
	uint64_t chains[SAMPLES][DEPTH_MAX + 3];
};

static struct error err;

static uint64_t pick(struct model *model, uint64_t bound)
{
	return unit_random(&model->seed, bound);
}

static void add_name(struct text *out, unsigned int function, const char *tier)
{
	if (function % 3 == 2)
		text_printf(out, "other_%u", function);
	else
		text_printf(out, "%s:%sf%u /srv/app:%u", function % 3 ? "JS" : "Lua", tier,
			    function, function);
}

static void write_journal(struct model *model, unsigned int process)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	CLEANUP(text_deinit) struct text path = { 0 };
	AUTO_CLOSE int fd = -1;

	text_printf(&text, "perfmap-journal 1\n1\tprocess\t%u\t1\tboot\t0\tnode\n1\tstart\n",
		    FIRST_PID + process);
	for (unsigned int i = 0; i < ERAS * SLOTS; i++) {
		unsigned int function = (unsigned int)pick(model, 40), era = i / SLOTS;

		model->owner[process][era][i % SLOTS] = function;
		text_printf(&text, "%u\t%s\t%x\t%x\tm\t", (era + 1) * ERA_LENGTH,
			    function ? "code" : "gone", CODE_START + i % SLOTS * SLOT_SIZE,
			    SLOT_SIZE);
		add_name(&text, function, i % 2 ? "*" : "~");
		text_printf(&text, "\n");
	}
	text_printf(&path, "%s/perf.data.perfmap/journals", model->folder);
	file_make_folders(path.data, 0700);
	text_printf(&path, "/%u.journal", process);
	fd = open(path.data, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	CHECK(file_write_all(fd, text.data, text.size));
}

static uint64_t pick_address(struct model *model)
{
	return CODE_START + pick(model, SLOTS + 1) * SLOT_SIZE + 1 + pick(model, SLOT_SIZE - 1);
}

static void invent_sample(struct model *model, const struct perf_meta *meta, size_t number)
{
	struct perf_sample *sample = &model->samples[number];
	uint64_t *chain = model->chains[number];
	bool in_kernel = pick(model, 4) == 0;

	*sample = (struct perf_sample){
		.event = meta->events.items[pick(model, meta->events.count)],
		.misc = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.pid = (uint32_t)(FIRST_PID + pick(model, PROCESSES)),
		.tid = (uint32_t)pick(model, 100),
		.ip = in_kernel ? KERNEL_IP : pick_address(model),
		.time = ERA_LENGTH + pick(model, ERAS * ERA_LENGTH),
		.addr = pick(model, UINT32_MAX),
		.cpu = (uint32_t)pick(model, 64),
		.period = pick(model, UINT32_MAX),
		.chain = chain,
	};
	if (in_kernel) {
		chain[sample->chain_length++] = PERF_CONTEXT_KERNEL;
		chain[sample->chain_length++] = KERNEL_IP;
	}
	chain[sample->chain_length++] = PERF_CONTEXT_USER;
	for (uint64_t i = 0, depth = pick(model, DEPTH_MAX); i < depth; i++)
		chain[sample->chain_length++] = i || in_kernel ? pick_address(model) : sample->ip;
}

static void invent_events(struct model *model, struct perf_meta *meta)
{
	static const uint64_t optional[] = { PERF_SAMPLE_ADDR, PERF_SAMPLE_CPU, PERF_SAMPLE_PERIOD,
					     PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_ID };

	for (uint64_t count = 1 + pick(model, 3); count; count--) {
		struct perf_event *event = perf_synth_event(meta, "event", &err);

		event->attr.use_clockid = 1;
		event->attr.clockid = CLOCK_MONOTONIC;
		for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
			event->attr.sample_type ^= pick(model, 3) ? 0 : optional[i];
	}
}

static void write_recording(struct model *model, struct perf_meta *meta, int fd)
{
	const struct perf_event_header unknown = { UNKNOWN_RECORD, 0, sizeof(unknown) };
	struct perf_writer *writer;

	invent_events(model, meta);
	perf_meta_set_feature(meta, UNKNOWN_FEATURE, span_of("surprise"), &err);
	model->form = pick(model, 2) ? PERF_FORM_FILE : PERF_FORM_PIPE;
	writer = perf_writer_new(fd, "input", model->form, meta, &err);
	REQUIRE(writer);
	for (size_t i = 0; i < SAMPLES; i++) {
		invent_sample(model, meta, i);
		CHECK(perf_synth_sample(writer, &model->samples[i], &err) &&
		      perf_writer_put(writer, &unknown, sizeof(unknown), &err));
	}
	CHECK(perf_writer_finish(writer, &err));
	perf_writer_free(writer);
}

static bool resolve(const struct model *model, int input, int output)
{
	CLEANUP(resolve_input_close) struct resolve_input resolved = { 0 };
	char path[32], recording[64];
	const struct options options = { path, .no_source_maps = true };
	const struct rewrite_to to = { output, "output", recording, -1 };
	struct rewrite_totals totals;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", input);
	snprintf(recording, sizeof(recording), "%s/perf.data", model->folder);
	setenv("HOME", model->folder, 1);
	return resolve_input_open(&resolved, &options, recording, false, &err) &&
	       resolve_input_survey(&resolved, &err) &&
	       rewrite_recording(&resolved, &to, &totals, &err);
}

static size_t file_at(uint64_t address)
{
	return address / SYMFILE_SPAN % SYMBOL_FILES;
}

/* The result as perf sees it: a symbol file counts from the earliest time mapped so far. */
struct seen {
	struct elf_symbols files[SYMBOL_FILES];
	uint64_t mapped_from[PROCESSES][SYMBOL_FILES];
};

static void view_deinit(struct seen *view)
{
	for (size_t i = 0; i < SYMBOL_FILES; i++)
		elf_symbols_close(&view->files[i]);
}

static void view_mmap(struct seen *view, const struct perf_record *record, uint64_t time)
{
	struct perf_mmap mmap;
	size_t file;

	REQUIRE(perf_mmap_parse(record, &mmap) && time);
	file = file_at(mmap.start);
	view->mapped_from[mmap.pid - FIRST_PID][file] = time;
	if (!view->files[file].count)
		CHECK(elf_symbols_open_from(&view->files[file], open(mmap.path, O_RDONLY), NULL,
					    NULL, &err));
}

static void check_frame(const struct model *model, const struct seen *view,
			const struct perf_sample *sample, uint64_t before, uint64_t after)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	uint64_t slot = (before - CODE_START) / SLOT_SIZE, process = sample->pid - FIRST_PID;
	unsigned int function =
		slot < SLOTS ? model->owner[process][sample->time / ERA_LENGTH - 1][slot] : 0;
	size_t file = file_at(after);
	uint64_t mapped_from = view->mapped_from[process][file];
	const struct elf_symbol *symbol;

	if (!function) {
		CHECK_EQUAL(after, before);
		return;
	}
	symbol = elf_symbols_find(&view->files[file], after % SYMFILE_SPAN);
	REQUIRE(symbol && mapped_from && mapped_from <= sample->time);
	add_name(&name, function, "");
	CHECK_TEXT(span_of(symbol->name), name.data);
}

static void check_sample(const struct model *model, const struct seen *view,
			 const struct perf_sample *before, const struct perf_sample *after)
{
	uint64_t type = before->event->attr.sample_type;

	CHECK(after->event->index == before->event->index && after->misc == before->misc &&
	      after->pid == before->pid && after->tid == before->tid &&
	      after->time == before->time);
	CHECK(!(type & PERF_SAMPLE_ADDR) || after->addr == before->addr);
	CHECK(!(type & PERF_SAMPLE_CPU) || after->cpu == before->cpu);
	CHECK(!(type & PERF_SAMPLE_PERIOD) || after->period == before->period);
	check_frame(model, view, before, before->ip, after->ip);
	REQUIRE(after->chain_length == (type & PERF_SAMPLE_CALLCHAIN ? before->chain_length : 0));
	for (size_t i = 0; i < after->chain_length; i++)
		check_frame(model, view, before, before->chain[i], after->chain[i]);
}

static void check_result(const struct model *model, struct perf_reader *reader)
{
	const struct perf_meta *meta = perf_reader_meta(reader);
	CLEANUP(view_deinit) struct seen view = { 0 };
	size_t samples = 0, unknown = 0;
	struct perf_record record;
	struct perf_sample sample;

	while (perf_reader_next(reader, &record, &err) == PERF_READ_RECORD) {
		unknown += record.type == UNKNOWN_RECORD;
		if (record.type == PERF_RECORD_MMAP2)
			view_mmap(&view, &record, perf_record_time(meta, &record));
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		REQUIRE(samples < SAMPLES && perf_sample_parse(meta, &record, &sample));
		check_sample(model, &view, &model->samples[samples++], &sample);
	}
	CHECK_EQUAL(samples, SAMPLES);
	CHECK_EQUAL(unknown, SAMPLES);
	/* Older perfs refuse such a feature in a pipe, so the writer leaves it out of one. */
	if (model->form == PERF_FORM_FILE)
		CHECK_TEXT(text_span(&meta->features[UNKNOWN_FEATURE]), "surprise");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	(void)status, (void)kind, (void)where;
	return remove(path);
}

static void try_seed(struct model *model)
{
	CLEANUP(perf_meta_deinit) struct perf_meta meta = { 0 };
	AUTO_CLOSE int input = memfd_create("input", 0);
	AUTO_CLOSE int output = memfd_create("output", 0);
	struct perf_reader *reader;

	for (unsigned int process = 0; process < PROCESSES; process++)
		write_journal(model, process);
	write_recording(model, &meta, input);
	REQUIRE(resolve(model, input, output));
	reader = perf_reader_open_fd(output, "output", &err);
	REQUIRE(reader);
	check_result(model, reader);
	perf_reader_close(reader);
}

static void every_sample_and_unknown_record_is_kept_and_rightly_named(void)
{
	static struct model model = { .folder = "/tmp/perfmap-unit.XXXXXX" };

	REQUIRE(mkdtemp(model.folder));
	for (uint64_t seed = 1; seed <= RECORDINGS; seed++) {
		model.seed = seed * 0x9e3779b97f4a7c15;
		try_seed(&model);
	}
	nftw(model.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
	RUN(every_sample_and_unknown_record_is_kept_and_rightly_named);
	return unit_finish();
}
