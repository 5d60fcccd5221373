/* A session with Node's inspector, in the Chrome DevTools protocol. */
#ifndef PERFMAP_INJECT_INSPECTOR_DEVTOOLS_H
#define PERFMAP_INJECT_INSPECTOR_DEVTOOLS_H

#include "inject/inspector/connection.h"

struct json_t;
struct wslay_event_context;

/* Starts as DEVTOOLS_CLOSED. */
struct devtools {
	struct connection connection;
	struct wslay_event_context *websocket;
	int request; /* the id of the latest request */
	struct json_t *answer;
};

#define DEVTOOLS_CLOSED ((struct devtools){ .connection.fd = -1 })

/* Fails if what listens there is no inspector, or is not the target's. */
bool devtools_open(struct devtools *session, const struct target *target,
		   const struct tcp_socket *listener, uint64_t deadline, struct error *err);
void devtools_close(struct devtools *session);

/* Runs JavaScript in the main thread, with require(). Gives its result, which must be a string. */
bool devtools_evaluate(struct devtools *session, const char *expression, struct text *result,
		       struct error *err);

#endif
