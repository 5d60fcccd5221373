/* The layout of a jitdump, from tools/perf/Documentation/jitdump-specification.txt in Linux. */
#ifndef PERFMAP_MAP_JITDUMP_FORMAT_H
#define PERFMAP_MAP_JITDUMP_FORMAT_H

#include <stdint.h>

#define JITDUMP_MAGIC "DTiJ" /* a little-endian writer's */
#define JITDUMP_MAGIC_SWAPPED "JiTD"
#define JITDUMP_VERSION_MAX 2 /* the specification says 2, and perf 1, of the same layout */
#define JITDUMP_ARCH_TIMESTAMP 1
#define JITDUMP_V8_PADDING 0xdeadbeef /* what V8 puts in the header's unused field */

struct jitdump_header {
	char magic[4];
	uint32_t version;
	uint32_t size;
	uint32_t machine;
	uint32_t padding;
	uint32_t pid;
	uint64_t time;
	uint64_t flags;
};

enum jitdump_kind {
	JITDUMP_LOAD,
	JITDUMP_MOVE,
	JITDUMP_DEBUG_INFO
};

/* Starts every record, and counts in its size. */
struct jitdump_prefix {
	uint32_t kind;
	uint32_t size;
	uint64_t time;
};

/* The name and the code follow. */
struct jitdump_load {
	uint32_t pid, tid;
	uint64_t mapped_at;
	uint64_t address;
	uint64_t size;
	uint64_t index;
};

struct jitdump_move {
	uint32_t pid, tid;
	uint64_t mapped_at;
	uint64_t from;
	uint64_t to;
	uint64_t size;
	uint64_t index;
};

/* Comes before the load of its code. Entries follow. */
struct jitdump_debug_info {
	uint64_t address;
	uint64_t count;
};

/* The file's name follows. */
struct jitdump_debug_entry {
	uint64_t address;
	int32_t line;
	int32_t column;
};

#define JITDUMP_SAME_FILE "\xff"

#endif
