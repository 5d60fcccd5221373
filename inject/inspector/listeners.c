#include "inject/inspector/listeners.h"

#include "lib/base/file.h"
#include "lib/base/hash.h"

#include <netinet/tcp.h>

/* Node makes three event loops as it starts: for tracing, for V8's timers, and the main one. */
#define STARTUP_LOOPS 3
#define HEX_DIGITS_PER_WORD 8

struct descriptors {
	struct u64map sockets; /* descriptor numbers, by inode */
	VEC(int) loops;
	bool failed;
};

/* "ADDRESS:PORT", the address being 32-bit words as they lie in memory. */
static bool parse_end(struct span text, struct tcp_socket *out)
{
	struct span address = span_cut(&text, ':');
	size_t words = address.size / HEX_DIGITS_PER_WORD;
	uint32_t raw[4] = { 0 };
	uint64_t value;

	if (words != 1 && words != ARRAY_SIZE(raw))
		return false;
	for (size_t i = 0; i < words; i++, span_advance(&address, HEX_DIGITS_PER_WORD)) {
		if (!span_to_hex((struct span){ address.data, HEX_DIGITS_PER_WORD }, &value))
			return false;
		raw[i] = (uint32_t)value;
	}
	if (!span_to_hex(text, &value) || value > UINT16_MAX)
		return false;
	memcpy(&out->address, raw, sizeof(raw));
	out->family = words == 1 ? AF_INET : AF_INET6;
	out->port = (uint16_t)value;
	return true;
}

/* "N: LOCAL REMOTE STATE QUEUES TIMER RETRANSMITS UID TIMEOUT INODE ..." */
bool tcp_socket_parse(struct span line, struct tcp_socket *out)
{
	struct tcp_socket peer;
	uint64_t state;

	span_word(&line);
	if (!parse_end(span_word(&line), out) || !parse_end(span_word(&line), &peer) ||
	    !span_to_hex(span_word(&line), &state))
		return false;
	for (int field = 0; field < 5; field++)
		span_word(&line);
	out->peer_port = peer.port;
	out->listening = state == TCP_LISTEN;
	return span_to_u64(span_word(&line), &out->inode);
}

/* Adds the listening sockets if `port` is 0, and else all on that port. A table may be missing. */
static bool read_sockets(const struct target *target, uint16_t port, struct tcp_sockets *out)
{
	static const char *const tables[] = { "net/tcp", "net/tcp6" };
	CLEANUP(text_deinit) struct text text = { 0 };
	struct tcp_socket socket;

	out->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (!file_read_at(target->process.dir, tables[i], &text))
			continue;
		for (struct span rest = text_span(&text); rest.size;)
			if (tcp_socket_parse(span_cut(&rest, '\n'), &socket) &&
			    (port ? socket.port == port : socket.listening) &&
			    !vec_push(out, socket))
				return false;
	}
	return true;
}

static bool note_descriptor(void *context, int number, struct span link)
{
	struct descriptors *found = context;
	uint64_t inode;

	if (span_is(link, "anon_inode:[eventpoll]"))
		found->failed = !vec_push(&found->loops, number);
	else if (span_skip(&link, "socket:[") && span_to_u64(span_cut(&link, ']'), &inode))
		found->failed = !u64map_set(&found->sockets, inode, (uint64_t)number);
	return !found->failed;
}

static void descriptors_deinit(struct descriptors *found)
{
	u64map_deinit(&found->sockets);
	vec_deinit(&found->loops);
}

/* An epoll descriptor's fdinfo has a line "tfd: NUMBER ..." for each that it watches. */
static bool loop_watches(const struct target *target, int loop, uint64_t number)
{
	CLEANUP(text_deinit) struct text info = { 0 };
	uint64_t watched;
	char path[32];

	snprintf(path, sizeof(path), "fdinfo/%d", loop);
	if (!file_read_at(target->process.dir, path, &info))
		return false;
	for (struct span rest = text_span(&info); rest.size;) {
		struct span line = span_cut(&rest, '\n');

		if (span_skip(&line, "tfd:") && span_to_u64(span_word(&line), &watched) &&
		    watched == number)
			return true;
	}
	return false;
}

/*
 * The inspector has a thread and a loop of its own. So has a Worker, which we cannot tell from it.
 * Loops are ranked by their numbers, which a late one can upset by taking a number that was freed.
 */
static bool may_be_inspector(const struct target *target, const struct descriptors *own,
			     const struct tcp_socket *socket)
{
	const uint64_t *number = u64map_find(&own->sockets, socket->inode);

	if (number && socket->port == DEFAULT_INSPECTOR_PORT)
		return true;
	for (size_t i = STARTUP_LOOPS; number && i < own->loops.count; i++)
		if (loop_watches(target, own->loops.items[i], *number))
			return true;
	return false;
}

bool find_inspector_candidates(const struct target *target, struct tcp_sockets *out,
			       struct error *err)
{
	CLEANUP(descriptors_deinit) struct descriptors own = { 0 };
	size_t kept = 0;

	out->count = 0;
	if (!target_each_descriptor(target, note_descriptor, &own, err))
		return false;
	if (own.failed || (own.loops.count > STARTUP_LOOPS && !read_sockets(target, 0, out)))
		return error_nomem(err);
	vec_for_each(socket, out)
		if (may_be_inspector(target, &own, socket))
			out->items[kept++] = *socket;
	out->count = kept;
	return true;
}

bool target_has_accepted(const struct target *target, const struct tcp_socket *listener,
			 uint16_t our_port)
{
	CLEANUP(descriptors_deinit) struct descriptors own = { 0 };
	AUTO_FREE struct tcp_sockets sockets = { 0 };
	struct error ignored;

	if (!read_sockets(target, listener->port, &sockets) ||
	    !target_each_descriptor(target, note_descriptor, &own, &ignored))
		return false;
	vec_for_each(socket, &sockets)
		if (socket->peer_port == our_port && u64map_find(&own.sockets, socket->inode))
			return true;
	return false;
}

bool port_is_taken(const struct target *target, uint16_t port)
{
	AUTO_FREE struct tcp_sockets sockets = { 0 };

	read_sockets(target, port, &sockets);
	vec_for_each(socket, &sockets)
		if (socket->listening)
			return true;
	return false;
}
