#include "perf-scripts/fold/symbols.h"

#include "lib/cli/message.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbols.h"
#include "lib/map/map.h"
#include "lib/map/place.h"
#include "lib/perfdata/binary.h"
#include "perf-scripts/fold/kernel.h"
#include "perf-scripts/fold/plt_x86_64.h"

#include <fcntl.h>
#include <sys/stat.h>

#define CACHE_SIZE (1 << 16)

/* Files beyond this many take turns at being open: `perf inject --jit` makes one per function. */
#define OPEN_FILES_MAX 200

/* Where the names of one or more mappings come from. */
struct source {
	struct elf_symbols binary;
	struct timeline *map; /* for anonymous memory, if the process has one */
	bool missing;
	struct u64map frames; /* by offset in the file, or by address in the map */
};

struct cached_frame {
	uint64_t address;
	uint32_t layout; /* 0 in a free entry */
	uint32_t frame;
};

struct symbols {
	struct profile *profile;
	const struct perf_reader *reader;
	const struct perf_meta *meta;
	char *build_id_cache;
	struct perf_processes processes;
	struct kernel kernel;

	struct strset source_keys;
	VEC(struct source *) sources; /* numbered like their keys */
	size_t open_files;
	struct source *guest; /* the one whose turn it is */
	size_t missing_files;
	const char *first_missing;
	bool unnamed_jit;

	/* A process's layout gets a new number whenever it may have changed. */
	struct u64map layouts;
	uint32_t last_layout;
	struct cached_frame cache[CACHE_SIZE];

	const struct perf_process *process; /* these three are the current sample's */
	uint64_t time;
	uint32_t layout;
};

struct symbols *symbols_new(struct profile *profile, const struct perf_reader *reader)
{
	struct symbols *symbols = calloc(1, sizeof(*symbols));

	if (symbols) {
		symbols->profile = profile;
		symbols->reader = reader;
		symbols->meta = perf_reader_meta(reader);
		symbols->build_id_cache = buildid_cache_folder();
	}
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	vec_for_each(source, &symbols->sources) {
		elf_symbols_close(&(*source)->binary);
		timeline_free((*source)->map);
		u64map_deinit(&(*source)->frames);
		free(*source);
	}
	vec_deinit(&symbols->sources);
	strset_deinit(&symbols->source_keys);
	u64map_deinit(&symbols->layouts);
	kernel_deinit(&symbols->kernel);
	perf_processes_deinit(&symbols->processes);
	free(symbols->build_id_cache);
	free(symbols);
}

bool symbols_take(struct symbols *symbols, const struct perf_record *record, struct error *err)
{
	bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	struct cursor body = perf_record_body(record);
	struct perf_mmap mmap;
	uint32_t pid;

	if (!is_mmap && record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_FORK)
		return true;
	if (is_mmap && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
	    perf_mmap_parse(record, &mmap))
		kernel_note_mapping(&symbols->kernel, symbols->meta, &mmap);
	/* All four start with the PID. */
	if (cursor_u32(&body, &pid, err))
		u64map_remove(&symbols->layouts, pid);
	return perf_processes_take(&symbols->processes, symbols->meta, record, err) &&
	       perf_processes_settle(&symbols->processes, symbols->meta, err);
}

/* Like perf, it takes a map from whoever owns it: once a process is gone, its user is unknown. */
static int open_map(uint32_t pid)
{
	CLEANUP(process_close) struct process process = { 0 };
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	struct error ignored;
	struct stat info;

	if (process_open(&process, (pid_t)pid, &ignored)
		    ? !place_of_map(&place, &process, &ignored)
		    : !place_in_our_tmp(&place, (pid_t)pid, "map", &ignored))
		return -1;
	if (fstatat(place.folder, place.name, &info, AT_SYMLINK_NOFOLLOW) != 0)
		return -1;
	return place_open(&place, O_RDONLY, info.st_uid, &ignored);
}

/* A map gives what it holds, even if it is damaged. NULL if there is none. */
static struct timeline *read_map(uint32_t pid)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct line_tally tally = { 0 };
	struct timeline *map;
	struct error ignored;
	int fd = open_map(pid);

	if (fd < 0 || !input_adopt(&in, fd, "map", &ignored) || !(map = timeline_new()))
		return NULL;
	map_read(&in, map, &tally, &ignored);
	if (timeline_seal(map, &ignored))
		return map;
	timeline_free(map);
	return NULL;
}

static void add_source_key(struct text *key, const struct perf_mapping *mapping)
{
	char id[BUILD_ID_HEX_SIZE];

	build_id_hex(&mapping->build_id, id);
	if (mapping->anonymous)
		text_printf(key, "%u", mapping->pid);
	else
		text_printf(key, "%s %ju %s", id, (uintmax_t)(*id ? 0 : mapping->inode),
			    mapping->path);
}

static struct source *source_of(struct symbols *symbols, struct perf_mapping *mapping)
{
	CLEANUP(text_deinit) struct text key = { 0 };
	struct source *source;
	uint32_t id;

	if (mapping->user)
		return mapping->user;
	add_source_key(&key, mapping);
	if (key.failed || !strset_intern(&symbols->source_keys, text_span(&key), &id))
		return NULL;
	if (id == symbols->sources.count) {
		source = calloc(1, sizeof(*source));
		if (!source || !vec_push(&symbols->sources, source)) {
			free(source);
			return NULL;
		}
		source->map = mapping->anonymous ? read_map(mapping->pid) : NULL;
	}
	mapping->user = symbols->sources.items[id];
	return mapping->user;
}

