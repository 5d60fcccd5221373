#include "inject/agent/logs/logs.h"

#include "inject/agent/session.h"
#include "inject/agent/sys/descriptor.h"
#include "inject/agent/sys/proc_self.h"
#include "inject/agent/v8/api.h"
#include "inject/agent/v8/reader.h"
#include "lib/base/hash.h"
#include "lib/map/journal.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define FLUSH_SIZE (128 * KIB)
/* Kept free under the size limit, for the journal's last line. */
#define STOP_LINE_SIZE 64
/* 32 MiB of table. Code beyond that many pieces is logged, but not mapped again when it moves. */
#define MAX_KNOWN_CODE 1000000
/* The target keeps this many times the memory that we hold. That is checked as we grow. */
#define HEADROOM_FACTOR 3
#define HEADROOM_CHECK_STEP (256 * KIB)
#define ESCAPED_SIZE (sizeof("\\xHH") - 1)
/* Those of a code record before its name: the time, "code", the address, the size and the kind. */
#define FIELDS_BEFORE_NAME 5

struct log {
	struct descriptor file;
	struct text pending;
	bool in_memory; /* a tmpfs charges it to the target's cgroup */
};

static struct logs {
	struct log journal;
	struct log map;
	/*
	 * A map has no way to say that code moved, so moved code gets a second line. Its name is
	 * read back from the journal, which spares the target a copy of every name: this holds, by
	 * address, its line's offset in the upper 32 bits and the code's size in the lower.
	 */
	struct u64map known;
	struct text name;
	uint64_t whole_until; /* no record from before this time is missing from the journal */
	uint64_t latest;
	uint64_t checked_charge; /* the memory that we held when the headroom was last measured */
} logs;

static uint64_t log_size(const struct log *log)
{
	return (uint64_t)log->file.seen.st_size + log->pending.size;
}

/* Takes back a part that was written, so that the file never ends inside a line. */
static void undo_write(struct log *log, off_t written)
{
	off_t before = log->file.seen.st_size;

	if (descriptor_check(&log->file) && log->file.seen.st_size == before + written &&
	    syscall(SYS_ftruncate, log->file.fd, before) == 0)
		log->file.seen.st_size = before;
}

static enum agent_fault write_pending(struct log *log)
{
	size_t done = 0;

	if (log->pending.failed)
		return FAULT_MEMORY;
	if (!descriptor_check(&log->file))
		return FAULT_CLOSED;
	while (done < log->pending.size) {
		long count = syscall(SYS_write, log->file.fd, log->pending.data + done,
				     log->pending.size - done);

		if (count <= 0) {
			session.report.error_number = count ? (uint32_t)errno : ENOSPC;
			undo_write(log, (off_t)done);
			return FAULT_WRITE;
		}
		done += (size_t)count;
	}
	log->file.seen.st_size += (off_t)done;
	return FAULT_NONE;
}

static bool flush(struct log *log)
{
	enum agent_fault fault = log->file.open ? write_pending(log) : FAULT_NONE;

	text_truncate(&log->pending, 0);
	session_fail(fault);
	return fault == FAULT_NONE;
}

static bool is_unlinked(const struct log *log)
{
	return log->file.open && !log->file.seen.st_nlink;
}

/* Measured anew, since the target grows too. The table counts twice: it grows by doubling. */
static void check_headroom(void)
{
	const uint64_t table = 2 * logs.known.capacity * sizeof(*logs.known.slots);
	const uint64_t charge = table + (logs.journal.in_memory ? log_size(&logs.journal) : 0) +
				(logs.map.in_memory ? log_size(&logs.map) : 0);
	struct room room;

	if (charge < logs.checked_charge + HEADROOM_CHECK_STEP)
		return;
	logs.checked_charge = charge;
	room = self_room();
	if (room_memory(&room) / HEADROOM_FACTOR < charge ||
	    room.address_space / HEADROOM_FACTOR < table)
		session_fail(FAULT_HEADROOM);
}

void logs_flush(void)
{
	check_headroom();
	if (flush(&logs.journal))
		logs.whole_until = logs.latest;
	else
		logs.latest = logs.whole_until;
	flush(&logs.map);
	session.report.bytes = log_size(&logs.journal) + log_size(&logs.map);
	session.report.unlinked = is_unlinked(&logs.journal) || is_unlinked(&logs.map);
}

static void adopt(struct log *log, int fd)
{
	struct statfs space;

	log->in_memory = descriptor_adopt(&log->file, fd) &&
			 syscall(SYS_fstatfs, fd, &space) == 0 && space.f_type == TMPFS_MAGIC;
}

void logs_open(int journal, int map)
{
	adopt(&logs.journal, journal);
	adopt(&logs.map, map);
	logs.whole_until = logs.latest = session.started;
	text_printf(&logs.journal.pending, "%" PRIu64 "\tstart\n", session.started);
	reader_add_caveat(&logs.journal.pending);
}

static void add_to_map(uint64_t address, uint64_t size, struct span name)
{
	if (logs.map.file.open)
		map_add_line(&logs.map.pending, address, size, name);
}

static void remember(uint64_t address, uint64_t entry)
{
	if (logs.known.count >= MAX_KNOWN_CODE)
		u64map_remove(&logs.known, address);
	else if (!u64map_set(&logs.known, address, entry))
		session_fail(FAULT_MEMORY);
}

static struct span with_place(struct span name)
{
	const char *place = v8_missing_place(name);

	if (!place)
		return name;
	text_truncate(&logs.name, 0);
	text_add(&logs.name, name);
	text_add(&logs.name, span_of(place));
	return logs.name.failed ? name : text_span(&logs.name);
}

