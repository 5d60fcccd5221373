#!/usr/bin/env bats
# bats file_tags=file
# A resolved recording and its FILE.perfmap: moved, renamed, replaced, and in another user's hands.

load helpers

JS='JS:renderPage /srv/page.js:3:20'
LUA='Lua:total /srv/cart.lua:41'
OTHER='shop::Cart::total(int, bool)'

# perfmap 1.0.0 made these, in a folder that is gone, from a run of resolve-jit.
setup() {
	enter_sandbox
	tar -xJf "$FIXTURES/resolve-1.0/recording.tar.xz" --no-same-owner
}

# Each prints the JIT's functions with their numbers of samples.
by_us() { perfmap-fold -i "$1" 2>/dev/null | sed 's/.*;//' | grep -E '^(JS:|Lua:|shop::)' | sort; }
by_perf() { stacks "$1" | sed 's/.*;//' | grep -E '^(JS:|Lua:|shop::)' | sort | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\2 \1/'; }
symbol_files() { find "$1" -name '*.so' | wc -l; }

@test "a recording of 1.0.0 folds as it did, and its original resolves to the same" {
	for name in "$JS" "$LUA" "$OTHER"; do contains "$(cat expected)" "$name "; done
	diff expected <(by_us perf.data)
	perfmap-resolve -q -i perf.data.raw -o again
	diff expected <(by_us again)
	contains "$(perfmap-fold --lines --frames script 2>/dev/null)" 'JS:renderPage /srv/page.js:3 '
}

@test "a moved recording keeps its names for us, and resolving mends it for perf" {
	mkdir elsewhere
	mv perf.data elsewhere/shop.data
	mv perf.data.perfmap elsewhere/shop.data.perfmap
	rm -r perf.data.raw elsewhere/shop.data.perfmap/journals
	diff expected <(by_us elsewhere/shop.data)
	[ -z "$(by_perf elsewhere/shop.data)" ]
	run -0 perfmap-resolve -i elsewhere/shop.data --no-buildid-cache
	lacks "$output" "resolved already"
	[ ! -e .debug ]
	diff expected <(by_perf elsewhere/shop.data)
	run -0 perfmap-resolve -i elsewhere/shop.data
	contains "$output" "resolved already"
}

@test "a recording that was renamed without its folder keeps its names too" {
	mv perf.data shop.data
	diff expected <(by_us shop.data)
	perfmap-resolve -q -i shop.data --no-buildid-cache
	rm -r perf.data.perfmap
	diff expected <(by_perf shop.data)
}

@test "a recording without its folder is not called named" {
	rm -r perf.data.perfmap
	run -0 perfmap-resolve
	contains "$output" ".perfmap folder beside it"
	[[ $output =~ ([0-9.]+)%\ of\ frames\ named ]]
	holds "${BASH_REMATCH[1]} < 90"
	run -0 perfmap-fold
	contains "$output" ".perfmap folder beside it"
}

@test "symbol files are as private as the recording, and those of replaced results go" {
	chmod 600 perf.data perf.data.raw
	perfmap-resolve -q -i perf.data.raw
	[ "$(symbol_files perf.data.perfmap)" = 3 ]
	[ -z "$(find perf.data.perfmap -name '*.so' -perm /077)" ]
	cp perf.data perf.data.old
	perfmap-resolve -q -i perf.data.raw --tiers
	rm -r .debug
	diff expected <(by_perf perf.data.old)
	rm perf.data.old
	perfmap-resolve -q -i perf.data.raw
	[ "$(symbol_files perf.data.perfmap)" = 3 ]
}

@test "root does not write through another user's link" {
	mv perf.data.perfmap target
	ln -s target perf.data.perfmap
	chown -h 65534 perf.data.perfmap
	find target | sort >before
	cp perf.data kept
	run -1 perfmap-resolve -i perf.data.raw
	contains "$output" "another user's symbolic link"
	find target | sort | cmp - before
	cmp kept perf.data
}
