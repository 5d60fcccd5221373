#include "lib/perfdata/binary.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/elf/file.h"
#include "lib/perfdata/features.h"
#include "lib/proc/maps.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#define VDSO "[vdso]"

bool perf_mapping_has_file(const struct perf_mapping *mapping)
{
	return strcmp(mapping->path, VDSO) == 0 || (*mapping->path == '/' && !mapping->anonymous);
}

/* A recording that lost its features is given the benefit of the doubt. */
static bool shares_with_us(const struct perf_reader *reader, unsigned int feature)
{
	const char *recorded = perf_feature_string(perf_reader_meta(reader), feature);
	struct utsname ours;

	return !recorded || (uname(&ours) == 0 && strcmp(recorded, feature == PERF_FEATURE_HOSTNAME
									   ? ours.nodename
									   : ours.release) == 0);
}

/* ld.so maps the whole of a library as its first segment, before it maps the others over that. */
static bool has_room_for(int fd, const struct perf_mapping *mapping)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	uint64_t size = mapping->end - mapping->start, page = (uint64_t)sysconf(_SC_PAGESIZE);
	struct error ignored;

	if (!elf_file_open(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0), &ignored))
		return false;
	vec_for_each(segment, &file.segments) {
		uint64_t first = segment->p_offset / page * page;
		uint64_t end = roundup(segment->p_offset + segment->p_memsz, page);

		if (segment->p_flags & PF_X && mapping->file_offset >= first &&
		    (mapping->file_offset + size <= end || segment == file.segments.items))
			return true;
	}
	return false;
}

/*
 * A wall-clock time by which the file had been mapped. Only `perf record -k` relates its clock to
 * that one; the second allows for a file server's clock. What perf found mapped has the time 0.
 */
static uint64_t mapped_by(const struct perf_reader *reader, const struct perf_mapping *mapping)
{
	uint64_t saved = perf_reader_saved_at(reader), wall, clock;

	if (!perf_feature_clock_pair(perf_reader_meta(reader), &wall, &clock))
		return saved;
	return MIN(saved, wall + (MAX(mapping->time, clock) - clock) + NS_PER_SECOND);
}

/* Either time alone misleads: the first can be set to anything, and a new link moves the second. */
static bool was_written_after(const struct stat *file, uint64_t time)
{
	return MIN(timespec_ns(file->st_mtim), timespec_ns(file->st_ctim)) > time;
}

static bool has_build_id(int fd, const struct build_id *wanted)
{
	struct build_id id;

	return build_id_read(fd, &id) && build_id_equal(&id, wanted);
}

/* perf saves build ids only for files that a sample's ip was in, and none with -z or in a pipe. */
static bool is_recorded_file(const struct perf_reader *reader, int fd,
			     const struct perf_mapping *mapping)
{
	struct stat file;
	bool same_inode;

	if (mapping->build_id.size)
		return has_build_id(fd, &mapping->build_id);
	if (fstat(fd, &file) != 0)
		return false;
	same_inode = file.st_ino == mapping->inode;
	/* On another machine, any copy of the file is younger than the recording. */
	if ((same_inode || shares_with_us(reader, PERF_FEATURE_HOSTNAME)) &&
	    was_written_after(&file, mapped_by(reader, mapping)))
		return false;
	return same_inode || has_room_for(fd, mapping);
}

/* Every 64-bit process under one kernel has the same vDSO. It ends with its section headers. */
static int open_our_vdso(const struct perf_reader *reader, const struct perf_mapping *mapping)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	AUTO_CLOSE int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 || !file_write_all(fd, image,
				      image->e_shoff + (size_t)image->e_shnum * image->e_shentsize))
		return -1;
	if (mapping->build_id.size ? has_build_id(fd, &mapping->build_id)
				   : mapping->start > UINT32_MAX &&
					     shares_with_us(reader, PERF_FEATURE_OS_RELEASE))
		return take_fd(&fd);
	return -1;
}

/* Only this reaches a file that was replaced or deleted, or that is in a container. */
static int open_through_process(const struct process *live, const struct perf_mapping *recorded)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	const struct mapping *mapping;
	AUTO_CLOSE int fd = -1;
	struct error ignored;

	if (!live->pid || !mappings_read(&mappings, live, &ignored))
		return -1;
	mapping = mappings_find(&mappings, recorded->start);
	if (!mapping || !mapping->inode || !span_starts(span_of(recorded->path), mapping->path))
		return -1;
	fd = mapping_open(live, mapping, &ignored);
	/* The PID may be a later process's. An id that perf noted by path may be another file's. */
	if (fd < 0 || mapping->inode == recorded->inode || !recorded->build_id.size ||
	    has_build_id(fd, &recorded->build_id))
		return take_fd(&fd);
	return -1;
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && file_is_same(&first, &second);
}

static struct perf_binary find_on_disk(const struct perf_reader *reader,
				       const struct perf_mapping *mapping,
				       const struct process *live)
{
	AUTO_CLOSE int ours = file_open_regular(mapping->path), mapped = -1;
	bool fits = ours >= 0 && is_recorded_file(reader, ours, mapping);

	if (!fits || (live->pid && !process_shares_namespace(live, "mnt")))
		mapped = open_through_process(live, mapping);
	if (mapped >= 0 && !is_same_file(mapped, ours))
		return (struct perf_binary){ take_fd(&mapped), true };
	return (struct perf_binary){ fits ? take_fd(&ours) : -1, false };
}

struct perf_binary perf_binary_find(const struct perf_reader *reader,
				    const struct perf_mapping *mapping, const struct process *live,
				    const char *cache)
{
	struct perf_binary binary = { .fd = -1 };

	if (strcmp(mapping->path, VDSO) == 0)
		binary.fd = open_our_vdso(reader, mapping);
	else if (*mapping->path == '/')
		binary = find_on_disk(reader, mapping, live);
	if (binary.fd < 0)
		binary.fd = buildid_cache_open(cache, &mapping->build_id);
	return binary;
}
