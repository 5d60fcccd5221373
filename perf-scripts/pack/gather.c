#include "perf-scripts/pack/gather.h"

#include "lib/base/file.h"
#include "lib/bundle/bundle.h"
#include "lib/cli/message.h"
#include "lib/perfdata/binary.h"
#include "lib/perfdata/processes.h"
#include "lib/proc/process.h"
#include "perf-scripts/pack/symbols_only.h"

#include <fcntl.h>

struct gatherer {
	struct perf_reader *reader;
	struct perf_processes processes;
	struct bundle from, to;
	char *cache;
	struct u64map first_user; /* by a binary's identity, the mapping that it was copied for */
	bool partial;
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	perf_reader_close(gatherer->reader);
	perf_processes_deinit(&gatherer->processes);
	bundle_close(&gatherer->from);
	bundle_close(&gatherer->to);
	free(gatherer->cache);
	u64map_deinit(&gatherer->first_user);
}

static bool refuse_stack_dumps(const struct perf_reader *reader, struct error *err)
{
	const char *name = perf_reader_name(reader);

	vec_for_each(event, &perf_reader_meta(reader)->events) {
		if (!((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER))
			continue;
		error_set(err, "%s: it holds copies of the targets' stacks, and so perhaps secrets",
			  name);
		if (span_ends(span_of(name), BUNDLE_RAW_SUFFIX))
			return error_hint(
				err, "pack the resolved recording, without " BUNDLE_RAW_SUFFIX);
		return error_hint(err, "turn them into call chains first, with perfmap-resolve");
	}
	return true;
}

static bool read_mappings(struct gatherer *gatherer, struct error *err)
{
	const struct perf_meta *meta = perf_reader_meta(gatherer->reader);
	struct perf_record record;
	enum perf_read result;

	while ((result = perf_reader_next(gatherer->reader, &record, err)) == PERF_READ_RECORD)
		if (!perf_processes_take(&gatherer->processes, meta, &record, err))
			return false;
	if (result == PERF_READ_CUT) {
		cli_report_warning(err);
		gatherer->partial = true;
	}
	return result != PERF_READ_FAILED && perf_processes_settle(&gatherer->processes, meta, err);
}

static int find_file(const struct gatherer *gatherer, struct bundle_part part,
		     const struct perf_mapping *mapping)
{
	const struct process none = { 0 };
	struct error ignored;
	int fd = bundle_read(&gatherer->from, part, &ignored);

	return fd >= 0 ? fd
		       : perf_binary_find(gatherer->reader, mapping, &none, gatherer->cache).fd;
}

static struct bundle_part part_of_binary(const struct perf_mapping *mapping)
{
	struct bundle_part part;

	return bundle_binary_of_path(mapping->path, &part)
		       ? part
		       : bundle_binary((pid_t)mapping->pid, mapping->path);
}

static bool has_build_id(int fd, const char *path)
{
	char hex[BUILD_ID_HEX_SIZE];
	struct build_id id;

	if (!build_id_read(fd, &id) || id.size != BUILD_ID_SIZE)
		return false;
	build_id_hex(&id, hex);
	return span_starts(span_of(path), hex);
}

static bool add_symbol_file(struct gatherer *gatherer, struct bundle_part part,
			    const struct perf_mapping *mapping, struct error *err)
{
	CLEANUP(bundle_file_deinit) struct bundle_file copy = { 0 };
	AUTO_CLOSE int fd = find_file(gatherer, part, mapping);

	/* It is copied whole, so a link in the folder must not pass another file off as it. */
	if (fd < 0 || !has_build_id(fd, part.path)) {
		if (!gatherer->partial)
			cli_warn(
				"%s/%s is missing, so its frames will have no names\n"
				"  keep a recording and its folder side by side, under one name",
				gatherer->from.path, part.path);
		gatherer->partial = true;
		return true;
	}
	return bundle_file_open(&copy, &gatherer->to, part, err) &&
	       ((lseek(fd, 0, SEEK_SET) == 0 && file_copy(fd, copy.fd)) ||
		error_errno(err, "cannot copy %s", mapping->path)) &&
	       bundle_file_commit(&copy, err);
}

/* A binary that cannot be found has no names here either. */
static bool add_binary(struct gatherer *gatherer, struct bundle_part part,
		       const struct perf_mapping *mapping, struct error *err)
{
	CLEANUP(bundle_file_deinit) struct bundle_file copy = { 0 };
	AUTO_CLOSE int fd = find_file(gatherer, part, mapping);
	const struct perf_mapping *first;
	const uint64_t *known;
	struct stat file;
	uint64_t identity;

	if (fd < 0 || fstat(fd, &file) != 0)
		return true;
	identity = hash_u64(hash_u64(file.st_dev) ^ file.st_ino);
	known = u64map_find(&gatherer->first_user, identity);
	first = known ? (const void *)(uintptr_t)*known : NULL;
	if (first && bundle_link(&gatherer->to, part_of_binary(first), part))
		return true;
	if (!bundle_file_open(&copy, &gatherer->to, part, err))
		return false;
	if (!copy_symbols_only(fd, copy.fd, err))
		return err->code == ENOEXEC || error_prefix(err, "%s", mapping->path);
	return bundle_file_commit(&copy, err) &&
	       (u64map_set(&gatherer->first_user, identity, (uintptr_t)mapping) ||
		error_nomem(err));
}

static bool add_mapping(struct gatherer *gatherer, const struct perf_mapping *mapping,
			struct error *err)
{
	struct bundle_part part;

	if (bundle_symbols_of_path(mapping->path, &part))
		return bundle_has(&gatherer->to, part) ||
		       add_symbol_file(gatherer, part, mapping, err);
	part = part_of_binary(mapping);
	if (mapping->path[0] != '/' || mapping->anonymous || strstr(mapping->path, "/../") ||
	    bundle_has(&gatherer->to, part))
		return true;
	return add_binary(gatherer, part, mapping, err);
}

bool gather(const char *input, const char *copy, bool *partial, struct error *err)
{
	CLEANUP(gatherer_deinit) struct gatherer gatherer = { .cache = buildid_cache_folder() };
	AUTO_CLOSE int from = open(input, O_RDONLY | O_NONBLOCK | O_CLOEXEC), to = -1;
	struct stat file;

	if (from < 0 || fstat(from, &file) != 0)
		return error_errno(err, "%s", input);
	if (!S_ISREG(file.st_mode))
		return error_set(err, "%s: not a file, as a resolved recording is", input);
	gatherer.reader = perf_reader_open_fd(from, input, err);
	if (!gatherer.reader || !refuse_stack_dumps(gatherer.reader, err) ||
	    !read_mappings(&gatherer, err) || !bundle_open(&gatherer.from, input, err))
		return false;
	/* Whoever gets the archive may read all of it. */
	to = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (to < 0 || fchmod(to, 0644) != 0 || lseek(from, 0, SEEK_SET) != 0 ||
	    !file_copy(from, to))
		return error_errno(err, "cannot copy %s to %s", input, copy);
	if (!bundle_create(&gatherer.to, copy, to, err))
		return false;
	vec_for_each(mapping, &gatherer.processes.mappings)
		if (!add_mapping(&gatherer, *mapping, err))
			return false;
	*partial = gatherer.partial;
	return true;
}
