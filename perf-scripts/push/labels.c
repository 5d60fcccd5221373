#include "perf-scripts/push/labels.h"

#include "lib/base/utf8.h"

#include <ctype.h>

#define KEY_SIZE_MAX 1024
#define VALUE_SIZE_MAX 2048

/* Of a series' 30 labels, the server takes four, we take four, and each sample has four. */
#define USER_LABELS_MAX 18

#define CONTAINER_ID_SIZE 64
#define CONTAINER_ID_SHOWN 12 /* as `docker ps` does */
#define POD_UID_SIZE 36

static bool is_word(struct span word, const char *punctuation)
{
	for (size_t i = 0; i < word.size; i++)
		if (!isalnum((unsigned char)word.data[i]) && !strchr(punctuation, word.data[i]))
			return false;
	return word.size;
}

static bool is_value(struct span value)
{
	if (!value.size || value.size > VALUE_SIZE_MAX || span_trim(value).size != value.size)
		return false;
	for (size_t size; value.size; span_advance(&value, size)) {
		size = utf8_printable_size(value);
		if (!size || *value.data == ',' || *value.data == '}')
			return false;
	}
	return true;
}

bool labels_check_name(const char *name, struct error *err)
{
	return (is_word(span_of(name), "_.-/") && strlen(name) <= VALUE_SIZE_MAX) ||
	       error_set(err, "Pyroscope's names have only letters, digits and _ . - /");
}

static bool has_key(const struct text *labels, struct span key, size_t *count)
{
	*count = 0;
	for (struct span rest = text_span(labels); rest.size; ++*count) {
		struct span label = span_cut(&rest, ',');

		if (span_equal(span_cut(&label, '='), key))
			return true;
	}
	return false;
}

bool labels_add(struct text *labels, const char *label, struct error *err)
{
	struct span value = span_of(label), key = span_cut(&value, '=');
	size_t count;

	if (!is_word(key, "_.") || key.size > KEY_SIZE_MAX || span_starts(key, "__"))
		return error_set(
			err,
			"'%.*s' is no key: Pyroscope's have only letters, digits, _ and ., "
			"and do not start with __",
			SPAN_ARGS(key));
	if (!is_value(value))
		return error_set(err,
				 "%.*s needs a value of 1 to %d bytes of printable UTF-8, with no "
				 "comma, no } and no space at its ends",
				 SPAN_ARGS(key), VALUE_SIZE_MAX);
	if (has_key(labels, key, &count))
		return error_set(err, "%.*s is given twice", SPAN_ARGS(key));
	if (count == USER_LABELS_MAX)
		return error_set(err, "Pyroscope has room for %d labels of yours", USER_LABELS_MAX);
	text_printf(labels, "%s,", label);
	return true;
}

void labels_offer(struct text *labels, const char *key, struct span value)
{
	size_t count;

	if (is_value(value) && !has_key(labels, span_of(key), &count))
		text_printf(labels, "%s=%.*s,", key, SPAN_ARGS(value));
}

/* How many bytes at the front are hex digits, or among `also`. */
static size_t hex_size(struct span text, const char *also)
{
	size_t size = 0;

	while (size < text.size && text.data[size] &&
	       (isxdigit((unsigned char)text.data[size]) || strchr(also, text.data[size])))
		size++;
	return size;
}

/* Runtimes name a cgroup after the container's id, and the kubelet one above it "pod" and its UID.
 */
void labels_offer_cgroup(struct text *labels, struct span cgroup)
{
	char uid[POD_UID_SIZE];

	while (cgroup.size) {
		size_t size = hex_size(cgroup, "");

		if (size == CONTAINER_ID_SIZE)
			labels_offer(labels, "container",
				     (struct span){ cgroup.data, CONTAINER_ID_SHOWN });
		if (!span_skip(&cgroup, "pod")) {
			span_advance(&cgroup, MAX(size, 1));
		} else if (hex_size(cgroup, "-_") == POD_UID_SIZE) {
			/* systemd's slices have _ for each - of the UID. */
			for (size_t i = 0; i < POD_UID_SIZE; i++)
				uid[i] = (char)(cgroup.data[i] == '_' ? '-' : cgroup.data[i]);
			labels_offer(labels, "pod_uid", (struct span){ uid, POD_UID_SIZE });
		}
	}
}
