#!/usr/bin/env bats
# make install and uninstall. Nothing here touches the machine's own folders.

load helpers

SOURCE=${TESTS%/*}

# make_in FOLDER ARGUMENT... runs make as a user would, not as part of the make that runs us.
make_in() { env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS make -s -C "$@"; }

# Installs or uninstalls the build that is under test.
run_make() { make_in "$SOURCE" B="$(realpath --relative-base="$SOURCE" "$BUILD")" "$@"; }

files_in() { (cd "$1" && find . ! -type d | sort); }

# offers WORD... prints what Tab offers for the last word, from the completions in prefix/.
offers() {
	bash -c 'source "prefix/share/bash-completion/completions/$1"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		read -ra rule < <(complete -p "$1")
		"${rule[-2]}" "$1" "${*: -1}" "${*: -2:1}"
		echo " ${COMPREPLY[*]} "' - "$@"
}

@test "install: from a clone that is then deleted, a PID becomes a flame graph" {
	# What is under test may not be committed, so it is committed to a repository of its own.
	git init -q --bare origin
	git -C "$SOURCE" --git-dir="$WORK/origin" --work-tree=. add -A
	git -C "$SOURCE" --git-dir="$WORK/origin" --work-tree=. -c user.name=test \
		-c user.email=test@localhost commit -qm snapshot
	git clone -q "file://$WORK/origin" clone
	make_in clone -j"$(nproc)" CFLAGS=-O0 install PREFIX="$WORK/my prefix" PERF_EXEC_DIR="$WORK/perf"
	rm -rf clone origin
	PATH="$WORK/my prefix/bin:${PATH#"$BUILD/bin:"}"

	# Once inlined into the timer's code, it would have no frame to look for.
	start_ready node --no-turbo-inlining -e '
		function spin() { for (let i = 0; i < 1e6; i++) Math.sqrt(i); }
		setInterval(spin, 1); console.log("ready")'
	perfmap-record -F 999 -p "$PID" -- sleep 0.5
	perfmap-fold | perfmap-flame >cpu.html
	grep -q '^"JS:spin ' cpu.html

	export PERF_EXEC_PATH=$WORK/perf
	perf script --dlfilter perfmap-fold.so >folded
	grep -q 'JS:spin .* [0-9]*$' folded
	perf script report perfmap >reported
	grep -q 'JS:spin ' reported
}

@test "install: DESTDIR stages every program with its manual, and uninstall takes only ours" {
	local program where=(DESTDIR="$WORK/a stage" PREFIX=/opt/pm PERF_EXEC_DIR=/usr/lib/perf-core)

	install -D /dev/null 'a stage/opt/pm/bin/other'
	install -D /dev/null 'a stage/usr/lib/perf-core/dlfilters/other.so'
	files_in 'a stage' >before
	(umask 077 && run_make install "${where[@]}")
	run_make install "${where[@]}"

	for program in "$BUILD"/bin/*; do
		program=${program##*/}
		"a stage/opt/pm/bin/$program" --version
		[ -s "a stage/opt/pm/share/man/man1/$program.1" ]
	done
	[ -s 'a stage/opt/pm/share/man/man5/perfmap-formats.5' ]
	grep -q '^ExecStart="/opt/pm/bin/perfmap-record" ' 'a stage/opt/pm/lib/systemd/system/perfmap@.service'
	cmp "$BUILD/lib/perfmap-fold.so" 'a stage/usr/lib/perf-core/dlfilters/perfmap-fold.so'
	[ -z "$(find 'a stage' -xtype l -o ! -perm -o=r)" ]
	run -1 grep -rlI -e "$WORK" -e @BINDIR@ 'a stage'

	run_make uninstall "${where[@]}"
	files_in 'a stage' | diff before -
	[ ! -e 'a stage/opt/pm/lib/perfmap' ]
}

@test "install: perf lists the scripts and the plugin, from its own folder or from ours" {
	run_make install PREFIX="$WORK/prefix" PERF_EXEC_DIR="$WORK/perf"
	for folder in "$WORK/perf" "$WORK/prefix/lib/perfmap"; do
		contains "$(PERF_EXEC_PATH=$folder perf script --list)" '  perfmap '
		contains "$(PERF_EXEC_PATH=$folder perf script --list-dlfilters)" perfmap-fold.so
	done

	run -0 run_make install PREFIX="$WORK/prefix" PERF_EXEC_DIR=
	contains "$output" "PERF_EXEC_PATH=$WORK/prefix/lib/perfmap"
}

@test "install: removing one prefix leaves perf's links to a later one" {
	run_make install PREFIX="$WORK/old" PERF_EXEC_DIR="$WORK/perf"
	run_make install PREFIX="$WORK/new" PERF_EXEC_DIR="$WORK/perf"
	run_make uninstall PREFIX="$WORK/old" PERF_EXEC_DIR="$WORK/perf"
	[ perf/dlfilters/perfmap-fold.so -ef new/lib/perfmap/perfmap-fold.so ]
	[ -z "$(files_in old)" ]
}

@test "install: completion offers every option that a program parses, and their values" {
	local program option offered

	run_make install PREFIX="$WORK/prefix" PERF_EXEC_DIR="$WORK/perf"
	for program in "$BUILD"/bin/*; do
		program=${program##*/}
		offered=$(offers "$program" --)
		contains "$offered" ' --help '
		while read -r option; do
			contains "$offered" " --$option "
		done < <(grep -rhs --include='*.c' _argument "$SOURCE"/{.,perfmap-gen,perf-scripts}/"${program#perfmap-}" |
			sed -nE 's/^\s*\{ "([a-z-]+)", [a-z]+_argument,.*/\1/p')
	done

	[ "$(offers perfmap-flame --di)" = ' --diff ' ]
	[ "$(offers perfmap-flame --diff '')" = '  ' ]
	[ "$(offers perfmap-inject --via '')" = ' ptrace inspector ' ]
	[ "$(offers perfmap-inject --via = p)" = ' ptrace ' ]
	contains "$(offers perfmap-inject $$)" " $$ "
	contains "$(offers perfmap-record -p $$)" " $$ "
	contains "$(offers perfmap-memprof --format '')" ' folded '
	contains "$(offers perfmap-fold --weight '')" ' off-cpu '
	[ "$(offers perfmap-record -- node --)" = '  ' ]
}
