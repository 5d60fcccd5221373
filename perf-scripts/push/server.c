#include "perf-scripts/push/server.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/utf8.h"

#include <ctype.h>
#include <fcntl.h>

#define ANSWER_SIZE_MAX 300
#define SECRET_SIZE_MAX (64 * KIB)
#define TENANT_SIZE_MAX 150
#define FIRST_PAUSE (500 * NS_PER_MS)
#define PAUSE_MAX (30 * NS_PER_SECOND)

bool server_check_url(const char *url, struct error *err)
{
	struct span rest = span_of(url);

	if (!span_skip(&rest, "http://") && !span_skip(&rest, "https://"))
		return error_set(err, "it must start with http:// or https://");
	if (memchr(rest.data, '@', rest.size)) {
		error_set(err, "it must hold no credentials, since anyone can see arguments");
		return error_hint(
			err,
			"put USER:PASSWORD in $PERFMAP_PUSH_BASIC, or in a file for --basic-file");
	}
	return (rest.size && !strpbrk(url, "?# ")) ||
	       error_set(err, "give the server's address alone, as in http://localhost:4040");
}

/* The rule is that of Pyroscope's page on tenant ids. */
bool server_check_tenant(const char *tenant, struct error *err)
{
	size_t size = 0;

	while (tenant[size] &&
	       (isalnum((unsigned char)tenant[size]) || strchr("!-_.*'()", tenant[size])))
		size++;
	return (size && !tenant[size] && size <= TENANT_SIZE_MAX) ||
	       error_set(err, "a tenant has up to %d letters, digits and ! - _ . * ' ( )",
			 TENANT_SIZE_MAX);
}

/* Without what an editor puts around a line: a byte order mark, spaces and line ends. */
static bool take_secret(struct server *server, struct span text, struct error *err)
{
	span_skip(&text, "\xef\xbb\xbf");
	while (text.size && isspace((unsigned char)text.data[0]))
		span_advance(&text, 1);
	while (text.size && isspace((unsigned char)text.data[text.size - 1]))
		text.size--;
	text_add(&server->secret, text);
	for (size_t size; text.size; span_advance(&text, size))
		if (!(size = utf8_printable_size(text)))
			return error_set(err, "it must be one line of UTF-8");
	return server->secret.size || error_set(err, "it is empty");
}

static bool read_secret(struct server *server, const char *path, const char *variable,
			struct error *err)
{
	CLEANUP(text_deinit) struct text file = { 0 };
	AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	const char *value = getenv(variable);

	if (path && (fd < 0 || !file_read_all(fd, SECRET_SIZE_MAX, &file)))
		return error_errno(err, "%s", path);
	return take_secret(server, path || !value ? text_span(&file) : span_of(value), err) ||
	       error_prefix(err, "%s", path ? path : variable);
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

static bool add_header(struct server *server, const char *name, const char *value,
		       struct error *err)
{
	CLEANUP(text_deinit) struct text line = { 0 };
	struct curl_slist *longer;

	text_printf(&line, "%s%s", name, value);
	longer = line.failed ? NULL : curl_slist_append(server->headers, line.data);
	if (longer)
		server->headers = longer;
	return longer || error_nomem(err);
}

static bool set_credentials(struct server *server, struct error *err)
{
	const struct server_options *options = server->options;
	const bool in_file = options->basic_file || options->token_file;
	const bool basic = in_file ? options->basic_file != NULL : is_set("PERFMAP_PUSH_BASIC");
	const bool token = in_file ? options->token_file != NULL : is_set("PERFMAP_PUSH_TOKEN");

	if (basic && token)
		return error_set(err, "there are both basic credentials and a token; give one");
	if (token)
		return read_secret(server, options->token_file, "PERFMAP_PUSH_TOKEN", err) &&
		       add_header(server, "Authorization: Bearer ", text_string(&server->secret),
				  err);
	if (!basic)
		return true;
	if (!read_secret(server, options->basic_file, "PERFMAP_PUSH_BASIC", err))
		return false;
	curl_easy_setopt(server->curl, CURLOPT_USERPWD, text_string(&server->secret));
	return strchr(text_string(&server->secret), ':') ||
	       error_set(err, "basic credentials are USER:PASSWORD, with the colon");
}

static size_t take_answer(char *data, size_t size, size_t count, void *context)
{
	struct server *server = context;

	if (server->answer.size < ANSWER_SIZE_MAX + server->secret.size)
		text_add(&server->answer, (struct span){ data, size * count });
	return size * count;
}

/* libcurl verifies certificates, follows no redirect and honours the proxy variables by default. */
bool server_init(struct server *server, const struct server_options *options, struct error *err)
{
	struct span base = span_of(options->url);

	*server = (struct server){ options, .curl = curl_easy_init() };
	base.size -= span_ends(base, "/");
	text_printf(&server->url, "%.*s%s", SPAN_ARGS(base),
		    span_ends(base, "/ingest") ? "" : "/ingest");
	if (!server->curl || server->url.failed)
		return error_nomem(err);
	if (!set_credentials(server, err) ||
	    !add_header(server, "Content-Type: ", "application/octet-stream", err) ||
	    (options->tenant && !add_header(server, "X-Scope-OrgID: ", options->tenant, err)))
		return false;
	curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, server->headers);
	curl_easy_setopt(server->curl, CURLOPT_USERAGENT, "perfmap-push/" PERFMAP_VERSION);
	curl_easy_setopt(server->curl, CURLOPT_TIMEOUT_MS,
			 (long)(options->timeout / NS_PER_MS + 1));
	curl_easy_setopt(server->curl, CURLOPT_WRITEFUNCTION, take_answer);
	curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, server);
	curl_easy_setopt(server->curl, CURLOPT_ERRORBUFFER, server->failure);
	if (options->ca_file)
		curl_easy_setopt(server->curl, CURLOPT_CAINFO, options->ca_file);
	return true;
}

