#!/usr/bin/env bats

load helpers

PACKAGE=$(echo "$BUILD"/perfmap_*.deb)

@test "deb: lintian finds no error and no warning" {
	lintian --allow-root --fail-on error,warning "$PACKAGE"
}

@test "deb: it depends on perf and on the package of each library that it loads" {
	local depends library

	depends=" $(dpkg-deb -f "$PACKAGE" Depends | sed 's/ ([^)]*)//g; s/,//g') "
	contains "$depends" ' linux-perf '
	dpkg -x "$PACKAGE" root
	for library in $(objdump -p root/usr/bin/* root/usr/lib/perfmap/*.so |
		awk '$1 == "NEEDED" && !seen[$2]++ { print $2 }'); do
		contains "$depends" " $(dpkg -S "*-linux-gnu/$library" | cut -d: -f1 | head -n 1) "
	done
}

@test "deb: what it holds records a Node program" {
	dpkg -x "$PACKAGE" root
	PATH=$WORK/root/usr/bin:$PATH
	start_busy_node
	perfmap-record -F 999 -p "$PID" -- sleep 0.5
	PERF_EXEC_PATH=$WORK/root/usr/lib/perf-core perf script --dlfilter perfmap-fold.so >folded
	grep -q 'JS:spin ' folded
}
