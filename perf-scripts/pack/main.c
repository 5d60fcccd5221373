#include "lib/base/file.h"
#include "lib/base/output.h"
#include "lib/bundle/tree.h"
#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/pack/gather.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define ARCHIVE_SUFFIX ".tar.gz"

static const char help[] =
	"usage: perfmap-pack [-i FILE] [-o FILE]\n"
	"\n"
	"Packs a resolved recording and its names into one archive that is safe to share.\n"
	"It holds no stack dumps, no code, and no source text beyond the names that are shown.\n"
	"\n"
	"  -i, --input FILE    the recording (default: perf.data)\n"
	"  -o, --output FILE   the archive (default: FILE.tar.gz; - is standard output)\n"
	"  -q, --quiet         say only what went wrong\n"
	"  -h, --help          print this\n"
	"      --version       print the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-pack -o incident.tar.gz\n"
	"  tar xf incident.tar.gz && perfmap-summary -i incident/perf.data\n";

struct settings {
	const char *input, *output;
	bool quiet;
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "quiet", no_argument, NULL, 'q' },
	{ 0 },
};

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (key == 'i')
		settings->input = value;
	else if (key == 'o')
		settings->output = value;
	else if (key == 'q')
		settings->quiet = true;
	if (key == CLI_OPERAND) {
		error_set(err, "unexpected argument: %s", value);
		return error_hint(err, "name the recording with: -i %s", value);
	}
	if (key != CLI_END)
		return true;
	if (file_is_standard(settings->input))
		return error_set(err, "the recording must be a file, with its folder beside it");
	return !settings->output || !file_is_standard(settings->output) || !isatty(STDOUT_FILENO) ||
	       error_set(err, "-o - would write an archive to the terminal");
}

/* The archive has one folder, so that unpacking it cannot replace the reader's own perf.data. */
static void name_folder(struct text *name, const struct settings *settings, const char *output)
{
	struct span stem = span_of(basename(file_is_standard(output) ? "" : output));

	stem = span_cut(&stem, '.');
	if (!stem.size || !settings->output || span_is(stem, basename(settings->input)))
		text_printf(name, "%s.pack", basename(settings->input));
	else
		text_add(name, stem);
}

static bool run_tar(const char *parent, const char *folder, int out, struct error *err)
{
	const char *const words[] = { "tar",
				      "--create",
				      "--gzip",
				      "--sparse",
				      "--owner=0",
				      "--group=0",
				      "--numeric-owner",
				      "--no-unquote",
				      "--file=-",
				      "-C",
				      parent,
				      "--",
				      folder,
				      NULL };
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	errno = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (errno || waitpid(pid, &status, 0) != pid)
		return error_errno(err, "cannot run tar");
	return status == 0 || error_set(err, "tar could not write the archive");
}

/* A signal takes effect only once the temporary folder is gone. */
static bool write_archive(const struct settings *settings, const char *folder, int out,
			  bool *partial, struct error *err)
{
	CLEANUP(text_deinit) struct text temporary = { 0 }, path = { 0 };
	const char *parent = getenv("TMPDIR");
	sigset_t ending, before;
	bool written;

	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGHUP);
	sigprocmask(SIG_BLOCK, &ending, &before);
	text_printf(&temporary, "%s/perfmap-pack.XXXXXX", parent && *parent ? parent : "/var/tmp");
	if (temporary.failed || !mkdtemp(temporary.data)) {
		error_errno(err, "cannot make %s", text_string(&temporary));
		return error_hint(err, "set TMPDIR to a folder that you may write in");
	}
	text_printf(&path, "%s/%s", temporary.data, folder);
	written = (mkdir(text_string(&path), 0755) == 0 && chmod(path.data, 0755) == 0) ||
		  error_errno(err, "cannot make %s", text_string(&path));
	text_printf(&path, "/%s", basename(settings->input));
	written = written && gather(settings->input, text_string(&path), partial, err) &&
		  run_tar(temporary.data, folder, out, err);
	tree_remove(AT_FDCWD, temporary.data);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return written;
}

static void say_how_to_open(const char *archive, const char *folder, const char *input, int fd)
{
	CLEANUP(text_deinit) struct text path = { 0 }, name = { 0 }, recording = { 0 };
	struct stat file;

	if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
		return;
	text_printf(&path, "%s/%s", folder, basename(input));
	text_add_shell_word(&recording, text_string(&path));
	text_add_shell_word(&name, basename(archive));
	cli_say("%s: %.1f MB\n  to read it: tar xf %s && perfmap-summary -i %s", archive,
		(double)file.st_size / 1e6, text_string(&name), text_string(&recording));
}

static int run(const struct settings *settings)
{
	CLEANUP(text_deinit) struct text path = { 0 }, folder = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	bool partial = false;
	struct error err;

	if (settings->output)
		text_printf(&path, "%s", settings->output);
	else
		text_printf(&path, "%s" ARCHIVE_SUFFIX, settings->input);
	name_folder(&folder, settings, text_string(&path));
	if (!output_spares_input(text_string(&path), settings->input, &err) ||
	    !output_open(&out, text_string(&path), 0666, &err) ||
	    !write_archive(settings, text_string(&folder), fileno(out.file), &partial, &err) ||
	    !output_commit(&out, &err))
		return cli_fail(&err);
	if (!settings->quiet && out.path)
		say_how_to_open(path.data, folder.data, settings->input, fileno(out.file));
	return partial ? STATUS_PARTIAL : STATUS_DONE;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, long_options, take_option };
	struct settings settings = { .input = "perf.data" };
	int status = cli_parse(&command, argc, argv, &settings);

	return status == CLI_RUN ? run(&settings) : status;
}
