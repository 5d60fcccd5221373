#!/usr/bin/env bats

load helpers

@test "static: each program runs in a root that holds nothing else" {
	local program

	for program in "$BUILD"/static/bin/*; do
		install -D "$program" "root/${program##*/}"
		chroot root "/${program##*/}" --version
		rm root/*
	done
}

@test "static: the bundle's programs record a Node program, and its licences are there" {
	tar -xf "$BUILD"/perfmap-*-static-*.tar.gz --strip-components=1
	[ -s licenses/libelf ]
	PATH=$WORK/bin:$PATH
	start_busy_node
	perfmap-record -F 999 -p "$PID" -- sleep 0.5
	perfmap-fold | perfmap-flame >cpu.html
	grep -q '^"JS:spin ' cpu.html
}
