#include "inject/inspector/devtools.h"

#include <jansson.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <wslay/wslay.h>

#define HTTP_OK 200
#define HTTP_SWITCHING_PROTOCOLS 101
#define MAX_ID_SIZE 64

/* The key guards against caching proxies, and there is none between us, so any will do. */
static const char upgrade_headers[] =
	"Upgrade: websocket\r\n"
	"Connection: Upgrade\r\n"
	"Sec-WebSocket-Key: cGVyZm1hcC1pbmplY3QtMQ==\r\n"
	"Sec-WebSocket-Version: 13\r\n";

static ssize_t transferred(wslay_event_context_ptr websocket, ssize_t count)
{
	if (count > 0)
		return count;
	wslay_event_set_error(websocket, count < 0 && errno == EAGAIN ? WSLAY_ERR_WOULDBLOCK
								      : WSLAY_ERR_CALLBACK_FAILURE);
	return -1;
}

static ssize_t on_receive(wslay_event_context_ptr websocket, uint8_t *out, size_t size, int flags,
			  void *session)
{
	(void)flags;
	return transferred(websocket,
			   recv(((struct devtools *)session)->connection.fd, out, size, 0));
}

static ssize_t on_send(wslay_event_context_ptr websocket, const uint8_t *data, size_t size,
		       int flags, void *session)
{
	(void)flags;
	return transferred(websocket, send(((struct devtools *)session)->connection.fd, data, size,
					   MSG_NOSIGNAL));
}

static int on_mask(wslay_event_context_ptr websocket, uint8_t *out, size_t size, void *session)
{
	(void)websocket;
	(void)session;
	return getrandom(out, size, 0) == (ssize_t)size ? 0 : -1;
}

/* The inspector also sends events, which have no id and are skipped. */
static void on_message(wslay_event_context_ptr websocket,
		       const struct wslay_event_on_msg_recv_arg *message, void *context)
{
	struct devtools *session = context;
	json_t *json = json_loadb((const char *)message->msg, message->msg_length, 0, NULL);

	(void)websocket;
	if (!session->answer && json_integer_value(json_object_get(json, "id")) == session->request)
		session->answer = json;
	else
		json_decref(json);
}

/* The WebSocket's path is a random id, which the inspector tells to anyone who asks. */
static bool ask_path(struct devtools *session, char path[MAX_ID_SIZE], struct error *err)
{
	CLEANUP(text_deinit) struct text body = { 0 };
	json_auto_t *list = NULL;
	struct http_reply reply;
	const char *id, *type;

	if (!connection_get(&session->connection, "/json/list", "", &reply, &body, err))
		return false;
	list = json_loadb(text_string(&body), body.size, 0, NULL);
	if (reply.status != HTTP_OK ||
	    json_unpack(list, "[{s:s, s:s}]", "id", &id, "type", &type) != 0 ||
	    strcmp(type, "node") != 0 || id[strspn(id, "0123456789abcdef-")])
		return error_set(err, "it does not tell an inspector's address");
	snprintf(path, MAX_ID_SIZE, "/%s", id);
	return true;
}

bool devtools_open(struct devtools *session, const struct target *target,
		   const struct tcp_socket *listener, uint64_t deadline, struct error *err)
{
	static const struct wslay_event_callbacks callbacks = { .recv_callback = on_receive,
								.send_callback = on_send,
								.genmask_callback = on_mask,
								.on_msg_recv_callback =
									on_message };
	CLEANUP(text_deinit) struct text body = { 0 };
	struct connection *connection = &session->connection;
	struct http_reply reply;
	char path[MAX_ID_SIZE];

	devtools_close(session);
	if (!connection_open(connection, target, listener, deadline, err) ||
	    !ask_path(session, path, err))
		return false;
	connection_close(connection);
	if (!connection_open(connection, target, listener, deadline, err) ||
	    !connection_get(connection, path, upgrade_headers, &reply, &body, err))
		return false;
	if (reply.status != HTTP_SWITCHING_PROTOCOLS)
		return error_set(err, "it refused a WebSocket");
	if (wslay_event_context_client_init(&session->websocket, &callbacks, session) != 0)
		return error_nomem(err);
	wslay_event_config_set_max_recv_msg_length(session->websocket, MAX_REPLY_SIZE);
	return true;
}

void devtools_close(struct devtools *session)
{
	wslay_event_context_free(session->websocket);
	json_decref(session->answer);
	connection_close(&session->connection);
	*session = DEVTOOLS_CLOSED;
}

static bool queue_evaluation(struct devtools *session, const char *expression)
{
	json_auto_t *request = json_pack("{s:i, s:s, s:{s:s, s:b, s:b}}", "id", ++session->request,
					 "method", "Runtime.evaluate", "params", "expression",
					 expression, "includeCommandLineAPI", true, "silent", true);
	AUTO_FREE char *text = json_dumps(request, JSON_COMPACT);
	struct wslay_event_msg message = { WSLAY_TEXT_FRAME, (uint8_t *)text,
					   text ? strlen(text) : 0 };

	return text && wslay_event_queue_msg(session->websocket, &message) == 0;
}

static bool await_answer(struct devtools *session, struct error *err)
{
	wslay_event_context_ptr websocket = session->websocket;

	while (!session->answer) {
		short events = wslay_event_want_write(websocket) ? POLLIN | POLLOUT : POLLIN;

		if (!connection_await(&session->connection, events, err))
			return false;
		if ((wslay_event_send(websocket) != 0 || wslay_event_recv(websocket) != 0 ||
		     !wslay_event_want_read(websocket)) &&
		    !session->answer)
			return error_code(err, ECONNRESET, "it closed the connection");
	}
	return true;
}

bool devtools_evaluate(struct devtools *session, const char *expression, struct text *result,
		       struct error *err)
{
	const char *value, *description;
	json_t *object;

	json_decref(session->answer);
	session->answer = NULL;
	if (!queue_evaluation(session, expression))
		return error_nomem(err);
	if (!await_answer(session, err))
		return false;
	object = json_object_get(json_object_get(session->answer, "result"), "result");
	value = json_string_value(json_object_get(object, "value"));
	description = json_string_value(json_object_get(object, "description"));
	if (!value)
		return error_set(err, "%.*s", description ? (int)strcspn(description, "\n") : -1,
				 description ? description : "it gave no result");
	text_add(result, span_of(value));
	return true;
}
