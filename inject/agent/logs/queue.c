#include "inject/agent/logs/queue.h"

#include <string.h>
#include <sys/mman.h>

/* Each record follows a word that holds their joint size: 0 until the record is whole. */
#define WORD sizeof(uint64_t)
/* This bit of the word marks padding, where a record did not fit before the ring's end. */
#define FILLER 1

struct queue *queue_create(size_t size, bool shared)
{
	struct queue *queue = sys_map(QUEUE_BLOCK + size, shared ? MAP_SHARED : MAP_PRIVATE);

	if (!queue)
		return NULL;
	queue->size = size;
	queue->give_back = shared ? MADV_REMOVE : MADV_DONTNEED;
	queue->ring = (uint8_t *)queue + QUEUE_BLOCK;
	return queue;
}

void queue_destroy(struct queue *queue)
{
	if (queue)
		sys_unmap(queue, QUEUE_BLOCK + queue->size);
}

static _Atomic uint64_t *word_at(struct queue *queue, uint64_t position)
{
	return (_Atomic uint64_t *)&queue->ring[position % queue->size];
}

bool queue_push(struct queue *queue, const struct record *record, const void *payload)
{
	uint64_t size = WORD + sizeof(*record) + roundup(record->payload_size, WORD);
	uint64_t head = queue->head, filler;
	struct record *copy;

	do {
		uint64_t room = queue->size - head % queue->size;

		filler = room < size ? room : 0;
		/* The reader's whole block is out of bounds: it is about to be given back. */
		if (head + filler + size + QUEUE_BLOCK > queue->tail + queue->size)
			return false;
	} while (!atomic_compare_exchange_weak(&queue->head, &head, head + filler + size));

	if (filler)
		*word_at(queue, head) = filler | FILLER;
	head += filler;
	copy = (struct record *)(word_at(queue, head) + 1);
	*copy = *record;
	if (payload)
		memcpy(copy + 1, payload, record->payload_size);
	/* This publishes the record. The store to `tail` likewise publishes a cleared place. */
	atomic_store_explicit(word_at(queue, head), size, memory_order_release);
	return true;
}

const struct record *queue_peek(struct queue *queue)
{
	for (;;) {
		_Atomic uint64_t *word = word_at(queue, queue->tail);
		uint64_t size = *word;

		if (!(size & FILLER))
			return size ? (const struct record *)(word + 1) : NULL;
		queue_pop(queue);
	}
}

void queue_pop(struct queue *queue)
{
	uint64_t tail = queue->tail, size = *word_at(queue, tail) & ~(uint64_t)FILLER;
	uint64_t block = tail % queue->size / QUEUE_BLOCK * QUEUE_BLOCK;
	uint64_t passed = (tail % QUEUE_BLOCK + size) / QUEUE_BLOCK * QUEUE_BLOCK;

	memset(&queue->ring[tail % queue->size], 0, size);
	if (passed)
		syscall(SYS_madvise, &queue->ring[block], passed, queue->give_back);
	queue->tail = tail + size;
}
