#include "lib/remote/remote.h"

#include "lib/base/hash.h"

#include <fcntl.h>

/* An entry of /proc/PID/pagemap (the kernel's Documentation/admin-guide/mm/pagemap.rst). */
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_FILE_OR_SHARED (1ULL << 61)

/* Fields of /proc/PID/stat: its size, and where its code and its stack start. */
#define STAT_SIZE 23
#define STAT_CODE 26

/* A number that changes when the process execs; 0 once it has given up its memory to exit. */
static uint64_t program_of(const struct process *process)
{
	CLEANUP(text_deinit) struct text stat = { 0 };
	struct error ignored;

	if (!process_read_shared(process, "stat", &stat, &ignored) ||
	    span_is(process_stat_field(text_span(&stat), STAT_SIZE), "0"))
		return 0;
	return (hash_bytes(process_stat_field(text_span(&stat), STAT_CODE)) ^
		hash_bytes(process_stat_field(text_span(&stat), STAT_START_STACK))) |
	       1;
}

static bool explain_refusal(const struct process *process, const char *file, struct error *err)
{
	const int cause = errno;

	if (!program_of(process))
		return error_code(err, ESRCH, "%d: it has exited, or is a kernel thread",
				  process->pid);
	errno = cause;
	if (errno != EACCES && errno != EPERM)
		return error_errno(err, "%d: cannot open /proc/%d/%s", process->pid, process->pid,
				   file);
	error_errno(err, "%d: not allowed to read its memory", process->pid);
	return error_hint(err,
			  "run as root or with CAP_SYS_PTRACE, or launch it: "
			  "perfmap-record -- COMMAND");
}

bool remote_open(struct remote *remote, const struct process *process, struct error *err)
{
	const uint64_t program = program_of(process);
	AUTO_CLOSE int memory = process_open_shared(process, "mem", O_RDONLY);
	int page_table;

	if (memory < 0)
		return explain_refusal(process, "mem", err);
	page_table = process_open_shared(process, "pagemap", O_RDONLY);
	if (page_table < 0)
		return explain_refusal(process, "pagemap", err);
	*remote = (struct remote){ process, take_fd(&memory), page_table, program, false, false };
	return true;
}

void remote_close(struct remote *remote)
{
	if (!remote->process)
		return;
	close(remote->memory);
	close(remote->page_table);
	*remote = (struct remote){ 0 };
}

bool remote_find_readable(struct remote *remote, uint64_t address, size_t pages, bool *readable)
{
	const uint64_t page_size = (uint64_t)getpagesize(), first = address / page_size;
	const uint64_t tested = PAGE_PRESENT | (remote->reads_shared ? 0 : PAGE_FILE_OR_SHARED);
	const size_t count = MIN(pages, REMOTE_MAX_PAGES);
	uint64_t entries[REMOTE_MAX_PAGES + 1];
	const size_t size =
		(howmany(address + count * MEMORY_PAGE, page_size) - first) * sizeof(*entries);

	if (pread(remote->page_table, entries, size, (off_t)(first * sizeof(*entries))) !=
	    (ssize_t)size)
		return false;
	for (size_t i = 0; i < count; i++)
		readable[i] = (entries[(address + i * MEMORY_PAGE) / page_size - first] & tested) ==
			      PAGE_PRESENT;
	return true;
}

/* The descriptors belong to an address space, and read as empty once that has gone. */
bool remote_check_gone(struct remote *remote)
{
	bool readable;

	remote->is_gone = remote->is_gone || !remote_find_readable(remote, 0, 1, &readable);
	return remote->is_gone;
}

void remote_check_exec(struct remote *remote)
{
	remote->is_gone |= program_of(remote->process) != remote->program;
}

size_t remote_read(struct remote *remote, uint64_t address, void *out, size_t size)
{
	const ssize_t got = pread(remote->memory, out, size, (off_t)address);

	return got > 0 ? (size_t)got : 0;
}

static bool read_page(void *context, uint64_t address, uint8_t *page)
{
	bool readable;

	return remote_find_readable(context, address, 1, &readable) && readable &&
	       remote_read(context, address, page, MEMORY_PAGE) == MEMORY_PAGE;
}

/* From the file where we can, so that the target's page tables stay as they are. */
static size_t read_code(void *context, uint64_t address, uint8_t *code, size_t size)
{
	struct remote *remote = context;
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	const struct mapping *mapping;
	AUTO_CLOSE int file = -1;
	struct error ignored;
	ssize_t got = -1;

	if (!mappings_read(&mappings, remote->process, &ignored))
		return 0;
	mapping = mappings_find(&mappings, address);
	if (!mapping || (mapping->writable && !mapping->executable))
		return 0;
	size = MIN(size, mapping->end - address);
	if (mapping->inode)
		file = mapping_open(remote->process, mapping, &ignored);
	if (file >= 0)
		got = pread(file, code, size, (off_t)(mapping->offset + address - mapping->start));
	return got > 0 ? (size_t)got : remote_read(remote, address, code, size);
}

struct memory_source remote_source(struct remote *remote)
{
	return (struct memory_source){ read_page, read_code, remote };
}
