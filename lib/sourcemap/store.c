#include "lib/sourcemap/store.h"

#include "lib/base/file.h"
#include "lib/base/hash.h"
#include "lib/base/output.h"
#include "lib/proc/rootfile.h"

#include <inttypes.h>

#define SUBFOLDER "/maps"
#define KEY_FILE_SIZE_MAX KIB

static uint64_t mix(uint64_t hash, uint64_t more)
{
	return hash_u64(hash_u64(hash) ^ more);
}

uint64_t store_key(const struct script_store *store, uint64_t process, struct span path)
{
	return mix(mix(store->recording, process), hash_bytes(path));
}

static void spell(char name[STORE_PATH_SIZE], uint64_t hash, const char *suffix)
{
	snprintf(name, STORE_PATH_SIZE, SUBFOLDER "/%016" PRIx64 "%s", hash, suffix);
}

static void name_copy(struct script_copy *copy)
{
	spell(copy->script, copy->id, ".js");
	spell(copy->map, copy->id, ".js.map");
}

bool store_find(const struct script_store *store, uint64_t key, struct script_copy *out)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };
	CLEANUP(text_deinit) struct text text = { 0 };
	char name[STORE_PATH_SIZE];
	struct error ignored;
	struct span line;

	spell(name, key, ".script");
	if (!store->recording || store->folder_fd < 0 ||
	    !rootfile_find(&file, store->folder_fd, name, &ignored) ||
	    !rootfile_read(&file, KEY_FILE_SIZE_MAX, &text, &ignored))
		return false;
	line = text_span(&text);
	line = span_cut(&line, '\n');
	if (!span_to_hex(span_word(&line), &out->id) ||
	    !span_to_u64(span_word(&line), &out->modified))
		return false;
	name_copy(out);
	return true;
}

static bool write_file(const struct script_store *store, const char *name, struct span content,
		       struct error *err)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };

	text_printf(&path, "%s%s", store->folder, name);
	if (path.failed)
		return error_nomem(err);
	/* It is someone's source code. */
	if (!output_open(&out, path.data, 0600, err))
		return false;
	fwrite(content.data, 1, content.size, out.file);
	return output_commit(&out, err);
}

bool store_add_copy(const struct script_store *store, struct span script, struct span map,
		    struct script_copy *copy, struct error *err)
{
	CLEANUP(text_deinit) struct text subfolder = { 0 };

	copy->id = mix(hash_bytes(script), hash_bytes(map));
	name_copy(copy);
	text_printf(&subfolder, "%s" SUBFOLDER, store->folder);
	if (subfolder.failed || !file_make_folders(subfolder.data, 0755))
		return error_errno(err, "cannot make a folder in %s", store->folder);
	return (!map.size || write_file(store, copy->map, map, err)) &&
	       write_file(store, copy->script, script, err);
}

bool store_add_key(const struct script_store *store, uint64_t key, const struct script_copy *copy,
		   struct error *err)
{
	char name[STORE_PATH_SIZE], line[48];

	spell(name, key, ".script");
	snprintf(line, sizeof(line), "%016" PRIx64 " %" PRIu64 "\n", copy->id, copy->modified);
	return write_file(store, name, span_of(line), err);
}
