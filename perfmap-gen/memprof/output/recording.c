#include "perfmap-gen/memprof/output/recording.h"

#include "lib/base/file.h"
#include "lib/bundle/bundle.h"
#include "lib/cli/message.h"
#include "lib/elf/symfile.h"
#include "lib/luastack/names.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/synth.h"

/* A stream names no process. No live one has this id, so perf will not look into a stranger. */
#define STAND_IN_PID 4194304
#define STAND_IN_NAME "luajit"

/* What fits into one record. */
#define DEPTH_LIMIT 8000

#define SAMPLES_PER_ROUND 4096

enum {
	FILE_LUA,
	FILE_OTHER,
	FILE_COUNT,
};

static const char *const file_names[FILE_COUNT] = { "lua.so", "other.so" };

struct symbol_file {
	struct symfile *symbols;
	char *path;
};

struct recording {
	const struct profile *profile;
	struct symbol_file files[FILE_COUNT];
	VEC(uint64_t) addresses; /* by site */
	struct perf_meta meta;
	struct perf_writer *writer;
	uint64_t time; /* a stream has none: samples are a nanosecond apart */
	VEC(uint64_t) chain;
};

static void recording_deinit(struct recording *recording)
{
	for (size_t i = 0; i < FILE_COUNT; i++) {
		symfile_free(recording->files[i].symbols);
		free(recording->files[i].path);
	}
	vec_deinit(&recording->addresses);
	perf_writer_free(recording->writer);
	perf_meta_deinit(&recording->meta);
	vec_deinit(&recording->chain);
}

static uint64_t base_of(size_t file)
{
	return (file + 1) * SYMFILE_SPAN;
}

static bool place_site(struct recording *recording, const struct site *site, struct span label,
		       struct error *err)
{
	const struct symtab *symtab = &recording->profile->symtab;
	const struct proto *proto = site->kind != SITE_C && site->proto != NO_PROTO
					    ? &symtab->protos.items[site->proto]
					    : NULL;
	bool has_source = proto && proto->first_line != BUILTIN_LINE;
	size_t file = span_starts(label, "Lua:") ? FILE_LUA : FILE_OTHER;
	struct symfile *symbols = recording->files[file].symbols;
	CLEANUP(text_deinit) struct text source = { 0 };
	uint32_t function;
	uint64_t offset;

	if (has_source)
		lua_add_file(&source, symtab_chunk_of(symtab, site->proto));
	if (!symfile_add(symbols, label.data, source.data,
			 has_source ? (uint32_t)proto->first_line : 0, &function, err))
		return false;
	offset = symfile_offset(symbols, function, NULL, has_source ? (uint32_t)site->line : 0);
	return (!source.failed && vec_push(&recording->addresses, base_of(file) + offset)) ||
	       error_nomem(err);
}

static bool place_sites(struct recording *recording, const struct labels *labels, struct error *err)
{
	const struct sites *sites = &recording->profile->sites;

	for (size_t i = 0; i < FILE_COUNT; i++)
		if (!(recording->files[i].symbols = symfile_new()))
			return error_nomem(err);
	for (uint32_t id = 0; id < sites_count(sites); id++)
		if (!place_site(recording, sites_get(sites, id), labels_of_site(labels, id), err))
			return false;
	return true;
}

static bool save_file(struct recording *recording, size_t index, const struct bundle *bundle,
		      const char *cache, struct error *err)
{
	CLEANUP(bundle_file_deinit) struct bundle_file out = { 0 };
	struct symbol_file *file = &recording->files[index];
	char hex[BUILD_ID_HEX_SIZE];
	struct build_id id;

	if (!symfile_count(file->symbols))
		return true;
	symfile_build_id(file->symbols, &id);
	build_id_hex(&id, hex);
	file->path = bundle_path(bundle, bundle_symbols(hex, file_names[index]));
	if (!file->path)
		return error_nomem(err);
	if (!bundle_file_open(&out, bundle, bundle_symbols(hex, file_names[index]), err) ||
	    !symfile_write_to(file->symbols, out.fd, file->path, err) ||
	    !bundle_file_commit(&out, err))
		return false;
	if (cache && !buildid_cache_add(cache, &id, file->path, file->path, err))
		cli_warn("%s; the recording needs %s where it is", err->text, bundle->path);
	return perf_feature_add_build_id(&recording->meta, file->path, &id, err);
}

/* A recording that goes to a pipe has no folder of its own, and borrows one in perf's cache. */
static bool save_files(struct recording *recording, const struct output *out, struct error *err)
{
	AUTO_FREE char *cache = buildid_cache_folder();
	CLEANUP(bundle_close) struct bundle bundle = { 0 };
	CLEANUP(text_deinit) struct text name = { 0 };

	if (!out->path && !cache)
		return error_set(err,
				 "perf's build-id cache is off, so the symbol files have no "
				 "place: name the recording with -o");
	if (!out->path && !file_make_folders(cache, 0755))
		return error_errno(err, "%s", cache);
	text_printf(&name, "%s%s", out->path ? out->path : cache, out->path ? "" : "/piped");
	if (name.failed)
		return error_nomem(err);
	if (!bundle_create(&bundle, name.data, out->path ? fileno(out->file) : -1, err))
		return false;
	for (size_t i = 0; i < FILE_COUNT; i++)
		if (!save_file(recording, i, &bundle, cache, err))
			return false;
	return true;
}

