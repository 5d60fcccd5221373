#include "perf-scripts/record/runtimes/node/preload.h"

#include "lib/base/file.h"
#include "lib/bundle/tree.h"
#include "lib/cli/message.h"
#include "lib/map/journal.h"
#include "perf-scripts/record/runtimes/node/injector.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/statvfs.h>

/* Where, in the folder, launched Nodes write. */
#define JOURNALS "journals"

/* NODE_OPTIONS would need quotes for these, which scripts that pass it on tend to lose. */
#define AWKWARD_CHARACTERS " \t\n\"\\"

/* A child that becomes another user, and cannot read the loader, does not start. */
static bool is_open_to_all(char *path)
{
	struct stat folder;

	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
		if (stat(path, &folder) != 0 || !(folder.st_mode & S_IXOTH))
			return false;
	return true;
}

/* The agent is a library, so the folder must allow execution. */
static bool make_folder_in(const char *parent, bool for_all, char *folder)
{
	AUTO_FREE char *real = parent ? realpath(parent, NULL) : NULL;
	struct statvfs mount;

	if (!real || strpbrk(real, AWKWARD_CHARACTERS) || statvfs(real, &mount) != 0 ||
	    (mount.f_flag & ST_NOEXEC))
		return false;
	snprintf(folder, PATH_MAX, "%s/perfmap-record.XXXXXX", real);
	return (!for_all || is_open_to_all(real)) && mkdtemp(folder) && chmod(folder, 0755) == 0;
}

/* /var/tmp comes before /tmp, which a sandbox in the command is likelier to hide. */
static bool make_folder(char *folder, struct error *err)
{
	const char *const parents[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm" };

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++)
		if (make_folder_in(parents[i], true, folder))
			return true;
	if (make_folder_in(parents[0], false, folder))
		return true;
	folder[0] = '\0';
	error_set(err, "no folder for Node's agent: /tmp and /var/tmp are read-only or noexec");
	return error_hint(err, "set TMPDIR to one that is neither");
}

static bool asks_for_permissions(const char *text)
{
	static const char *const options[] = { "--permission", "--experimental-permission" };

	for (size_t i = 0; text && i < ARRAY_SIZE(options); i++)
		for (const char *at = text; (at = strstr(at, options[i])); at++)
			if (strchr(" \t\n'\"", at[strlen(options[i])]))
				return true;
	return false;
}

/*
 * Node's permission model refuses the agent, and Node 20's ends the process over the loader. A
 * preloaded journal cannot be started afresh, so it would grow without end under --every.
 */
bool preload_suits(const struct settings *settings)
{
	if (!settings_launch(settings) || settings->windows.length ||
	    asks_for_permissions(getenv(PRELOAD_VARIABLE)))
		return false;
	for (char **word = settings->command; *word; word++)
		if (asks_for_permissions(*word))
			return false;
	return true;
}

bool preload_offer(const struct settings *settings, struct preload *preload, struct error *err)
{
	CLEANUP(words_deinit) struct words words = { 0 };

	if (!preload_suits(settings))
		return true;
	if (!make_folder(preload->folder, err))
		return false;
	injector_preload_words(&words, settings, preload->folder, LEASE_TAKE);
	if (child_capture(&words, &preload->words) == STATUS_DONE) {
		text_truncate(&preload->words, strcspn(text_string(&preload->words), "\n"));
		preload->variable = PRELOAD_VARIABLE;
		return true;
	}
	tree_remove(AT_FDCWD, preload->folder);
	preload->folder[0] = '\0';
	return error_set(err,
			 "launched Nodes cannot load the agent, and will be attached by ptrace");
}

static int open_folder(const char *folder)
{
	return open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Survivors still have the loader in NODE_OPTIONS, and a Node that could not find it would fail. */
void preload_withdraw(const char *folder, const struct process *keeper)
{
	AUTO_CLOSE int fd = open_folder(folder);
	AUTO_FREE struct pids survivors = { 0 };
	struct error ignored;

	if (keeper->pid)
		process_children(keeper, &survivors, &ignored);
	if (survivors.count)
		tree_remove(fd, JOURNALS);
	else
		tree_remove(AT_FDCWD, folder);
}

bool preload_is_offered(const char *folder, const struct process *process)
{
	CLEANUP(text_deinit) struct text environment = { 0 };
	struct stat found;

	return stat(folder, &found) == 0 && (process->uid == found.st_uid || process->uid == 0) &&
	       file_read_at(process->dir, "environ", &environment) &&
	       memmem(text_string(&environment), environment.size, folder, strlen(folder));
}

static DIR *list_journals(const char *folder)
{
	AUTO_CLOSE int parent = open_folder(folder);

	return file_list_folder(parent, JOURNALS);
}

static int open_journal(DIR *journals, const char *name)
{
	return openat(dirfd(journals), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* A journal is PID-START.journal, by the PID in whichever /proc the process sees. */
int preload_open_journal(const char *folder, const struct process *process)
{
	AUTO_CLOSEDIR DIR *journals = list_journals(folder);
	uint64_t pid;

	for (const struct dirent *entry; journals && (entry = readdir(journals));) {
		struct span name = span_of(entry->d_name);

		if (span_to_u64(span_cut(&name, '-'), &pid) &&
		    (pid == (uint64_t)process->pid || pid == (uint64_t)process->inner_pid))
			return open_journal(journals, entry->d_name);
	}
	return -1;
}

void preload_note_alias(struct pid_aliases *aliases, const struct process *process)
{
	struct pid_alias alias = { process->inner_pid, process->pid, process->start_ticks };

	if (alias.inner_pid != alias.pid)
		(void)vec_push(aliases, alias);
}

/* Takes the descriptor over. */
static void save_journal(int fd, const struct pid_aliases *aliases, struct archive *archive)
{
	CLEANUP(text_deinit) struct text header = { 0 };
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner owner;
	struct error ignored;
	char name[64];

	if (!input_adopt(&in, fd, "a journal", &ignored) || !in.size ||
	    !journal_read_header(&in, &owner, &ignored) ||
	    lseek(in.fd, (off_t)cursor_offset(&in.window), SEEK_SET) < 0)
		return;
	vec_for_each(alias, aliases) {
		if (alias->inner_pid == owner.pid && alias->start_ticks == owner.start_ticks) {
			owner.pid = alias->pid;
			break;
		}
	}
	journal_add_header(&header, owner.created - (uint64_t)owner.clock_offset, &owner);
	snprintf(name, sizeof(name), "%d-%" PRIu64 ".launched.journal", owner.pid,
		 owner.start_ticks);
	archive_save_log(archive, bundle_journal(name), text_span(&header), in.fd);
}

void preload_save_journals(const char *folder, const struct pid_aliases *aliases,
			   struct archive *archive)
{
	AUTO_CLOSEDIR DIR *journals = list_journals(folder);

	for (const struct dirent *entry; journals && (entry = readdir(journals));) {
		int fd = open_journal(journals, entry->d_name);

		if (fd >= 0)
			save_journal(fd, aliases, archive);
	}
}
