/*
 * What perf adds to the kernel's <linux/perf_event.h> when it saves a recording. The source is
 * tools/perf/Documentation/perf.data-file-format.txt and tools/perf/util/header.h in Linux.
 */
#ifndef PERFMAP_PERFDATA_FORMAT_H
#define PERFMAP_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
#define PERF_MAGIC_SWAPPED 0x50455246494c4532ULL

#define PERF_FEATURE_COUNT 256
#define PERF_RECORD_SIZE_MAX 65528 /* a 16-bit size, and a multiple of 8 */
#define PERF_NAME_ALIGN 64	   /* strings in features are padded to this */
#define PERF_BUILD_ID_MAX 20

/* Set in a build-id entry that states the id's length. */
#define PERF_MISC_BUILD_ID_SIZE (1U << 15)

/*
 * Deferred call chains, which are newer than the <linux/perf_event.h> that we may be built with:
 * PERF_RECORD_CALLCHAIN_DEFERRED, PERF_CONTEXT_USER_DEFERRED, and where the attr has its bits
 * defer_callchain and defer_output.
 */
#define PERF_KERNEL_DEFERRED_CHAIN 22
#define PERF_CHAIN_DEFERRED ((uint64_t)-640)
#define PERF_ATTR_DEFER_BYTE 44
#define PERF_ATTR_DEFER_BITS 0xc0

enum perf_form {
	PERF_FORM_FILE, /* a header with offsets, the records, then the features */
	PERF_FORM_PIPE, /* only records; the first ones stand for the header */
};

enum perf_tool_record {
	PERF_TOOL_FIRST = 64, /* perf's own records start here, and have no sample_id trailer */
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_EVENT_UPDATE = 78,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
};

/* The kind of PERF_TOOL_EVENT_UPDATE that names an event. */
#define PERF_UPDATE_NAME 2

enum perf_feature {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OS_RELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_NRCPUS = 7,
	PERF_FEATURE_CMDLINE = 11,
	PERF_FEATURE_EVENT_DESC = 12,
	PERF_FEATURE_AUXTRACE = 18,
	PERF_FEATURE_SAMPLE_TIME = 21,
	PERF_FEATURE_DIR_FORMAT = 24,
	PERF_FEATURE_COMPRESSED = 27,
	PERF_FEATURE_CLOCK_DATA = 29,
	PERF_FEATURE_END_MARK = 32, /* in a pipe, an empty feature from here up ends the list */
};

struct perf_section {
	uint64_t offset;
	uint64_t size;
};

/* A pipe has only the first two fields, and says so in `size`. */
struct perf_file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* of one entry: the attr, then the section of its ids */
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section event_types;
	uint64_t features[PERF_FEATURE_COUNT / 64];
};

#define PERF_PIPE_HEADER_SIZE 16

/* Which file an MMAP2 record means. PERF_RECORD_MISC_MMAP_BUILD_ID selects the second form. */
struct perf_mmap2_identity {
	union {
		struct {
			uint32_t major;
			uint32_t minor;
			uint64_t inode;
			uint64_t generation;
		};
		struct {
			uint8_t build_id_size;
			uint8_t reserved[3];
			uint8_t build_id[PERF_BUILD_ID_MAX];
		};
	};
};

/* An entry of the build-id feature, and a record in a pipe. The file's name follows. */
struct perf_build_id_entry {
	struct perf_event_header header;
	int32_t pid;
	uint8_t id[PERF_BUILD_ID_MAX];
	uint8_t id_size;
	uint8_t reserved[3];
};

#endif
