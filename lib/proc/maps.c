#include "lib/proc/maps.h"

#include "lib/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

#define DELETED " (deleted)"

static bool parse_pair(struct span word, char separator, uint64_t *first, uint64_t *second)
{
	return span_to_hex(span_cut(&word, separator), first) && span_to_hex(word, second);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". Leaves the path in `*line`. */
static bool parse_mapping(struct span *line, struct mapping *out)
{
	struct span range = span_word(line), rights = span_word(line);
	uint64_t device_major, device_minor;

	if (!parse_pair(range, '-', &out->start, &out->end) || out->start >= out->end ||
	    rights.size != 4 || !span_to_hex(span_word(line), &out->offset) ||
	    !parse_pair(span_word(line), ':', &device_major, &device_minor) ||
	    !span_to_u64(span_word(line), &out->inode))
		return false;
	out->device = makedev((unsigned int)device_major, (unsigned int)device_minor);
	out->readable = rights.data[0] == 'r';
	out->writable = rights.data[1] == 'w';
	out->executable = rights.data[2] == 'x';
	out->shared = rights.data[3] == 's';
	*line = span_trim(*line);
	out->deleted = span_ends(*line, DELETED);
	if (out->deleted)
		line->size -= strlen(DELETED);
	return true;
}

bool mappings_parse(struct mappings *mappings, const char *name, struct error *err)
{
	struct span rest = text_span(&mappings->source);

	mappings->count = 0;
	span_skip(&rest, "\xef\xbb\xbf");
	for (size_t number = 1; rest.size; number++) {
		struct span line = span_cut(&rest, '\n');
		struct mapping mapping;

		line.size -= span_ends(line, "\r");
		if (!span_trim(line).size)
			continue;
		if (!parse_mapping(&line, &mapping))
			return error_set(err, "%s:%zu: not a line of /proc/PID/maps", name, number);
		mappings->source.data[line.data + line.size - mappings->source.data] = '\0';
		mapping.path = line.data;
		if (!vec_push(mappings, mapping))
			return error_nomem(err);
	}
	return true;
}

bool mappings_read(struct mappings *mappings, const struct process *process, struct error *err)
{
	mappings->count = 0;
	return process_read_shared(process, "maps", &mappings->source, err) &&
	       mappings_parse(mappings, "maps", err);
}

void mappings_deinit(struct mappings *mappings)
{
	vec_deinit(mappings);
	text_deinit(&mappings->source);
}

static int compare_address(const void *key, const void *item)
{
	const struct mapping *mapping = item;
	uint64_t address = *(const uint64_t *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	if (!mappings->count)
		return NULL;
	return bsearch(&address, mappings->items, mappings->count, sizeof(*mappings->items),
		       compare_address);
}

/* Takes `found` over. Only inodes are compared: overlayfs and btrfs give stat() another device. */
static int reopen_if_mapped(int found, const struct mapping *mapping)
{
	AUTO_CLOSE int held = found;
	struct stat file;

	if (held < 0 || fstat(held, &file) != 0)
		return -1;
	errno = ESTALE;
	if (!S_ISREG(file.st_mode) || (mapping && file.st_ino != mapping->inode))
		return -1;
	return file_reopen(held, O_RDONLY);
}

int mapping_open(const struct process *process, const struct mapping *mapping, struct error *err)
{
	char link[64];
	int fd;

	/* The first way needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. */
	snprintf(link, sizeof(link), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	fd = reopen_if_mapped(process_open_shared(process, link, O_PATH), NULL);
	if (fd < 0)
		fd = reopen_if_mapped(process_open_shared(process, "exe", O_PATH), mapping);
	if (fd < 0)
		fd = reopen_if_mapped(process_open_path(process, mapping->path, O_PATH), mapping);
	if (fd >= 0)
		return fd;
	if (mapping->deleted || errno == ESTALE) {
		error_code(err, ESTALE, "%d: %s is no longer the file that it maps", process->pid,
			   mapping->path);
		error_hint(err, "run as root, who can still open the old one");
	} else {
		error_errno(err, "%d: %s", process->pid, mapping->path);
	}
	return -1;
}
