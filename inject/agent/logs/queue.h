/*
 * A ring of records from any thread to the agent's. Pushing takes no lock and makes no system call,
 * so V8 never waits for us or for a disk.
 */
#ifndef PERFMAP_INJECT_AGENT_LOGS_QUEUE_H
#define PERFMAP_INJECT_AGENT_LOGS_QUEUE_H

#include "inject/agent/sys/syscalls.h"

#include <stdalign.h>

/* The pages behind the reader are given back in blocks of this size. */
#define QUEUE_BLOCK (64 * KIB)
#define MAX_NAME_SIZE (8 * KIB)
#define MAX_FRAMES 128

enum record_kind {
	RECORD_CODE,	 /* the payload is the name, then journal lines that describe the code */
	RECORD_BYTECODE, /* the same */
	RECORD_MOVE,
	RECORD_SNAPSHOT,  /* a child's listing belongs here; the payload is return addresses */
	RECORD_VISIT,	  /* the same payload, if the visit was a look */
	RECORD_DESCRIBED, /* a child's last; the payload is its struct v8_described */
	RECORD_SERVED,	  /* a thread that has loaded us has hooked itself */
};

struct thread;

struct record {
	uint32_t kind;
	uint32_t payload_size;
	uint64_t time;
	union {
		struct {
			uint64_t address;
			uint64_t size;
			union {
				uint64_t new_address;
				uint64_t name_size;
			};
		};
		struct {
			struct thread *thread;
			uint32_t outcome;
			pid_t tid;
		};
	};
};

struct queue {
	_Atomic uint64_t head; /* both count bytes, and never wrap */
	_Atomic uint64_t tail;
	size_t size;
	int give_back; /* the madvise() that frees its pages */
	uint8_t *ring;
};

/* `size` is a multiple of QUEUE_BLOCK. A shared queue stays one across a fork. NULL on failure. */
struct queue *queue_create(size_t size, bool shared);
void queue_destroy(struct queue *queue);

static inline uint64_t queue_backlog(const struct queue *queue)
{
	const uint64_t tail = queue->tail;

	return queue->head - tail;
}

static inline const void *record_payload(const struct record *record)
{
	return record + 1;
}

/* False when it is full. */
bool queue_push(struct queue *queue, const struct record *record, const void *payload);

/* The oldest record, or NULL. It stays until queue_pop(). One reader only. */
const struct record *queue_peek(struct queue *queue);
void queue_pop(struct queue *queue);

#endif
