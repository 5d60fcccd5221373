#include "lib/elf/debugfile.h"

#include "lib/base/file.h"
#include "lib/elf/buildid.h"

#include <elfutils/libdwelf.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* Of the CRC-32 in .gnu_debuglink, which is zlib's. */
#define CRC_POLYNOMIAL 0xedb88320

struct search {
	struct elf_file *debug;
	struct build_id id;
	GElf_Word checksum; /* counts only where there is no id */
};

static bool has_checksum(int fd, uint32_t wanted)
{
	uint32_t table[256], sum = UINT32_MAX;
	uint8_t block[16 * KIB];
	ssize_t size;

	for (uint32_t byte = 0; byte < ARRAY_SIZE(table); byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? CRC_POLYNOMIAL : 0);
	}
	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		for (ssize_t i = 0; i < size; i++)
			sum = sum >> 8 ^ table[(uint8_t)sum ^ block[i]];
	return ~sum == wanted;
}

/* One that is left from an earlier build would give wrong names. */
static bool fits(const struct search *search, int fd)
{
	struct build_id id;

	if (!search->id.size)
		return has_checksum(fd, search->checksum);
	return build_id_read(fd, &id) && build_id_equal(&id, &search->id);
}

/* Takes the descriptor, which may be -1, over. */
static bool try_file(const struct search *search, int fd)
{
	struct error ignored;

	if (fd < 0 || !elf_file_open(search->debug, fd, &ignored))
		return false;
	if (fits(search, fd) && elf_file_table(search->debug, SHT_SYMTAB).count)
		return true;
	elf_file_close(search->debug);
	return false;
}

static bool try_installed(const struct search *search, const struct elf_file *stripped)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(stripped->elf, &id);

	if (size < 2)
		return false;
	text_add(&path, span_of(DEBUG_FOLDER "/.build-id"));
	for (ssize_t i = 0; i < size; i++)
		text_printf(&path, "%s%02x", i < 2 ? "/" : "", ((const uint8_t *)id)[i]);
	text_add(&path, span_of(".debug"));
	return try_file(search, file_open_regular(text_string(&path)));
}

/* The cache's own copy may be from before the file was stripped. */
static bool try_cached(const struct search *search, const char *cache)
{
	return try_file(search, buildid_cache_open_member(cache, &search->id, "debug")) ||
	       try_file(search, buildid_cache_open_member(cache, &search->id, "elf"));
}

static void try_linked(struct search *search, const struct elf_file *stripped, const char *path)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_FOLDER, "" } };
	const char *name = dwelf_elf_gnu_debuglink(stripped->elf, &search->checksum);
	struct span folder = span_between(path, basename(path));

	for (size_t i = 0; name && !strchr(name, '/') && i < ARRAY_SIZE(places); i++) {
		CLEANUP(text_deinit) struct text place = { 0 };

		text_printf(&place, "%s%.*s%s%s", places[i][0], SPAN_ARGS(folder), places[i][1],
			    name);
		if (try_file(search, file_open_regular(text_string(&place))))
			return;
	}
}

void debug_file_open(struct elf_file *debug, const struct elf_file *stripped, const char *path,
		     const char *cache)
{
	struct search search = { .debug = debug };

	build_id_read(stripped->fd, &search.id);
	if (!try_installed(&search, stripped) && !try_cached(&search, cache) && path)
		try_linked(&search, stripped, path);
}