/* `perf diff` pairs events by their type and config, not by their names. */
static bool add_bytes_event(struct recording *recording, const char *name, uint64_t config,
			    struct error *err)
{
	struct perf_event *event = perf_synth_event(&recording->meta, name, err);

	if (!event)
		return false;
	event->attr.type = PERF_TYPE_RAW;
	event->attr.config = config;
	event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
	return true;
}

static bool add_events(struct recording *recording, bool live_only, struct error *err)
{
	if (recording->profile->body != BODY_MEMPROF)
		return perf_synth_event(&recording->meta, "sysprof", err);
	return (live_only || add_bytes_event(recording, "allocated", 1, err)) &&
	       add_bytes_event(recording, "live", 2, err);
}

static bool put_process(struct recording *recording, struct error *err)
{
	const struct perf_comm comm = { STAND_IN_PID, STAND_IN_PID, true, STAND_IN_NAME };

	if (!perf_synth_comm(recording->writer, &comm, ++recording->time, err))
		return false;
	for (size_t i = 0; i < FILE_COUNT; i++) {
		const struct perf_mmap mmap = { STAND_IN_PID, STAND_IN_PID, base_of(i),
						SYMFILE_SPAN, .path = recording->files[i].path };

		if (mmap.path && !perf_synth_mmap(recording->writer, &mmap, ++recording->time, err))
			return false;
	}
	return true;
}

static bool put_sample(struct recording *recording, size_t event, uint64_t ip, uint64_t period,
		       struct error *err)
{
	const struct perf_sample sample = {
		.event = recording->meta.events.items[event],
		.pid = STAND_IN_PID,
		.tid = STAND_IN_PID,
		.ip = ip,
		.time = ++recording->time,
		.period = period,
		.chain = recording->chain.items,
		.chain_length = recording->chain.count,
	};

	return perf_synth_sample(recording->writer, &sample, err) &&
	       (recording->time % SAMPLES_PER_ROUND || perf_synth_round(recording->writer, err));
}

static bool put_accounts(struct recording *recording, bool live_only, struct error *err)
{
	const struct heap *heap = &recording->profile->heap;

	for (size_t site = 0; site < heap->accounts.count; site++) {
		const struct account *account = &heap->accounts.items[site];
		uint64_t ip = recording->addresses.items[site];

		if (!live_only && account->bytes &&
		    !put_sample(recording, 0, ip, account->bytes, err))
			return false;
		if (account->live_bytes &&
		    !put_sample(recording, live_only ? 0 : 1, ip, account->live_bytes, err))
			return false;
	}
	return true;
}

static bool put_stack(struct recording *recording, struct stack stack, uint64_t count,
		      struct error *err)
{
	size_t depth = MIN(stack.depth, DEPTH_LIMIT);
	uint64_t *chain;

	if (!vec_reserve(&recording->chain, depth + 1))
		return error_nomem(err);
	chain = recording->chain.items;
	chain[0] = PERF_CONTEXT_USER;
	for (size_t i = 1; i <= depth; i++)
		chain[i] = recording->addresses.items[stack.frames[stack.depth - i]];
	recording->chain.count = depth + 1;
	while (count--)
		if (!put_sample(recording, 0, chain[1], 1, err))
			return false;
	return true;
}

static bool put_stacks(struct recording *recording, struct error *err)
{
	const struct stacks *stacks = &recording->profile->stacks;
	uint64_t cut = 0;

	for (uint32_t id = 0; id < stacks_count(stacks); id++) {
		struct stack stack = stacks_get(stacks, id);

		if (stack.depth > DEPTH_LIMIT)
			cut += stacks->weights.items[id];
		if (!put_stack(recording, stack, stacks->weights.items[id], err))
			return false;
	}
	if (cut)
		cli_warn("%" PRIu64
			 " samples keep only their innermost %d frames, which is all that "
			 "perf's records hold; --format folded has the rest",
			 cut, DEPTH_LIMIT);
	return true;
}

bool recording_write(const struct profile *profile, const struct labels *labels, bool live_only,
		     const struct output *out, struct error *err)
{
	CLEANUP(recording_deinit) struct recording recording = { .profile = profile };

	if (!add_events(&recording, live_only, err) || !place_sites(&recording, labels, err) ||
	    !save_files(&recording, out, err))
		return false;
	recording.writer =
		perf_writer_new(fileno(out->file), out->name,
				out->path ? PERF_FORM_FILE : PERF_FORM_PIPE, &recording.meta, err);
	return recording.writer && put_process(&recording, err) &&
	       put_accounts(&recording, live_only, err) && put_stacks(&recording, err) &&
	       perf_writer_finish(recording.writer, err);
}
