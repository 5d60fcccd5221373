#!/usr/bin/env bats
# perfmap-push, against a stand-in for Pyroscope on loopback.
# bats file_tags=file
# shellcheck disable=SC2030,SC2031,SC2154

load helpers
load fold

setup() {
	enter_sandbox
	unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY XDG_STATE_HOME STATE_DIRECTORY
	NOW=$(date +%s)
}

# serve [KEY CERTIFICATE]
serve() {
	start_ready node "$WORKLOADS/answers/pyroscope.js" "$@"
	URL=http${1:+s}://127.0.0.1:$(cut -d ' ' -f 2 "$LOG")
}

# window FILE SECONDS-AGO [PID NAME] writes a profile that lasts a little over five seconds.
window() {
	compose <<-END
		event cpu-clock
		wall $((NOW - $2))
		comm ${3:-10} ${3:-10} ${4:-shop}
		sample 0 ${3:-10} ${3:-10} 1 4096
		at 5000000000
		sample 0 ${3:-10} ${3:-10} 1 4096
	END
	perfmap-export --format pprof -o "$1" 2>/dev/null
}

push() { perfmap-push --url "$URL" --name shop "$@"; }
accepted() { jq -sc "$1" accepted; }

@test "push: a profile arrives with its name, its own times, its labels and its tenant" {
	serve
	window a.pb.gz 100
	run -0 push --label 'note=a&b={c "d" %41+é' -l k8s.zone=eu --tenant team-1 a.pb.gz
	[ -z "$output" ]
	[ "$(accepted '.[] | [.name, .type, .from, .until, .headers["x-scope-orgid"]]')" = \
		"[\"shop\",\"process_cpu\",$((NOW - 100)),$((NOW - 94)),\"team-1\"]" ]
	[ "$(accepted '.[].labels | [.note, .["k8s.zone"], .host]')" = \
		"[\"a&b={c \\\"d\\\" %41+é\",\"eu\",\"$(uname -n)\"]" ]
	zcat a.pb.gz | perfmap-push --url "$URL/ingest/" --name shop -l host=other -
	[ "$(accepted '.[1].labels.host')" = '"other"' ]
}

@test "push: text that the server would read as something else is refused" {
	URL=http://127.0.0.1:1
	for option in '--label=a=b,c=d' '--label=a=b}' '--label=a-b=c' --label=__name__=x --label=a= \
		$'--label=a=\xff' '--name=a{b=c}' $'--tenant=a\r\nX: y' --url=file:///dev/null; do
		run -2 push "$option" a.pb.gz
	done
	run -2 push -l a=1 -l a=2 a.pb.gz
	run -2 push --url http://me:hunter2@127.0.0.1:1 a.pb.gz
	lacks "$output" hunter2
}

@test "push: credentials come from a file or the environment, and are in no message" {
	serve
	window a.pb.gz 100
	printf '\xef\xbb\xbfme:hunter2\r\n' >basic
	push --basic-file basic a.pb.gz
	PERFMAP_PUSH_TOKEN=sesame push a.pb.gz
	[ "$(accepted 'map(.headers.authorization)')" = '["Basic bWU6aHVudGVyMg==","Bearer sesame"]' ]
	echo 401 404 >answers
	for code in 401 404; do
		PERFMAP_PUSH_TOKEN=sesame run -1 push a.pb.gz
		contains "$output" "answered $code"
		lacks "$output" sesame
	done
	run -1 grep -r sesame .local
	PERFMAP_PUSH_TOKEN=$'sesame\r\nX: y' run -1 push a.pb.gz
	contains "$output" 'one line'
}

@test "push: a certificate is verified, and a proxy is used" {
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
		-keyout key.pem -out cert.pem 2>/dev/null
	serve key.pem cert.pem
	window a.pb.gz 100
	run -1 push a.pb.gz
	contains "$output" --ca-file
	push --ca-file cert.pem a.pb.gz
	serve
	http_proxy=$URL perfmap-push --url http://127.0.0.1:1 --name shop a.pb.gz
	[ "$(accepted 'map(.url[:19])')" = '["/ingest?name=shop%7","http://127.0.0.1:1/"]' ]
}

@test "push: it tries again after 429 and 5xx, in the next run after a timeout, and never after a rejection" {
	serve
	window a.pb.gz 100
	echo 429 hang >answers
	run -1 push --timeout 1 a.pb.gz
	contains "$output" 'kept for the next run'
	window old.pb.gz 7200
	echo 503 >answers
	run -3 push old.pb.gz a.pb.gz
	contains "$output" 'answered 422: profile is outside of ingestion window'
	push a.pb.gz
	[ "$(accepted length)" = 2 ]
}

@test "push: after ten windows without a server, each arrives once and in order" {
	serve
	for ago in {20..10}; do
		window same.pb.gz "$ago"
		if [ "$ago" != 10 ]; then
			echo 503 >answers
			run -1 push --retries 0 same.pb.gz
			contains "$output" 'kept for the next run'
		else
			push same.pb.gz
		fi
	done
	[ "$(accepted "map($NOW - .from)")" = '[20,19,18,17,16,15,14,13,12,11,10]' ]
	[ -z "$(find .local -type f)" ]
}

@test "push: the spool drops its oldest at its limit, and without one files still go out" {
	serve
	window old.pb.gz 30 && window new.pb.gz 20 && window last.pb.gz 10
	echo 503 >answers
	run -1 push --retries 0 --spool-size $(($(wc -c <new.pb.gz) * 2 + 100)) old.pb.gz new.pb.gz
	contains "$output" 'dropped: 1'
	push last.pb.gz
	push --spool /dev/null/none old.pb.gz
	[ "$(accepted "map($NOW - .from)")" = '[20,10,30]' ]
}

@test "push: what is no profile is refused, and the other files are sent" {
	serve
	window a.pb.gz 10
	head -c 40 a.pb.gz >cut.pb.gz
	run -3 push perf.data cut.pb.gz missing a.pb.gz
	contains "$output" 'perf.data: it is no pprof profile'
	contains "$output" 'cut.pb.gz: its gzip data is cut'
	[ "$(accepted length)" = 1 ]
}

@test "push: a process in a pod gives the container's and the pod's labels" {
	serve
	start env HOSTNAME=shop-7d4b sleep 60
	wait_until grep -qx sleep "/proc/$PID/comm"
	window a.pb.gz 10 "$PID" sleep
	printf '0::/kubepods.slice/kubepods-pod%s.slice/cri-containerd-%s.scope\n' \
		0a1b2c3d_1111_2222_3333_444455556666 "$(printf '0123456789abcdef%.0s' 1 2 3 4)" >cgroup
	unshare -m sh -c "mount --bind cgroup /proc/$PID/cgroup && perfmap-push --url $URL --name shop a.pb.gz"
	[ "$(accepted '.[].labels | [.container, .pod, .pod_uid]')" = \
		'["0123456789ab","shop-7d4b","0a1b2c3d-1111-2222-3333-444455556666"]' ]
}
