#include "lib/sourcemap/store.h"

#include "lib/base/hash.h"
#include "lib/bundle/bundle.h"
#include "lib/proc/rootfile.h"

#include <fcntl.h>
#include <inttypes.h>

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
	snprintf(name, STORE_PATH_SIZE, "/%.*s", STORE_PATH_SIZE - 2,
		 bundle_script(hash, suffix).path);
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

/* The folder is made only once there is something to keep. */
static bool save(const struct script_store *store, uint64_t id, const char *suffix,
		 struct span content, struct error *err)
{
	AUTO_CLOSE int like = store->input ? open(store->input, O_PATH | O_CLOEXEC) : -1;
	CLEANUP(bundle_close) struct bundle bundle = { 0 };

	return bundle_create(&bundle, store->folder_of, like, err) &&
	       bundle_save(&bundle, bundle_script(id, suffix), content, err);
}

bool store_add_copy(const struct script_store *store, struct span script, struct span map,
		    struct script_copy *copy, struct error *err)
{
	copy->id = mix(hash_bytes(script), hash_bytes(map));
	name_copy(copy);
	return (!map.size || save(store, copy->id, ".js.map", map, err)) &&
	       save(store, copy->id, ".js", script, err);
}

bool store_add_key(const struct script_store *store, uint64_t key, const struct script_copy *copy,
		   struct error *err)
{
	char line[48];

	snprintf(line, sizeof(line), "%016" PRIx64 " %" PRIu64 "\n", copy->id, copy->modified);
	return save(store, key, ".script", span_of(line), err);
}
