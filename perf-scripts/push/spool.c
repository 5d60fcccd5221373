#include "perf-scripts/push/spool.h"

#include "lib/base/file.h"
#include "lib/base/hash.h"
#include "lib/base/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

static bool add_root(struct text *path, const char *root, struct error *err)
{
	/* systemd gives a service the first. */
	static const char *const places[][2] = {
		{ "STATE_DIRECTORY", "" },
		{ "XDG_STATE_HOME", "" },
		{ "HOME", "/.local/state" },
	};

	if (root)
		text_add(path, span_of(root));
	for (size_t i = 0; !path->size && i < ARRAY_SIZE(places); i++) {
		const char *folder = getenv(places[i][0]);

		if (folder && *folder)
			text_printf(path, "%s%s/perfmap-push", folder, places[i][1]);
	}
	return path->size || error_set(err, "there is no $HOME, and no --spool");
}

bool spool_open(struct spool *spool, const char *root, const char *url, const char *tenant,
		struct error *err)
{
	struct stat info;

	if (!add_root(&spool->path, root, err))
		return false;
	text_printf(&spool->path, "/%016" PRIx64,
		    hash_bytes(span_of(url)) ^ hash_u64(hash_bytes(span_of(tenant ? tenant : ""))));
	if (spool->path.failed || !file_make_folders(spool->path.data, 0700) ||
	    !(spool->folder = file_list_folder(AT_FDCWD, spool->path.data)) ||
	    fstat(dirfd(spool->folder), &info) != 0)
		return error_errno(err, "%s", text_string(&spool->path));
	/* Whoever can write there would choose what is sent with our credentials. */
	return (info.st_uid == geteuid() && !(info.st_mode & (S_IWGRP | S_IWOTH))) ||
	       error_set(err, "%s: another user can write to it", spool->path.data);
}

void spool_deinit(struct spool *spool)
{
	closedir_pointee(&spool->folder);
	text_deinit(&spool->path);
	vec_deinit(&spool->waiting);
}

bool spool_add(struct spool *spool, const struct upload *upload, struct error *err)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	text_printf(&path, "%s/%020" PRIu64 "-%016" PRIx64 ".upload", spool->path.data,
		    upload->start, hash_bytes(text_span(&upload->bytes)));
	return path.failed ? error_nomem(err) : output_save(path.data, &upload->bytes, err);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(left, right);
}

bool spool_list(struct spool *spool, struct error *err)
{
	struct spool_name name;

	if (flock(dirfd(spool->folder), LOCK_EX) != 0)
		return error_errno(err, "%s", spool->path.data);
	rewinddir(spool->folder);
	for (const struct dirent *entry; (entry = readdir(spool->folder));) {
		if (strlen(entry->d_name) != sizeof(name.text) - 1 ||
		    !span_ends(span_of(entry->d_name), ".upload"))
			continue;
		memcpy(name.text, entry->d_name, sizeof(name.text));
		if (!vec_push(&spool->waiting, name))
			return error_nomem(err);
	}
	vec_sort(&spool->waiting, compare_names);
	return true;
}

bool spool_read(const struct spool *spool, const struct spool_name *name, struct text *out,
		struct error *err)
{
	AUTO_CLOSE int fd = openat(dirfd(spool->folder), name->text, O_RDONLY | O_CLOEXEC);

	text_truncate(out, 0);
	return (fd >= 0 && file_read_all(fd, 2 * UPLOAD_SIZE_MAX, out)) ||
	       error_errno(err, "%s/%s", spool->path.data, name->text);
}

void spool_remove(const struct spool *spool, const struct spool_name *name)
{
	unlinkat(dirfd(spool->folder), name->text, 0);
}

size_t spool_trim(const struct spool *spool, uint64_t bytes)
{
	uint64_t used = 0;
	size_t removed = 0;
	struct stat info;

	for (size_t i = spool->waiting.count; i--;) {
		if (fstatat(dirfd(spool->folder), spool->waiting.items[i].text, &info, 0) != 0)
			continue;
		used += (uint64_t)info.st_size;
		if (used > bytes) {
			spool_remove(spool, &spool->waiting.items[i]);
			removed++;
		}
	}
	return removed;
}
