#include "perf-scripts/record/preload.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/node.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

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

/* Node's permission model refuses the agent, and Node 20's ends the process over the loader. */
bool preload_suits(const struct settings *settings)
{
	if (!settings_launch(settings) || asks_for_permissions(getenv("NODE_OPTIONS")))
		return false;
	for (char **word = settings->command; *word; word++)
		if (asks_for_permissions(*word))
			return false;
	return true;
}

bool preload_make(const struct settings *settings, char *folder, struct text *node_options,
		  struct error *err)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	AUTO_CLOSE int answer = memfd_create("NODE_OPTIONS", MFD_CLOEXEC);

	if (!make_folder(folder, err))
		return false;
	preload_words(&words, settings, folder, LEASE_TAKE);
	if (answer >= 0 &&
	    child_run(&words, (struct child_setup){ .out = answer }) == STATUS_DONE &&
	    lseek(answer, 0, SEEK_SET) == 0 && file_read_all(answer, MIB, node_options)) {
		text_truncate(node_options, strcspn(text_string(node_options), "\n"));
		return true;
	}
	remove_tree(folder);
	folder[0] = '\0';
	return error_set(err,
			 "launched Nodes cannot load the agent, and will be attached by ptrace");
}

/* Survivors still have the loader in NODE_OPTIONS, and a Node that could not find it would fail. */
void preload_remove(const char *folder, const struct process *keeper)
{
	CLEANUP(text_deinit) struct text journals = { 0 };
	AUTO_FREE struct pids survivors = { 0 };
	struct error ignored;

	if (keeper->pid)
		process_children(keeper, &survivors, &ignored);
	text_printf(&journals, "%s/" PRELOAD_JOURNALS, folder);
	remove_tree(survivors.count ? text_string(&journals) : folder);
}

bool preload_is_offered(const char *folder, const struct process *process)
{
	CLEANUP(text_deinit) struct text environment = { 0 };
	struct stat found;

	return stat(folder, &found) == 0 && (process->uid == found.st_uid || process->uid == 0) &&
	       file_read_at(process->dir, "environ", &environment) &&
	       memmem(text_string(&environment), environment.size, folder, strlen(folder));
}

/* A journal is PID-START.journal, by the PID in whichever /proc the process sees. */
bool preload_is_used(const char *folder, const struct process *process)
{
	AUTO_CLOSE int parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *journals = file_list_folder(parent, PRELOAD_JOURNALS);
	uint64_t pid;

	for (const struct dirent *entry; journals && (entry = readdir(journals));) {
		struct span name = span_of(entry->d_name);

		if (span_to_u64(span_cut(&name, '-'), &pid) &&
		    (pid == (uint64_t)process->pid || pid == (uint64_t)process->inner_pid))
			return true;
	}
	return false;
}
