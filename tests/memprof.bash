# shellcheck shell=bash
# For perfmap-memprof's tests. `load memprof` after `load helpers`.

# NAME.bin is a recording. NAME.expected*.txt is what its producer's own parser printed, and
# NAME.facts.txt what an independent decoder found in it.
STREAMS=$BATS_FILE_TMPDIR/streams

unpack_streams() {
	mkdir "$STREAMS"
	cp "$FIXTURES"/streams/*.{txt,maps} "$STREAMS"
	tar -xJf "$FIXTURES/streams/small.tar.xz" -C "$STREAMS"
	for name; do
		for file in "$FIXTURES/streams/$name".*.xz; do
			xz -dc "$file" >"$STREAMS/$(basename "$file" .xz)"
		done
	done
}

# stream WORD... prints a stream. A word is a header (ljs3), a string (s:TEXT, with printf's escapes),
# a first byte (by the name below, or as x7f) or a number.
stream() {
	local -A bytes=(
		[end]=80 [lua]=00 [c]=01 [trace]=02 [+lua]=08 [+c]=0c [+trace]=10
		[alloc]=05 [free]=06 [realloc]=07 [lua-alloc]=09 [lua-free]=0a [lua-realloc]=0b
		[c-alloc]=0d [trace-alloc]=11 [in-lua]=01 [in-c]=03 [in-gc]=04 [in-trace]=09
		[lua-frame]=01 [c-frame]=02 [builtin-frame]=03
	)
	local LC_ALL=C word text number out=

	for word; do
		case $word in
		lj[smp][0-9]) out+="${word%?}\\x0${word: -1}\\0\\0\\0" ;;
		x??) out+="\\$word" ;;
		[0-9-]*) add_number "$word" ;;
		s:*)
			printf -v text '%b' "${word#s:}"
			add_number ${#text}
			out+=${word#s:}
			;;
		*) out+="\\x${bytes[$word]}" ;;
		esac
	done
	printf '%b' "$out"
}

add_number() {
	for ((number = $1; number >> 7; number = number >> 7 & (1 << 57) - 1)); do
		printf -v out '%s\\x%02x' "$out" $((number & 127 | 128))
	done
	printf -v out '%s\\x%02x' "$out" "$number"
}

# A report as sorted lines, each a row with its section and overrides, and sizes spelled as today.
rows() {
	LC_ALL=C sed -E 's/([0-9]) bytes/\1B/g' | LC_ALL=C awk '
		function finish() { if (row != "") print section " " row; row = "" }
		/^(|RE|DE)ALLOCATIONS$|^HEAP SUMMARY:$|^ALIASES:$/ { finish(); section = $0; next }
		/^\t/ { row = row $0; next }
		{ finish(); row = $0 }
		END { finish() }' | LC_ALL=C sort
}

report_of() { perfmap-memprof --format report "${@:2}" "$STREAMS/$1.bin"; }

# section TITLE prints the lines of a facts file's section that starts with "# TITLE".
section() { sed -n "/^# $1/,/^\$/{/^[0-9]/p}"; }

# These two print "COUNT<TAB>BYTES<TAB>NAME" for each name in a report, as a facts file does.
allocations() {
	LC_ALL=C sed -n '/^ALLOCATIONS$/,/^$/s/^\(.*\): \([0-9]*\) events\t+\([0-9]*\)B\t-0B$/\2\t\3\t\1/p' |
		LC_ALL=C awk -F'\t' '{ name = $0; sub(/^[^\t]*\t[^\t]*\t/, "", name); count[name] += $1; bytes[name] += $2 }
			END { for (name in count) printf "%d\t%d\t%s\n", count[name], bytes[name], name }'
}

holders() {
	LC_ALL=C sed -n 's/^\(.*\) holds \([0-9]*\)B: \([0-9]*\) allocs, \([0-9]*\) frees$/\3 \4\t\2\t\1/p' |
		LC_ALL=C awk '{ blocks = $1 - $2; sub(/^[^\t]*/, ""); print blocks $0 }'
}

same_lines() { diff -a <(LC_ALL=C sort "$1") <(LC_ALL=C sort "$2"); }

# The sum of the last word of each line.
total() { awk '{ sum += $NF } END { printf "%d\n", sum }'; }
