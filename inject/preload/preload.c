/*
 * A folder from which Node loads the agent as it starts. That needs no ptrace, and catches
 * processes that are gone before anyone could attach.
 */
#include "inject/control/channel.h"
#include "inject/control/lease.h"
#include "inject/embedded.h"
#include "lib/base/file.h"
#include "lib/base/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#define LOADER_NAME "perfmap-loader.cjs"
#define AGENT_FILE "perfmap-agent.node"

_Static_assert(offsetof(struct control, orders.until) == 200, "UNTIL_OFFSET in loader.js");

static bool holds_already(const char *path, struct span content)
{
	CLEANUP(text_deinit) struct text found = { 0 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && file_read_all(fd, content.size, &found) &&
	       span_equal(text_span(&found), content);
}

/* Readable by all: a Node that has changed its user and cannot read its loader would not start. */
static bool put_file(const char *folder, const char *name, struct span content, struct error *err)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	CLEANUP(text_deinit) struct text path = { 0 };

	text_printf(&path, "%s/%s", folder, name);
	if (path.failed)
		return error_nomem(err);
	if (holds_already(path.data, content))
		return true;
	/* Whatever else is there may be a link, which is not ours to write through. */
	unlink(path.data);
	if (!output_open(&out, path.data, 0644, err))
		return false;
	fwrite(content.data, 1, content.size, out.file);
	fchmod(fileno(out.file), 0644);
	return output_commit(&out, err);
}

/* Under perfmap-record --sudo, root renews the lease in a folder that the caller has made. */
static bool is_ours_or_roots(const struct stat *file)
{
	const char *caller = geteuid() == 0 ? getenv("SUDO_UID") : NULL;
	uint64_t user;

	return file->st_uid == geteuid() || file->st_uid == 0 ||
	       (caller && span_to_u64(span_of(caller), &user) && file->st_uid == user);
}

/* Every Node that is given this folder runs what is in it. */
static bool check_folder(int folder, const char *path, struct error *err)
{
	struct statvfs mount;
	struct stat found;

	if (folder < 0 || fstat(folder, &found) != 0)
		return error_errno(err, "%s", path);
	if (fstatvfs(folder, &mount) == 0 && (mount.f_flag & ST_NOEXEC)) {
		error_set(err, "%s: Node cannot load the agent from a noexec mount", path);
		return error_hint(err, "give a folder on another file system");
	}
	if (!(found.st_mode & S_IWOTH) && is_ours_or_roots(&found))
		return true;
	error_set(err, "%s: other users could replace the code that Node would load from here",
		  path);
	return error_hint(err, "give a folder of your own, such as one from mktemp -d");
}

/* Node splits NODE_OPTIONS at spaces, and knows only double quotes and the backslash. */
static void print_option(const char *folder)
{
	bool quoted = strpbrk(folder, " \"\\") != NULL;

	printf("--require=%s", quoted ? "\"" : "");
	for (const char *at = folder; *at; at++)
		printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	printf("/" LOADER_NAME "%s\n", quoted ? "\"" : "");
}

static bool open_control(struct channel *channel, int folder, int flags)
{
	struct stat file;

	channel->fd = openat(folder, CONTROL_NAME, O_RDWR | O_NOFOLLOW | O_CLOEXEC | flags, 0644);
	if (channel->fd < 0 || flock(channel->fd, LOCK_EX) != 0 || fstat(channel->fd, &file) != 0)
		return false;
	errno = EINVAL;
	if (!S_ISREG(file.st_mode) || file.st_nlink != 1)
		return false;
	return (file.st_size || ftruncate(channel->fd, sizeof(struct control)) == 0) &&
	       channel_try_begin(channel);
}

static bool give_orders(const struct request *request, int folder, struct error *err)
{
	CLEANUP(channel_close) struct channel channel = CHANNEL_CLOSED;
	struct orders *orders = &channel.control.orders;
	bool stopping = request->action == ACTION_STOP;

	if (!open_control(&channel, folder, stopping ? 0 : O_CREAT))
		return error_errno(err, "%s/" CONTROL_NAME, request->preload);
	if (!orders->serial) {
		/*
		 * Such a process forks only for the trial of an untested V8, while it is still
		 * small.
		 */
		orders->flags = ORDER_MAY_FORK | (request->no_deopt ? 0 : ORDER_MAY_DEOPT);
		orders->size_limit = DEFAULT_SIZE_LIMIT;
	}
	if (request->size_limit)
		orders->size_limit = request->size_limit;
	if (stopping)
		lease_release(&channel.control, request);
	else if (!lease_take(&channel.control, request, err))
		return error_prefix(err, "%s", request->preload);
	return channel_commit(&channel) || error_errno(err, "%s/" CONTROL_NAME, request->preload);
}

static bool fill(const struct request *request, int folder, struct error *err)
{
	AUTO_FREE char *path = realpath(request->preload, NULL);

	if (!path || (mkdirat(folder, "journals", 0755) != 0 && errno != EEXIST))
		return error_errno(err, "%s/journals", request->preload);
	if (!put_file(path, AGENT_FILE, embedded_agent(), err) ||
	    !put_file(path, LOADER_NAME, embedded_loader(), err) ||
	    !give_orders(request, folder, err))
		return false;
	print_option(path);
	return true;
}

/* Another user may have got to a name in /tmp first, with a link to a folder of ours. */
static bool check_link(const char *path, struct error *err)
{
	AUTO_FREE char *name = strdup(path);
	struct stat found;

	if (!name)
		return error_nomem(err);
	/* With a slash at its end, lstat() would follow it. */
	for (size_t size = strlen(name); size > 1 && name[size - 1] == '/'; size--)
		name[size - 1] = '\0';
	if (lstat(name, &found) != 0 || !S_ISLNK(found.st_mode) || is_ours_or_roots(&found))
		return true;
	error_set(err, "%s: it is another user's symbolic link", path);
	return error_hint(err, "give a folder of your own, such as one from mktemp -d");
}

/* A stop leaves the files: a Node that is still given the loader would not start without it. */
bool serve_preload(const struct request *request, struct error *err)
{
	AUTO_CLOSE int folder = -1;

	if (!check_link(request->preload, err))
		return false;
	if (request->action != ACTION_STOP && !file_make_folders(request->preload, 0755))
		return error_errno(err, "cannot create %s", request->preload);
	folder = open(request->preload, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (!check_folder(folder, request->preload, err))
		return false;
	return request->action == ACTION_STOP ? give_orders(request, folder, err)
					      : fill(request, folder, err);
}
