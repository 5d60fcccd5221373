perfmap-push(1)

# NAME

perfmap-push - send pprof files to Pyroscope

# SYNOPSIS

*perfmap-push --url* _URL_ *--name* _NAME_ [*--label* _KEY_=_VALUE_]... [_OPTION_]... _FILE_...

# DESCRIPTION

Posts each file, unchanged, to _URL_/ingest, with the times that the profile holds.
_-_ is standard input. It needs no privilege, and removes none of your files.

Each file is first copied to a spool, and leaves it when the server has taken it.
The spool is sent oldest first, so what an outage held up goes out with the next
run for the same URL and tenant, with the name and labels that it was given.

After a failed connection, 408, 429 or 5xx, the request is repeated, with
pauses that double from half a second, or as *Retry-After* asks, up to 30 s. If it
still fails, or times out, or on any other answer such as 401, the run ends and the
spool stays.
After 400, 413 or 422 the server will never take that profile, and it is dropped.

Certificates are always verified, and no redirect is followed. The variables
*http_proxy*, *https_proxy*, *all_proxy* and *no_proxy* work as for *curl*(1).

# OPTIONS

*--url* _URL_
	The server, with no credentials in it.

*--name* _NAME_
	The service's name: letters, digits and *\_ . - /*.

*-l*, *--label* _KEY_=_VALUE_
	A label; up to 18. A key has letters, digits, *\_* and *.*. Pyroscope's syntax
	has no escapes, so a value with a comma or *}* is refused.

*--tenant* _ID_
	The *X-Scope-OrgID* header.

*--basic-file* _FILE_, *--token-file* _FILE_
	Read _USER_:_PASSWORD_, or a bearer token, from _FILE_. Without either,
	*PERFMAP_PUSH_BASIC* or *PERFMAP_PUSH_TOKEN* is used. Credentials are in no
	message, and not in the spool.

*--ca-file* _FILE_
	Trust the certificate authorities in this PEM file.

*--timeout* _SECONDS_, *--retries* _N_
	The time for one request, 10 by default, and how often to repeat it, 3.

*--spool* _DIR_, *--spool-size* _SIZE_
	The spool, and its limit, 64M by default, beyond which the oldest profiles are
	dropped with a warning. The default is _perfmap-push_ in *STATE_DIRECTORY*,
	*XDG_STATE_HOME* or _~/.local/state_. If it cannot be written, files are still
	sent, but not kept.

*-h*, *--help*, *--version*
	Show the help or the version.

# LABELS

These are added unless you give them:

*host*
	The host's name.

*container*, *pod_uid*
	From the cgroup of the profile's processes, if those that still run here are
	all in one container.

*pod*
	The *HOSTNAME* of such a process in a pod, if we may read its environment.

Pyroscope also makes series of the samples' own labels: _process_, _pid_, _thread_ and
_tid_. Where threads come and go, drop the last with its relabelling rules.

# OTHER STORES

The files are ordinary pprof. For Parca, serve the newest one over HTTP as a scrape
target, or send it to the *WriteRaw* call of its profile store. For the OpenTelemetry
Collector, point the pprof receiver of its contrib distribution at them. Grafana
Alloy's *pyroscope.receive_http* takes this command's requests as they are. None of
these has been tried.

# LIMITS

A file, packed or not, may have 64 MiB. By default Pyroscope rejects a profile of
over 4 MiB unpacked or 16,000 distinct stacks, and one that is over an hour old; for
the first two, use shorter windows or *perfmap-export --frames script*.

The API cannot tell a repeat from a new profile. One that the server stored, but
whose answer was lost, is sent again and counts twice.

It is tested against a stand-in on loopback, which holds the rules of Pyroscope's
API reference and ingest source, and not against a real server.

# EXAMPLES

```
perfmap-record --every 60 --keep 60 -p PID -o windows --exec \\
  'perfmap-export --format pprof -i "$1" | perfmap-push --url "$URL" --name shop -'
```

# EXIT STATUS

*0*
	Everything was sent.

*1*
	Nothing was sent.

*2*
	Wrong usage.

*3*
	Some profiles were sent, and a message says what became of the others.

# SEE ALSO

*perfmap-export*(1), *perfmap-record*(1)
