/* A TCP connection to the target, with just the HTTP that the inspector's WebSocket needs. */
#ifndef PERFMAP_INJECT_INSPECTOR_CONNECTION_H
#define PERFMAP_INJECT_INSPECTOR_CONNECTION_H

#include "inject/inspector/listeners.h"

#define MAX_REPLY_SIZE MIB

/* Starts as CONNECTION_CLOSED. The socket does not block. */
struct connection {
	int fd;
	const struct target *target;
	uint64_t deadline;
};

#define CONNECTION_CLOSED ((struct connection){ .fd = -1 })

/* Connects, and sends nothing. Fails unless the other end is proven to be the target's. */
bool connection_open(struct connection *connection, const struct target *target,
		     const struct tcp_socket *listener, uint64_t deadline, struct error *err);
void connection_close(struct connection *connection);

/* `events` are those of poll(). */
bool connection_await(const struct connection *connection, short events, struct error *err);

struct http_reply {
	uint64_t status;
	uint64_t body_size;
};

/* Reads a reply's header, from its status line to the empty line. */
bool http_parse_head(struct span head, struct http_reply *out);

/* `headers` are whole lines. Reads no further than the reply's end. */
bool connection_get(const struct connection *connection, const char *path, const char *headers,
		    struct http_reply *reply, struct text *body, struct error *err);

#endif
