/* Pyroscope's HTTP API. No message holds a credential. */
#ifndef PERFMAP_PUSH_SERVER_H
#define PERFMAP_PUSH_SERVER_H

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <curl/curl.h>

struct server_options {
	const char *url;
	const char *tenant; /* these four may be NULL */
	const char *ca_file;
	const char *basic_file, *token_file;
	uint64_t timeout; /* for one request, in nanoseconds */
	uint64_t retries;
};

/* All zeroes is safe to deinit. */
struct server {
	const struct server_options *options;
	CURL *curl;
	struct curl_slist *headers;
	struct text url; /* up to where the query goes */
	struct text secret;
	struct text answer; /* the start of the last one's body */
	char failure[CURL_ERROR_SIZE];
};

enum delivery {
	DELIVERED,
	REJECTED, /* the server will never take this profile */
	DEFERRED, /* it takes none now */
};

/* For the options' parser. */
bool server_check_url(const char *url, struct error *err);
bool server_check_tenant(const char *tenant, struct error *err);

/* Reads the credentials, and sends nothing yet. */
bool server_init(struct server *server, const struct server_options *options, struct error *err);
void server_deinit(struct server *server);

/* Sends the bytes of a struct upload, and tries again for a while if that may help. */
enum delivery server_send(struct server *server, struct span upload, struct error *err);

#endif
