#include "perf-scripts/resolve/output/prune.h"

#include "lib/base/strset.h"
#include "lib/bundle/bundle.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/reader.h"

#include <fcntl.h>

/* False if the recording is there, but cannot tell what it needs. */
static bool add_build_ids(struct strset *ids, const char *recording, const char *suffix)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	char hex[BUILD_ID_HEX_SIZE];
	struct perf_reader *reader;
	struct error ignored;
	const char *listed;
	struct build_id id;
	bool complete = true;
	uint32_t unused;

	text_printf(&path, "%s%s", recording, suffix);
	if (path.failed)
		return false;
	if (access(path.data, F_OK) != 0)
		return errno == ENOENT;
	reader = perf_reader_open(path.data, &ignored);
	if (!reader)
		return false;
	for (size_t at = 0;
	     perf_feature_next_build_id(perf_reader_meta(reader), &at, &listed, &id);) {
		build_id_hex(&id, hex);
		complete &= strset_intern(ids, span_of(hex), &unused);
	}
	perf_reader_close(reader);
	return complete;
}

void prune_symbol_files(const char *recording)
{
	CLEANUP(bundle_close) struct bundle bundle = { 0 };
	CLEANUP(strset_deinit) struct strset ids = { 0 };
	AUTO_CLOSE int owner = open(recording, O_PATH | O_CLOEXEC);
	AUTO_FREE const char **keep = NULL;
	struct error ignored;

	if (!add_build_ids(&ids, recording, "") ||
	    !add_build_ids(&ids, recording, BUNDLE_RAW_SUFFIX) ||
	    !add_build_ids(&ids, recording, ".old") ||
	    !bundle_create(&bundle, recording, owner, &ignored) ||
	    bundle_has(&bundle, bundle_pieces_mark()))
		return;
	keep = calloc(strset_count(&ids) + 1ULL, sizeof(*keep));
	if (!keep)
		return;
	for (uint32_t i = 0; i < strset_count(&ids); i++)
		keep[i] = strset_get(&ids, i).data;
	bundle_prune_symbols(&bundle, keep, strset_count(&ids));
}
