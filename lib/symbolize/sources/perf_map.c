#include "lib/symbolize/sources/perf_map.h"

#include "lib/map/place.h"

#include <fcntl.h>
#include <sys/stat.h>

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

struct source *perf_map_of(struct sources *sources, uint32_t pid)
{
	const uint64_t *known = u64map_find(&sources->perf_maps, pid);
	CLEANUP(input_close) struct input in = { 0 };
	struct source *map = NULL;
	struct error ignored;
	int fd;

	if (known)
		return *known ? sources->all.items[*known - 1] : NULL;
	fd = open_map(pid);
	if (fd >= 0 && input_adopt(&in, fd, "map", &ignored))
		map = sources_read_leniently(sources, &in);
	if (!u64map_set(&sources->perf_maps, pid, map ? sources->all.count : 0))
		survey_fail(sources->survey, NULL);
	return map;
}
