#include "lib/perfdata/records.h"

#include <sys/mman.h>

#define MMAP_FILE_OFFSET_AT 32 /* after the header, the pid and tid, the start and the size */

/* MMAP2 has a device, an inode and its generation, or a build id, in the same 24 bytes. */
static bool read_identity(const struct perf_record *record, struct cursor *in,
			  struct perf_mmap *mmap, struct error *err)
{
	struct perf_mmap2_identity identity;
	uint32_t protection, flags;

	if (!cursor_copy(in, &identity, sizeof(identity), err) ||
	    !cursor_u32(in, &protection, err) || !cursor_u32(in, &flags, err))
		return false;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mmap->build_id.size = MIN(identity.build_id_size, PERF_BUILD_ID_MAX);
		memcpy(mmap->build_id.bytes, identity.build_id, mmap->build_id.size);
	} else {
		mmap->inode = identity.inode;
	}
	mmap->executable = protection & PROT_EXEC;
	return true;
}

bool perf_mmap_parse(const struct perf_record *record, struct perf_mmap *mmap)
{
	struct cursor in = perf_record_body(record);
	struct error err;
	struct span path;

	*mmap = (struct perf_mmap){ .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA) };
	if (!cursor_u32(&in, &mmap->pid, &err) || !cursor_u32(&in, &mmap->tid, &err) ||
	    !cursor_u64(&in, &mmap->start, &err) || !cursor_u64(&in, &mmap->size, &err) ||
	    !cursor_u64(&in, &mmap->file_offset, &err) ||
	    (record->type == PERF_RECORD_MMAP2 && !read_identity(record, &in, mmap, &err)) ||
	    !cursor_cstring(&in, &path, &err))
		return false;
	mmap->path = path.data;
	return true;
}

size_t perf_mmap_rewrite(const struct perf_record *record, const struct perf_mmap *parsed,
			 const char *path, uint64_t file_offset, uint8_t *out)
{
	size_t path_at = (size_t)((const uint8_t *)parsed->path - record->data);
	size_t trailer_at = MIN(path_at + roundup(strlen(parsed->path) + 1, 8), record->size);
	size_t room = roundup(strlen(path) + 1, 8);
	size_t size = path_at + room + (record->size - trailer_at);
	struct perf_event_header header = { record->type, record->misc, (uint16_t)size };

	if (size > PERF_RECORD_SIZE_MAX)
		return 0;
	memcpy(out, record->data, path_at);
	memcpy(out, &header, sizeof(header));
	memcpy(out + MMAP_FILE_OFFSET_AT, &file_offset, sizeof(file_offset));
	strncpy((char *)out + path_at, path, room);
	memcpy(out + path_at + room, record->data + trailer_at, record->size - trailer_at);
	return size;
}

bool perf_comm_parse(const struct perf_record *record, struct perf_comm *comm)
{
	struct cursor in = perf_record_body(record);
	struct error err;
	struct span name;

	if (!cursor_u32(&in, &comm->pid, &err) || !cursor_u32(&in, &comm->tid, &err) ||
	    !cursor_cstring(&in, &name, &err))
		return false;
	comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	comm->name = name.data;
	return true;
}

bool perf_task_parse(const struct perf_record *record, struct perf_task *task)
{
	struct cursor in = perf_record_body(record);
	struct error err;

	return cursor_u32(&in, &task->pid, &err) && cursor_u32(&in, &task->parent_pid, &err) &&
	       cursor_u32(&in, &task->tid, &err) && cursor_u32(&in, &task->parent_tid, &err) &&
	       cursor_u64(&in, &task->time, &err);
}

uint64_t perf_lost_count(const struct perf_record *record)
{
	struct cursor in = perf_record_body(record);
	uint64_t id, count;
	struct error err;

	if (record->type == PERF_RECORD_LOST && cursor_u64(&in, &id, &err) &&
	    cursor_u64(&in, &count, &err))
		return count;
	return 0;
}
