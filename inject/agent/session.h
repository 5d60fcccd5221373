/* What all parts of the agent share during one spell of logging. */
#ifndef PERFMAP_INJECT_AGENT_SESSION_H
#define PERFMAP_INJECT_AGENT_SESSION_H

#include "inject/agent/logs/queue.h"
#include "inject/control/protocol.h"

struct session {
	atomic_bool logging;
	atomic_uint fault; /* the first; any thread may raise it */
	atomic_uint bell;  /* the agent's thread sleeps on it */
	uint64_t started;
	struct orders orders; /* these two belong to the agent's thread */
	struct report report;
	struct queue queue;
};

extern struct session session;

static inline void session_ring(void)
{
	session.bell++;
	futex_wake(&session.bell);
}

static inline void session_fail(enum agent_fault fault)
{
	advance(&session.fault, FAULT_NONE, fault);
}

/* For the agent's thread. */
static inline void session_fail_errno(enum agent_fault fault)
{
	if (advance(&session.fault, FAULT_NONE, fault))
		session.report.error_number = (uint32_t)errno;
}

/* For a record that must not be lost: without it the logs would lie. */
static inline void session_post(const struct record *record, const void *payload)
{
	if (!queue_push(&session.queue, record, payload))
		session_fail(FAULT_OVERRUN);
}

#endif
