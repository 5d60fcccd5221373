#include "inject/inspector/connection.h"

#include <poll.h>
#include <strings.h>
#include <sys/socket.h>

#define MAX_HEAD_SIZE (8 * KIB)

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* To the kernel, a connection to the wildcard address is one to this host. */
static union socket_address address_of(const struct tcp_socket *listener)
{
	if (listener->family == AF_INET)
		return (union socket_address){ .v4 = { .sin_family = AF_INET,
						       .sin_port = htons(listener->port),
						       .sin_addr = listener->address.v4 } };
	return (union socket_address){ .v6 = { .sin6_family = AF_INET6,
					       .sin6_port = htons(listener->port),
					       .sin6_addr = listener->address.v6 } };
}

bool connection_await(const struct connection *connection, short events, struct error *err)
{
	struct pollfd wanted = { .fd = connection->fd, .events = events };
	uint64_t now = monotonic_ns();
	struct timespec left = timespec_of(connection->deadline - MIN(now, connection->deadline));

	return ppoll(&wanted, 1, &left, NULL) > 0 ||
	       error_code(err, ETIMEDOUT,
			  "timed out: the main thread may be in a long native call");
}

static bool connect_to(struct connection *connection, const struct tcp_socket *listener,
		       uint16_t *our_port, struct error *err)
{
	union socket_address address = address_of(listener);
	socklen_t size = sizeof(errno);
	int failure = 0;

	connection->fd = socket(listener->family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection->fd < 0 ||
	    (connect(connection->fd, &address.any, sizeof(address)) != 0 && errno != EINPROGRESS))
		return error_errno(err, "cannot connect");
	if (!connection_await(connection, POLLOUT, err))
		return false;
	getsockopt(connection->fd, SOL_SOCKET, SO_ERROR, &failure, &size);
	errno = failure;
	size = sizeof(address);
	if (failure || getsockname(connection->fd, &address.any, &size) != 0)
		return error_errno(err, "cannot connect");
	*our_port = ntohs(listener->family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
	return true;
}

bool connection_open(struct connection *connection, const struct target *target,
		     const struct tcp_socket *listener, uint64_t deadline, struct error *err)
{
	uint16_t our_port;

	*connection = (struct connection){ .fd = -1, .target = target, .deadline = deadline };
	if (!connect_to(connection, listener, &our_port, err))
		return false;
	/* The target listening there proves too little: others can share a port, or take it over.
	 */
	while (!target_has_accepted(target, listener, our_port)) {
		if (monotonic_ns() > deadline || !process_is_alive(&target->process))
			return error_set(err,
					 "it is not the process that accepts connections there");
		sleep_ns(NS_PER_MS);
	}
	return true;
}

void connection_close(struct connection *connection)
{
	close_pointee(&connection->fd);
}

bool http_parse_head(struct span head, struct http_reply *out)
{
	struct span line = span_cut(&head, '\n');

	*out = (struct http_reply){ 0 };
	if (!span_starts(span_word(&line), "HTTP/1.") ||
	    !span_to_u64(span_word(&line), &out->status))
		return false;
	while (head.size) {
		struct span name;

		line = span_cut(&head, '\n');
		name = span_cut(&line, ':');
		if (name.size == strlen("Content-Length") &&
		    strncasecmp(name.data, "Content-Length", name.size) == 0)
			return span_to_u64(span_trim(span_cut(&line, '\r')), &out->body_size) &&
			       out->body_size <= MAX_REPLY_SIZE;
	}
	return true;
}

static bool receive(const struct connection *connection, size_t most, struct text *out,
		    struct error *err)
{
	char buffer[4 * KIB];
	ssize_t count;

	if (!connection_await(connection, POLLIN, err))
		return false;
	count = recv(connection->fd, buffer, MIN(most, sizeof(buffer)), 0);
	if (count <= 0)
		return error_set(err, "it closed the connection");
	text_add(out, (struct span){ buffer, (size_t)count });
	return !out->failed || error_nomem(err);
}

bool connection_get(const struct connection *connection, const char *path, const char *headers,
		    struct http_reply *reply, struct text *body, struct error *err)
{
	CLEANUP(text_deinit) struct text head = { 0 };

	if (dprintf(connection->fd, "GET %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", path, headers) <
	    0)
		return error_errno(err, "cannot send");
	/* We read one byte at a time, since WebSocket frames may follow the header. */
	while (!span_ends(text_span(&head), "\r\n\r\n") && head.size < MAX_HEAD_SIZE)
		if (!receive(connection, 1, &head, err))
			return false;
	if (!http_parse_head(text_span(&head), reply))
		return error_set(err, "its answer is not HTTP");
	while (body->size < reply->body_size)
		if (!receive(connection, reply->body_size - body->size, body, err))
			return false;
	return true;
}
