/* The target's TCP sockets, from its descriptors and its network namespace's tables. */
#ifndef PERFMAP_INJECT_INSPECTOR_LISTENERS_H
#define PERFMAP_INJECT_INSPECTOR_LISTENERS_H

#include "inject/checks/target.h"

#include <netinet/in.h>

/* The inspector's port, unless Node was given another. */
#define DEFAULT_INSPECTOR_PORT 9229

struct tcp_socket {
	int family;
	union {
		struct in_addr v4;
		struct in6_addr v6;
	} address;
	uint16_t port;
	uint16_t peer_port;
	bool listening;
	uint64_t inode;
};

struct tcp_sockets {
	struct tcp_socket *items;
	size_t count;
	size_t capacity;
};

/* One line of /proc/net/tcp or tcp6. */
bool tcp_socket_parse(struct span line, struct tcp_socket *out);

/*
 * Replaces `out` with the target's listening sockets that could be its inspector's. The ports that
 * the main thread serves are the application's, and we send them nothing.
 */
bool find_inspector_candidates(const struct target *target, struct tcp_sockets *out,
			       struct error *err);

/* Says whether it is the target that has accepted our connection from `our_port`. */
bool target_has_accepted(const struct target *target, const struct tcp_socket *listener,
			 uint16_t our_port);

/* Says whether anyone listens on that port in the target's network namespace. */
bool port_is_taken(const struct target *target, uint16_t port);

#endif
