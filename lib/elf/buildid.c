#include "lib/elf/buildid.h"

#include "lib/base/file.h"
#include "lib/base/output.h"
#include "lib/elf/file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <strings.h>

void build_id_hex(const struct build_id *id, char hex[BUILD_ID_HEX_SIZE])
{
	hex[0] = '\0';
	for (size_t i = 0; i < MIN(id->size, sizeof(id->bytes)); i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

bool build_id_read(int fd, struct build_id *out)
{
	const void *bytes;
	ssize_t size;
	Elf *elf;

	*out = (struct build_id){ 0 };
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0) {
		out->size = (uint8_t)MIN(size, BUILD_ID_SIZE);
		memcpy(out->bytes, bytes, out->size);
	}
	elf_end(elf);
	return size > 0;
}

static bool is_keyword(struct span word, const char *keyword)
{
	return word.size == strlen(keyword) && strncasecmp(word.data, keyword, word.size) == 0;
}

/* Perf's syntax is Git's: quotes keep spaces, a backslash escapes, and # or ; starts a comment. */
static void read_value(struct span raw, struct text *value)
{
	bool quoted = false;
	size_t kept = 0;

	text_truncate(value, 0);
	for (; raw.size; span_advance(&raw, 1)) {
		if (!quoted && (*raw.data == '#' || *raw.data == ';'))
			break;
		if (*raw.data == '"') {
			quoted = !quoted;
			continue;
		}
		if (*raw.data == '\\' && raw.size > 1)
			span_advance(&raw, 1);
		text_add(value, (struct span){ raw.data, 1 });
		if (quoted || !strchr(" \t\r", *raw.data))
			kept = value->size;
	}
	text_truncate(value, kept);
}

/* Replaces `folder` if the file sets buildid.dir. Like perf, it distrusts other users' files. */
static void read_config(const char *path, struct text *folder)
{
	CLEANUP(text_deinit) struct text content = { 0 };
	bool in_section = false;
	struct stat info;

	if (stat(path, &info) != 0 || (info.st_uid != 0 && info.st_uid != geteuid()) ||
	    !file_read_at(AT_FDCWD, path, &content))
		return;
	for (struct span rest = text_span(&content); rest.size;) {
		struct span line = span_trim(span_cut(&rest, '\n'));

		if (span_skip(&line, "["))
			in_section = is_keyword(span_cut(&line, ']'), "buildid");
		if (in_section && is_keyword(span_trim(span_cut(&line, '=')), "dir"))
			read_value(span_trim(line), folder);
	}
}

static bool is_switched_on(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value && strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0 &&
	       strcasecmp(value, "no") != 0 && strcasecmp(value, "off") != 0;
}

static void read_usual_configs(const char *home, struct text *folder)
{
	CLEANUP(text_deinit) struct text own = { 0 };

	if (!is_switched_on("PERF_CONFIG_NOSYSTEM"))
		read_config("/etc/perfconfig", folder);
	if (home && !is_switched_on("PERF_CONFIG_NOGLOBAL")) {
		text_printf(&own, "%s/.perfconfig", home);
		read_config(text_string(&own), folder);
	}
}

char *buildid_cache_folder(void)
{
	CLEANUP(text_deinit) struct text folder = { 0 };
	const char *home = getenv("HOME"), *only_config = getenv("PERF_CONFIG");

	if (only_config)
		read_config(only_config, &folder);
	else
		read_usual_configs(home, &folder);
	if (!folder.size)
		text_printf(&folder, "%s/.debug", home ? home : ".");
	if (folder.failed || span_is(text_span(&folder), "/dev/null"))
		return NULL;
	return strdup(text_string(&folder));
}

/* CACHE/.build-id/ab/cdef... is a link to the entry, CACHE/NAME/abcdef.../ */
static void add_link_path(struct text *path, const char *cache, const struct build_id *id)
{
	char hex[BUILD_ID_HEX_SIZE] = "";

	build_id_hex(id, hex);
	text_printf(path, "%s/.build-id/%.2s/%s", cache, hex, hex + 2);
}

int buildid_cache_open_member(const char *cache, const struct build_id *id, const char *member)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	if (!cache || !id->size)
		return -1;
	add_link_path(&path, cache, id);
	text_printf(&path, "/%s", member);
	return path.failed ? -1 : open(text_string(&path), O_RDONLY | O_CLOEXEC);
}

int buildid_cache_open(const char *cache, const struct build_id *id)
{
	int fd = buildid_cache_open_member(cache, id, "elf");

	return fd >= 0 ? fd : buildid_cache_open_member(cache, id, "vdso");
}

/* The name comes from a recording, so it must not be able to lead out of the cache. */
static void add_entry_path(struct text *path, const char *name, const struct build_id *id)
{
	char hex[BUILD_ID_HEX_SIZE];

	for (struct span rest = span_of(name); rest.size;) {
		struct span part = span_cut(&rest, '/');

		if (part.size && !span_is(part, ".") && !span_is(part, "..") &&
		    !span_is(part, ".build-id"))
			text_printf(path, "%.*s/", SPAN_ARGS(part));
	}
	build_id_hex(id, hex);
	text_add(path, span_of(hex));
}

static bool make_parent(const char *path, struct error *err)
{
	AUTO_FREE char *parent = strndup(path, (size_t)(strrchr(path, '/') - path));

	if (!parent)
		return error_nomem(err);
	return file_make_folders(parent, 0755) || error_errno(err, "cannot make %s", parent);
}

static bool link_or_copy(const char *source, const char *target, struct error *err)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	AUTO_CLOSE int from = -1;
	struct stat info;

	if (linkat(AT_FDCWD, source, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST)
		return true;
	from = open(source, O_RDONLY | O_CLOEXEC);
	if (from < 0 || fstat(from, &info) != 0)
		return error_errno(err, "%s", source);
	if (!output_open(&out, target, info.st_mode & 0666, err))
		return false;
	if (!file_copy(from, fileno(out.file)))
		return error_errno(err, "cannot copy %s to %s", source, target);
	return output_commit(&out, err);
}

/* A link that is there already leads nowhere, or the id would have been found. */
static bool replace_link(const char *target, const char *link, struct error *err)
{
	unlink(link);
	return symlink(target, link) == 0 || errno == EEXIST ||
	       error_errno(err, "cannot make %s", link);
}

static bool holds_no_code(const char *path)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error ignored;
	GElf_Shdr header;

	if (fd < 0 || !elf_file_open(&file, fd, &ignored))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file.elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			return header.sh_type == SHT_NOBITS;
	return false;
}

bool buildid_cache_add(const char *cache, const struct build_id *id, const char *source,
		       const char *name, struct error *err)
{
	CLEANUP(text_deinit) struct text entry = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	CLEANUP(text_deinit) struct text link = { 0 };
	const bool is_debug = holds_no_code(source);
	AUTO_CLOSE int present = buildid_cache_open(cache, id);
	const char *up = "../../";

	if (present >= 0)
		return true;
	text_add(&entry, span_of(up));
	add_entry_path(&entry, name, id);
	if (entry.failed)
		return error_nomem(err);
	text_printf(&file, "%s/%s/%s", cache, text_string(&entry) + strlen(up),
		    is_debug			  ? "debug"
		    : strcmp(name, "[vdso]") == 0 ? "vdso"
						  : "elf");
	add_link_path(&link, cache, id);
	if (file.failed || link.failed)
		return error_nomem(err);
	return make_parent(file.data, err) && link_or_copy(source, file.data, err) &&
	       make_parent(link.data, err) && replace_link(entry.data, link.data, err);
}
