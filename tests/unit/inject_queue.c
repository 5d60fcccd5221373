/* The agent's queue. It is no part of the injector, so it is compiled in here. */
#include "inject/agent/logs/queue.c" // NOLINT(bugprone-suspicious-include)
#include "tests/unit/unit.h"

#include <pthread.h>
#include <sched.h>

#define WRITERS 3
/* Enough to go round the ring more than once. */
#define RECORDS_EACH 30000
#define LONGEST 1500

#define QUEUE_SIZE (8 * MIB)
/* Several blocks. */
#define MAX_PAYLOAD (200 * KIB)

static struct queue *shared;

static uint32_t size_for(uint64_t serial)
{
	return (uint32_t)(serial * 7919 % LONGEST);
}

static void *write_records(void *number)
{
	char payload[LONGEST];

	for (uint64_t serial = 0; serial < RECORDS_EACH; serial++) {
		const struct record record = { .payload_size = size_for(serial),
					       .time = serial,
					       .address = *(uint64_t *)number };

		memset(payload, (int)(serial | 1), sizeof(payload));
		while (!queue_push(shared, &record, payload))
			sched_yield();
	}
	return NULL;
}

static bool is_intact(const struct record *record)
{
	const uint8_t *payload = record_payload(record);
	uint32_t size = record->payload_size;

	return size == size_for(record->time) &&
	       (!size || (payload[0] == (uint8_t)(record->time | 1) &&
			  memcmp(payload, payload + 1, size - 1) == 0));
}

static void records_of_many_writers_arrive_whole_and_in_order(void)
{
	uint64_t numbers[WRITERS], next[WRITERS] = { 0 };
	pthread_t writers[WRITERS];
	const struct record *record;

	for (size_t i = 0; i < WRITERS; i++) {
		numbers[i] = i;
		REQUIRE(pthread_create(&writers[i], NULL, write_records, &numbers[i]) == 0);
	}
	for (size_t count = 0; count < (size_t)WRITERS * RECORDS_EACH; count++) {
		while (!(record = queue_peek(shared)))
			sched_yield();
		CHECK(is_intact(record) && record->time == next[record->address % WRITERS]++);
		queue_pop(shared);
	}
	for (size_t i = 0; i < WRITERS; i++)
		pthread_join(writers[i], NULL);
	CHECK(shared->head > QUEUE_SIZE && !queue_peek(shared));
}

static void a_full_queue_refuses_and_loses_nothing(void)
{
	static const char payload[MAX_PAYLOAD] = { 1 };
	struct record record = { .payload_size = MAX_PAYLOAD };
	const struct record *oldest;
	uint64_t read = 0;

	while (queue_push(shared, &record, payload))
		record.time++;
	CHECK(record.time > QUEUE_SIZE / MAX_PAYLOAD * 9 / 10);
	/* It stays nearly full while the reader gives blocks back. */
	for (; (oldest = queue_peek(shared)); read++) {
		CHECK(oldest->time == read && *(const char *)record_payload(oldest) == 1);
		queue_pop(shared);
		if (read < 100 && queue_push(shared, &record, payload))
			record.time++;
	}
	CHECK_EQUAL(read, record.time);
}

int main(void)
{
	shared = queue_create(QUEUE_SIZE, true);
	RUN(records_of_many_writers_arrive_whole_and_in_order);
	RUN(a_full_queue_refuses_and_loses_nothing);
	queue_destroy(shared);
	return unit_finish();
}