static bool was_on_disk(const char *path)
{
	return *path == '/' && !span_starts(span_of(path), "/memfd:");
}

static void open_binary(struct symbols *symbols, struct source *source,
			const struct perf_mapping *mapping)
{
	CLEANUP(process_close) struct process live = { 0 };
	const char *cache = symbols->build_id_cache;
	struct error ignored;
	int fd;

	process_open(&live, (pid_t)mapping->pid, &ignored);
	fd = perf_binary_find(symbols->reader, mapping, &live, cache).fd;
	source->missing = fd < 0 || !elf_symbols_open_from(&source->binary, fd, mapping->path,
							   cache, &ignored);
	if (source->missing) {
		if (was_on_disk(mapping->path) && !symbols->missing_files++)
			symbols->first_missing = mapping->path;
	} else if (symbols->open_files < OPEN_FILES_MAX) {
		symbols->open_files++;
	} else {
		if (symbols->guest)
			elf_symbols_close(&symbols->guest->binary);
		symbols->guest = source;
	}
}

/* The function at an offset in the file, as perf shows it, if there is one. */
static void add_function(const struct elf_symbols *binary, uint64_t offset, struct text *out)
{
	const struct elf_symbol *symbol;
	const char *name;
	uint64_t address;

	if (!elf_file_address(&binary->file, offset, &address))
		return;
	symbol = elf_symbols_find(binary, address);
	name = symbol ? symbol->name : plt_target(&binary->file, address);
	if (!name)
		return;
	demangle(out, span_of(name), DEMANGLE_BRIEF);
	if (!symbol)
		text_add(out, span_of("@plt"));
}

static bool name_in_file(struct symbols *symbols, struct source *source,
			 const struct perf_mapping *mapping, uint64_t offset, uint32_t *frame)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	if (!source->missing && !source->binary.file.elf)
		open_binary(symbols, source, mapping);
	if (!source->missing)
		add_function(&source->binary, offset, &name);
	if (!name.size)
		return profile_name_file(symbols->profile, mapping->path, false, frame);
	return !name.failed && profile_name(symbols->profile, text_span(&name),
					    profile_kind_in_file(mapping->path), frame);
}

static bool name_in_map(struct symbols *symbols, const struct source *source, uint64_t address,
			uint32_t *frame)
{
	const struct code *code = source->map ? timeline_find(source->map, address, 0).code : NULL;

	symbols->unnamed_jit |= !source->map;
	return profile_name(symbols->profile, code ? code->name : span_of(""), NAME_USER, frame);
}

static bool name_user_address(struct symbols *symbols, uint64_t address, uint32_t *frame)
{
	struct perf_period period = { 0, UINT64_MAX };
	struct perf_mapping *mapping =
		perf_process_mapping(symbols->process, address, symbols->time, &period);
	struct source *source;
	const uint64_t *known;

	if (!mapping)
		return profile_name_file(symbols->profile, NULL, false, frame);
	source = source_of(symbols, mapping);
	if (!source)
		return false;
	if (!mapping->anonymous)
		address += mapping->file_offset - mapping->start;
	known = u64map_find(&source->frames, address);
	if (known) {
		*frame = (uint32_t)*known;
		return true;
	}
	return (mapping->anonymous ? name_in_map(symbols, source, address, frame)
				   : name_in_file(symbols, source, mapping, address, frame)) &&
	       u64map_set(&source->frames, address, *frame);
}

static bool name_address(void *context, uint64_t address, bool in_kernel, uint32_t *frame)
{
	struct symbols *symbols = context;
	uint32_t layout = in_kernel ? UINT32_MAX : symbols->layout;
	struct cached_frame *entry = &symbols->cache[hash_u64(address + layout) % CACHE_SIZE];

	if (likely(entry->address == address && entry->layout == layout)) {
		*frame = entry->frame;
		return true;
	}
	if (in_kernel
		    ? !profile_name(symbols->profile,
				    kernel_name(&symbols->kernel, symbols->build_id_cache, address),
				    NAME_KERNEL, frame)
		    : !name_user_address(symbols, address, frame))
		return false;
	*entry = (struct cached_frame){ address, layout, *frame };
	return true;
}

bool symbols_enter(struct symbols *symbols, uint32_t pid, uint64_t time, struct namer *namer)
{
	uint64_t *layout = u64map_entry(&symbols->layouts, pid);

	if (!layout)
		return false;
	if (!*layout)
		*layout = ++symbols->last_layout;
	symbols->layout = (uint32_t)*layout;
	symbols->time = time;
	symbols->process = perf_processes_at(&symbols->processes, pid, time);
	*namer = (struct namer){ name_address, symbols };
	return symbols->process;
}

void symbols_warn(const struct symbols *symbols)
{
	if (symbols->missing_files)
		cli_warn(
			"frames in %s%s have no names: the recorded file is gone or has changed\n"
			"  bring it from the machine that recorded with: perf archive",
			symbols->first_missing,
			symbols->missing_files > 1 ? " and other files" : "");
	if (symbols->unnamed_jit)
		cli_warn(
			"some frames of JIT code have no names\n"
			"  record with perfmap-record; perfmap-resolve tells what else is missing");
}
