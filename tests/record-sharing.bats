#!/usr/bin/env bats
# Who may read a recording's files, which of them stay, and perfmap-pack.

load helpers
load record

@test "record: its files are private, and those of old recordings do not pile up" {
	printf '[buildid]\ndir = /dev/null\n' >.perfconfig
	for name in first second third; do
		perfmap-record -q -- luajit -e "function $name() for _ = 1, 3e7 do end end jit.off() $name()"
	done
	[ -z "$(find perf.data* ! -type l -perm /077)" ]
	[ "$(find perf.data* -name lua.so | wc -l)" = 2 ]
	run -1 grep -rq first perf.data*.perfmap
	# With no build-id cache, perf has only the path that the earlier recording was resolved with.
	stacks perf.data.old | grep -q Lua:second
}

@test "record: a kill before sampling begins leaves the earlier recordings under their names" {
	hold_perf
	echo last >perf.data
	echo first >perf.data.old
	start perfmap-record --perf ./slow-perf -- true
	wait_until test -e held
	end_tree "$PID"
	[ "$(echo perf.data*) $(cat perf.data*)" = $'perf.data perf.data.old last\nfirst' ]
	perfmap-record -q -- true
	[ "$(cat perf.data.old)" = last ]
	[ -z "$(find . -name '.perf.data*')" ]
}

@test "record: as root in another user's folder, nothing is written where that user's links point" {
	open_to_user
	mkdir elsewhere
	start sleep 60
	for name in perf.data.perfmap .perf.data.new.perfmap; do
		"${AS_USER[@]}" ln -s elsewhere "$name"
		run -1 perfmap-record -p "$PID" -- true
		rm "$name"
	done
	hold_perf
	start perfmap-record --perf ./slow-perf -p "$PID" -- true
	export RECORD=$PID
	wait_until test -e held
	"${AS_USER[@]}" ln -s elsewhere/raw perf.data.raw
	echo >go
	recording_ends_with 1
	[ -z "$(ls -A elsewhere)" ]
}

@test "pack: the archive has every name and no secret, for another user, elsewhere, under another name" {
	open_to_user
	mkdir -m 700 private
	cp "$(command -v node)" private
	cat >private/app.js <<-'JS'
		const password = 'hunter2-in-source';
		function busy() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += i % 7; return sum; }
		for (const end = Date.now() + 400; Date.now() < end; ) busy(password);
		//# sourceMappingURL=app.js.map
	JS
	echo '{"version":3,"sources":["app.ts"],"sourcesContent":["hunter2-in-map"],"mappings":"AAAA;AACA;AACA"}' >private/app.js.map
	(cd private && HOME=$PWD perfmap-record -q -- ./node app.js hunter2-on-the-stack && perfmap-pack -o ../incident.tar.gz)
	grep -rq hunter2 private/perf.data.perfmap
	run -1 perfmap-pack -i private/perf.data.raw -o refused.tar.gz
	contains "$output" 'secrets'
	[ ! -e refused.tar.gz ]
	rm -r private
	"${AS_USER[@]}" sh -ec 'tar xf incident.tar.gz; mv incident/perf.data sent.data; mv incident/perf.data.perfmap sent.data.perfmap'
	run -1 grep -rqa -e hunter2 -e 'function lazyLoad' sent.data*
	"${AS_USER[@]}" perfmap-fold -i sent.data | grep -q 'node::Start.*JS:busy'
	"${AS_USER[@]}" perfmap-resolve -q -i sent.data
	stacks sent.data -f | grep -q 'node::Start.*JS:busy'
}

# bats test_tags=file
@test "pack: a missing file, a file that is no recording and standard input are explained" {
	run -1 perfmap-pack
	contains "$output" 'perf.data: No such file'
	echo text >perf.data
	TMPDIR=$WORK run -1 perfmap-pack
	run -1 perfmap-pack -o perf.data
	run -2 perfmap-pack -i -
	[ "$(ls) $(cat perf.data)" = 'perf.data text' ]
}