void server_deinit(struct server *server)
{
	curl_easy_cleanup(server->curl);
	curl_slist_free_all(server->headers);
	text_deinit(&server->url);
	text_deinit(&server->secret);
	text_deinit(&server->answer);
}

static void explain_status(struct server *server, long status, struct error *err)
{
	const char *secret = text_string(&server->secret), *password = strchr(secret, ':');
	struct span answer = text_span(&server->answer);

	/* A proxy may quote the request that it refuses. */
	if (status == 401 || status == 403 || strcasestr(answer.data, "authorization") ||
	    (*secret && strstr(answer.data, password ? password + 1 : secret)))
		answer.size = 0;
	answer = span_cut(&answer, '\n');
	answer.size = MIN(answer.size, ANSWER_SIZE_MAX);
	error_set(err, "%s answered %ld%s%.*s", server->url.data, status, answer.size ? ": " : "",
		  SPAN_ARGS(answer));
	if (status == 401 || status == 403)
		error_hint(err, *secret ? "check the credentials and the tenant"
					: "give credentials with --basic-file or --token-file");
}

/*
 * Sets `*again` if the same request may succeed in a moment. A timeout is left to the next run:
 * several in a row would outlast a window, and the windows behind it would never reach the spool.
 */
static enum delivery attempt(struct server *server, bool *again, struct error *err)
{
	long status = 0;
	CURLcode code;

	text_truncate(&server->answer, 0);
	code = curl_easy_perform(server->curl);
	if (code != CURLE_OK) {
		*again = code != CURLE_OPERATION_TIMEDOUT &&
			 code != CURLE_PEER_FAILED_VERIFICATION &&
			 code != CURLE_SSL_CACERT_BADFILE && code != CURLE_URL_MALFORMAT;
		error_set(err, "%s: %s", server->url.data,
			  *server->failure ? server->failure : curl_easy_strerror(code));
		if (code == CURLE_PEER_FAILED_VERIFICATION && !server->options->ca_file)
			error_hint(err, "for an authority of your own, give --ca-file");
		return DEFERRED;
	}
	curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
	*again = status == 408 || status == 429 || status >= 500;
	if (status / 100 == 2)
		return DELIVERED;
	explain_status(server, status, err);
	/* These are Pyroscope's answers to a bad series, a large body and a bad or old profile. */
	return status == 400 || status == 413 || status == 422 ? REJECTED : DEFERRED;
}

/* A random part keeps a fleet's hosts from coming back all at once. */
static uint64_t pause_before(const struct server *server, uint64_t retry)
{
	uint64_t pause = FIRST_PAUSE << MIN(retry, 8);
	curl_off_t asked = 0;

	curl_easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &asked);
	pause = MAX(pause + monotonic_ns() * 1000 % (pause / 2),
		    (uint64_t)MIN(MAX(asked, 0), 3600) * NS_PER_SECOND);
	return MIN(pause, PAUSE_MAX);
}

enum delivery server_send(struct server *server, struct span upload, struct error *err)
{
	CLEANUP(text_deinit) struct text url = { 0 };
	struct span query = span_cut(&upload, '\n');

	text_printf(&url, "%s?%.*s", server->url.data, SPAN_ARGS(query));
	curl_easy_setopt(server->curl, CURLOPT_URL, text_string(&url));
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)upload.size);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, upload.data);
	for (uint64_t retry = 0;; retry++) {
		bool again;
		enum delivery result = attempt(server, &again, err);

		if (!again || retry == server->options->retries)
			return result;
		sleep_ns(pause_before(server, retry));
	}
}