static void add_code(const struct record *record, struct span name)
{
	const struct code code = { .start = record->address,
				   .size = record->size,
				   .name = with_place(name),
				   .bytecode = record->kind == RECORD_BYTECODE };

	remember(record->address, log_size(&logs.journal) << 32 | record->size);
	journal_add_code(&logs.journal.pending, record->time, &code);
	add_to_map(record->address, record->size, code.name);
}

/* The journal from `offset` on, at least to the end of that line. */
static struct span read_journal(uint64_t offset)
{
	static char line[MAX_NAME_SIZE * ESCAPED_SIZE + KIB];
	const size_t sizes[] = { 256, sizeof(line) };
	uint64_t written = (uint64_t)logs.journal.file.seen.st_size;
	struct span pending = text_span(&logs.journal.pending);
	long count = 0;

	if (offset >= written) {
		span_advance(&pending, MIN(offset - written, pending.size));
		return pending;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes) && !memchr(line, '\n', (size_t)count); i++) {
		count = syscall(SYS_pread64, logs.journal.file.fd, line, sizes[i], offset);
		count = MAX(count, 0);
	}
	return (struct span){ line, (size_t)count };
}

static void add_move(const struct record *record)
{
	const uint64_t *found = u64map_find(&logs.known, record->address);
	uint64_t entry = found ? *found : 0;
	struct span rest;

	text_printf(&logs.journal.pending,
		    "%" PRIu64 "\tmove\t%" PRIx64 "\t%" PRIx64 "\t%" PRIx64 "\n", record->time,
		    record->address, record->new_address, record->size);
	u64map_remove(&logs.known, record->address);
	u64map_remove(&logs.known, record->new_address);
	if (!entry)
		return;
	remember(record->new_address, entry);
	if (!logs.map.file.open || !descriptor_check(&logs.journal.file))
		return;
	rest = read_journal(entry >> 32);
	for (int field = 0; field < FIELDS_BEFORE_NAME; field++)
		span_cut(&rest, '\t');
	text_truncate(&logs.name, 0);
	text_add_unescaped(&logs.name, span_cut(&rest, '\n'));
	add_to_map(record->new_address, record->size, text_span(&logs.name));
}

static bool is_over_limit(void)
{
	return log_size(&logs.journal) + log_size(&logs.map) + STOP_LINE_SIZE >
	       MIN(session.orders.size_limit, UINT32_MAX);
}

void logs_add_description(const struct record *record, const char *payload)
{
	size_t before = logs.journal.pending.size;

	if (session.fault)
		return;
	text_add(&logs.journal.pending,
		 span_between(payload + record->name_size, payload + record->payload_size));
	if (is_over_limit())
		text_truncate(&logs.journal.pending, before);
}

void logs_add(const struct record *record, const char *payload)
{
	size_t journal_before = logs.journal.pending.size, map_before = logs.map.pending.size;

	if (session.fault)
		return;
	if (record->kind == RECORD_MOVE)
		add_move(record);
	else
		add_code(record, (struct span){ payload, record->name_size });

	if (is_over_limit()) {
		text_truncate(&logs.journal.pending, journal_before);
		text_truncate(&logs.map.pending, map_before);
		session_fail(FAULT_LIMIT);
		return;
	}
	if (record->kind != RECORD_MOVE)
		logs_add_description(record, payload);
	logs.latest = MAX(logs.latest, record->time);
	if (logs.journal.pending.size >= FLUSH_SIZE)
		logs_flush();
}

void logs_add_deoptimisation(uint64_t time)
{
	size_t before = logs.journal.pending.size;

	text_printf(&logs.journal.pending, "%" PRIu64 "\tdeopt\n", time);
	if (is_over_limit())
		text_truncate(&logs.journal.pending, before);
}

bool logs_have(uint64_t address, uint64_t size)
{
	const uint64_t *entry = u64map_find(&logs.known, address);

	return entry && (uint32_t)*entry == size;
}

bool logs_cover(uint64_t address)
{
	struct u64map_slot code;

	for (size_t at = 0; u64map_next(&logs.known, &at, &code);)
		if (address - code.key <= (uint32_t)code.value)
			return true;
	return false;
}

/* On a full disk the journal gives up its last lines, since without a stop its names never end. */
static bool make_room_for_stop(void)
{
	struct descriptor *file = &logs.journal.file;
	off_t from = file->seen.st_size - (off_t)(4 * STOP_LINE_SIZE);
	struct span rest;

	if (from < (off_t)(4 * KIB) - (off_t)(8 * STOP_LINE_SIZE) || !descriptor_check(file))
		return false;
	rest = read_journal((uint64_t)from);
	from += (off_t)span_cut(&rest, '\n').size + 1;
	return from < file->seen.st_size && syscall(SYS_ftruncate, file->fd, from) == 0;
}

static bool write_stop(uint64_t time, const char *reason)
{
	text_deinit(&logs.journal.pending);
	text_printf(&logs.journal.pending, "%" PRIu64 "\tstop\t%s\n", time, reason);
	return flush(&logs.journal);
}

void logs_close(const char *reason)
{
	uint64_t end;

	if (!logs.journal.file.open)
		return;
	logs_flush();
	/*
	 * After a fault, code that we did not log may have taken the addresses of code that we did.
	 */
	end = session.fault ? logs.whole_until + 1 : monotonic_ns();
	if (!write_stop(end, reason) && make_room_for_stop())
		write_stop(end, reason);
	session.report.bytes = log_size(&logs.journal) + log_size(&logs.map);

	descriptor_close(&logs.journal.file);
	descriptor_close(&logs.map.file);
	text_deinit(&logs.journal.pending);
	text_deinit(&logs.map.pending);
	text_deinit(&logs.name);
	u64map_deinit(&logs.known);
	logs = (struct logs){ 0 };
}
