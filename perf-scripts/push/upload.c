#include "perf-scripts/push/upload.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/hash.h"
#include "perf-scripts/push/labels.h"
#include "pprof.pb-c.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>
#define ZLIB_CONST
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW (16 + MAX_WBITS)

static bool gunzip(struct span packed, struct text *out)
{
	z_stream stream = { .next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size };
	int status = inflateInit2(&stream, GZIP_WINDOW);
	char block[64 * KIB];

	while (status == Z_OK && out->size <= UPLOAD_SIZE_MAX) {
		stream.next_out = (Bytef *)block;
		stream.avail_out = sizeof(block);
		status = inflate(&stream, Z_NO_FLUSH);
		text_add(out, (struct span){ block, sizeof(block) - stream.avail_out });
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END && !out->failed;
}

static void profile_free(Pprof__Profile **profile)
{
	pprof__profile__free_unpacked(*profile, NULL);
}

static bool parse(struct span file, Pprof__Profile **profile, struct error *err)
{
	CLEANUP(text_deinit) struct text plain = { 0 };

	if (span_starts(file, GZIP_MAGIC)) {
		if (!gunzip(file, &plain))
			return error_set(err, plain.size > UPLOAD_SIZE_MAX
						      ? "it unpacks to over 64 MiB"
						      : "its gzip data is cut or damaged");
		file = text_span(&plain);
	}
	*profile = pprof__profile__unpack(NULL, file.size, (const uint8_t *)file.data);
	if (*profile && (*profile)->n_sample_types)
		return true;
	error_set(err, "it is no pprof profile");
	return error_hint(err, "make one from a recording with: perfmap-export --format pprof");
}

static const char *string_at(const Pprof__Profile *profile, int64_t index)
{
	return (uint64_t)index < profile->n_strings ? profile->strings[index] : "";
}

static const char *label_of(const Pprof__Profile *profile, const Pprof__Sample *sample,
			    const char *key)
{
	for (size_t i = 0; i < sample->n_labels; i++)
		if (strcmp(string_at(profile, sample->labels[i]->key), key) == 0)
			return string_at(profile, sample->labels[i]->text);
	return "";
}

/* The first line of /proc/PID/NAME, or all of it. Empty if it cannot be read. */
static struct span read_proc(uint64_t pid, const char *name, bool whole, struct text *buffer)
{
	char path[64];
	struct span text;

	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/%s", pid, name);
	text = file_read_at(AT_FDCWD, path, buffer) ? text_span(buffer) : span_of("");
	return whole ? text : span_cut(&text, '\n');
}

/* The kubelet gives each container the pod's name as HOSTNAME. Reading it takes the pod's rights.
 */
static void offer_pod_name(struct text *labels, uint64_t pid, struct text *buffer)
{
	for (struct span rest = read_proc(pid, "environ", true, buffer); rest.size;) {
		struct span variable = span_cut(&rest, '\0');

		if (span_skip(&variable, "HOSTNAME="))
			labels_offer(labels, "pod", variable);
	}
}

/*
 * Labels hold for a whole profile, so these are given only if its processes are all in one
 * container. A process that has ended, or whose PID another program has now, does not count.
 */
static void offer_container(struct text *labels, const Pprof__Profile *profile)
{
	CLEANUP(text_deinit) struct text buffer = { 0 };
	CLEANUP(text_deinit) struct text first = { 0 };
	CLEANUP(text_deinit) struct text own = { 0 };
	CLEANUP(u64map_deinit) struct u64map seen = { 0 };
	uint64_t pid, member = 0;

	for (size_t i = 0; i < profile->n_samples; i++) {
		const Pprof__Sample *sample = profile->samples[i];

		if (!span_to_u64(span_of(label_of(profile, sample, "pid")), &pid) ||
		    u64map_find(&seen, pid) || !u64map_entry(&seen, pid) ||
		    !span_is(read_proc(pid, "comm", false, &buffer),
			     label_of(profile, sample, "process")))
			continue;
		text_truncate(&own, 0);
		labels_offer_cgroup(member ? &own : &first,
				    read_proc(pid, "cgroup", true, &buffer));
		if (member && !span_equal(text_span(&own), text_span(&first)))
			return;
		member = pid;
	}
	labels_offer_cgroup(labels, read_proc(member, "cgroup", true, &buffer));
	if (strstr(text_string(&first), "pod_uid="))
		offer_pod_name(labels, member, &buffer);
}

static void add_series(struct text *out, const char *name, const struct text *given,
		       const Pprof__Profile *profile)
{
	CLEANUP(text_deinit) struct text labels = { 0 };
	CLEANUP(text_deinit) struct text series = { 0 };
	struct utsname machine;
	char *escaped;

	text_add(&labels, text_span(given));
	if (uname(&machine) == 0)
		labels_offer(&labels, "host", span_of(machine.nodename));
	offer_container(&labels, profile);
	text_printf(&series, "%s{%.*s}", name, (int)MAX(labels.size, 1) - 1, text_string(&labels));
	escaped = curl_easy_escape(NULL, text_string(&series), 0);
	text_printf(out, "name=%s", escaped ? escaped : "");
	out->failed |= !escaped || given->failed || labels.failed || series.failed;
	curl_free(escaped);
}

static bool make(struct upload *upload, int fd, const char *name, const struct text *labels,
		 struct error *err)
{
	CLEANUP(profile_free) Pprof__Profile *profile = NULL;
	CLEANUP(text_deinit) struct text file = { 0 };
	struct stat info;
	uint64_t end;

	if (fd < 0 || fstat(fd, &info) != 0 || !file_read_all(fd, UPLOAD_SIZE_MAX, &file))
		return error_errno(err, "cannot read it");
	if (!parse(text_span(&file), &profile, err))
		return false;
	/* A profile that does not say when it was made is taken to have ended when it was written.
	 */
	upload->start = profile->start_ns > 0 ? (uint64_t)profile->start_ns
					      : timespec_ns(info.st_mtim) -
							(uint64_t)MAX(profile->duration_ns, 0);
	end = upload->start + (uint64_t)MAX(profile->duration_ns, 1);
	add_series(&upload->bytes, name, labels, profile);
	text_printf(&upload->bytes,
		    "&from=%" PRIu64 "&until=%" PRIu64 "&format=pprof&spyName=perfmap\n",
		    upload->start / NS_PER_SECOND, (end + NS_PER_SECOND - 1) / NS_PER_SECOND);
	text_add(&upload->bytes, text_span(&file));
	return !upload->bytes.failed || error_nomem(err);
}

bool upload_make(struct upload *upload, const char *path, const char *name,
		 const struct text *labels, struct error *err)
{
	AUTO_CLOSE int fd =
		file_is_standard(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	return make(upload, fd, name, labels, err) || error_prefix(err, "%s", path);
}
