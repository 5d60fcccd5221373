/* What all parts of the agent share from one start of logging to its stop. */
#ifndef PERFMAP_INJECT_AGENT_SESSION_H
#define PERFMAP_INJECT_AGENT_SESSION_H

#include "inject/agent/logs/queue.h"
#include "inject/control/protocol.h"
#include "inject/limits/room.h"

struct session {
	atomic_bool logging;
	atomic_uint fault; /* the first; any thread may raise it */
	atomic_uint bell;  /* the agent's thread sleeps on it */
	atomic_uint users; /* other threads that are between session_enter() and session_leave() */
	uint64_t started;
	struct room room; /* at the start */
	struct queue *queue;
	/* The rest belongs to the agent's thread. */
	bool attached; /* an injector may have returned */
	struct orders orders;
	struct report report;
};

extern struct session session;

/* Another thread uses the queue only between these two, and only if the first returns true. */
static inline bool session_enter(void)
{
	session.users++;
	if (session.logging)
		return true;
	session.users--;
	return false;
}

static inline void session_leave(void)
{
	session.users--;
}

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
	if (!queue_push(session.queue, record, payload))
		session_fail(FAULT_OVERRUN);
	else if (queue_backlog(session.queue) > session.queue->size / 8)
		session_ring();
}

#endif
