#!/usr/bin/env bats
# bats file_tags=file

load helpers
load memprof

setup_file() { unpack_streams; }

folded_of() { perfmap-memprof --format folded "${@:2}" "$STREAMS/$1.bin"; }

# Sums the counts of equal stacks.
summed() {
	awk '{ count = $NF; sub(/[ \t][0-9]+$/, ""); sum[$0] += count }
		END { for (stack in sum) print stack, sum[stack] }' | LC_ALL=C sort
}

leaves() { sed 's/.*;//' | summed; }

# woven HOST LUA [OPTION] prints the stack of one sample. Both are outermost first. In LUA a number
# is the line of a Lua function, ffN is a built-in, and any other word a C function.
woven() {
	local -A at
	local word next=$((0x10010)) symbols=() lua=() host=()

	for word in $1 $2; do
		[[ $word == [0-9]* || $word == ff[0-9]* || ${at[$word]} ]] && continue
		at[$word]=$((next += 0x2000))
		[[ $word == static* ]] || symbols+=(c "${at[$word]}" "s:$word")
	done
	for word in $1; do host=($((at[$word] + 8)) "${host[@]}"); done
	for word in $2; do
		case $word in
		[0-9]*) symbols+=(lua $((word * 256)) s:=f "$word") lua=(lua-frame $((word * 256)) "$word" "${lua[@]}") ;;
		ff[0-9]*) lua=(builtin-frame "${word#ff}" "${lua[@]}") ;;
		*) lua=(c-frame "${at[$word]}" "${lua[@]}") ;;
		esac
	done
	stream ljs3 "${symbols[@]}" end ljp2 in-lua "${lua[@]}" end "${host[@]}" 0 end |
		perfmap-memprof --format folded "${@:3}" | sed 's/Lua:\(f:\)\?//g; s/ 1$//; s/;/ /g'
}

@test "the counts add up to the samples that the profiler counted" {
	for truth in "$STREAMS"/*-sys-*.truth.txt; do
		name=$(basename "$truth" .truth.txt)
		echo "$name"
		[ "samples $(folded_of "$name" | total)" = "$(head -n 1 "$truth")" ]
		[ "samples $(report_of "$name" | total)" = "$(head -n 1 "$truth")" ]
	done
}

@test "the hot nested function is the heaviest leaf, with the JIT on and off" {
	for name in v3-sys-sum-jit{on,off}; do
		folded_of "$name" >folded
		[ "$(leaves <folded | sort -k2,2nr | head -n 1 | cut -d' ' -f1)" = Lua:jobs/sum.lua:9 ]
		holds "$(grep 'Lua:jobs/sum.lua:9 ' folded | total) > 0.5 * $(total <folded)"
	done
	folded_of v3-sys-sum-jiton --tiers | grep -q '^Lua:\*jobs/sum.lua:9 \[trace 1\] '
}

@test "unlike Tarantool's: every Lua stack is whole, in mode L and in traces too" {
	for name in v3-sys-{sandwich,leaf,jit} v3n-sys-sandwich v3old-sys-short; do
		echo "$name"
		diff <(report_of "$name" --lua-only | sed -n '/^\[/!s/;\t/ /p' | summed) \
			<(section samples <"$STREAMS/$name.facts.txt" | sed -E 's/ host=.*//; s/ff#[0-9]+://' |
				sed -nE 's/^([0-9]+)\t[A-Z]+ lua=(.+)/\2 \1/p' | summed)
	done
}

@test "Lua and C frames alternate as they were called" {
	at_line='Lua:sys_sandwich.lua'
	run -0 folded_of v3-sys-sandwich
	contains "$output" ";main;lua_cpcall;pmain;docall;lua_pcall;$at_line:0;Lua:./rec.lua:12;$at_line:23;$at_line:20;bridge_call;$at_line:17;bridge_pcall;lua_pcall;$at_line:14;bridge_burn;hop8 134"
	lacks "$output" "pmain;pmain"
	lacks "$output" __libc_init_first
	folded_of v3-sys-leaf | grep -qx "pmain;$at_line:0;.*;$at_line:14;$at_line:9;Lua:string.rep 81"
}

@test "a coroutine's frames come after those of the code that resumed it" {
	run -0 folded_of v3-sys-coro
	contains "$output" ";pmain;docall;lua_pcall;lj_ff_coroutine_wrap_aux;Lua:sys_coro.lua:11;Lua:sys_coro.lua:6;Lua:table.sort;Lua:sys_coro.lua:9 "
	run -1 grep 'Lua:.*pmain' <<<"$output"
	[ "$(woven "main lua_cpcall lj_BC_FUNCC pmain docall" "1 fetch")" = "main lua_cpcall pmain docall 1 fetch" ]
	[ "$(woven "lua_pcall lj_BC_FUNCC run lua_resume lj_BC_FUNCC run" "1 run")" = "lua_pcall run lua_resume 1 run" ]
}

@test "the VM's helpers come after the function that needed them" {
	[ "$(woven "main lua_pcall lj_BC_FUNCC each lua_call lj_BC_TGETS lj_tab_get" "1 ff20 2 each 3")" = \
		"main lua_pcall 1 pcall 2 each lua_call 3 lj_tab_get" ]
	[ "$(woven "lua_pcall lj_BC_FUNCC lj_cf_table_sort auxsort lj_vmeta_comp lj_meta_comp" "1 ff93 2")" = \
		"lua_pcall 1 table.sort auxsort 2 lj_meta_comp" ]
}

@test "a C function that made a tail call comes before its callee" {
	[ "$(woven "fiber_loop lua_pcall lj_BC_FUNCC box_select" "1 lbox_select")" = \
		"fiber_loop lua_pcall 1 lbox_select box_select" ]
}

@test "Tarantool's event loop is not charged to the fiber that yielded last" {
	local loop='main tarantool_lua_run_script ev_run'

	[ "$(woven "$loop cpipe_flush_cb" "1 2 lbox_replace")" = "$loop cpipe_flush_cb" ]
	[ "$(woven "$loop cpipe_flush_cb" "1 2 lbox_replace" --lua-only)" = ev_run ]
	[ "$(woven "$loop on_signal lua_pcall" "1 2")" = "$loop on_signal lua_pcall 1 2" ]
	[ "$(woven "main ev_run on_timer" "1 2")" = "main ev_run on_timer 1 2" ]
}

@test "the order holds in a stripped program" {
	[ "$(woven "main lua_pcall static_vm each lua_pcall static_vm static_helper" "1 each 2")" = \
		"main lua_pcall 1 each lua_pcall 2 [unknown]" ]
	folded_of ljp1-sys-short | grep -q ';CFUNC 0x55ae7c7272b0;Lua:sys_short.lua:0;'
}

@test "a frame far beyond an export is not given its name, unless static functions are listed too" {
	sample=(end ljp2 in-gc 0x11800 0x11100 0x10300 0 end)
	run -0 perfmap-memprof -f folded < <(stream ljs3 c 0x10010 s:near c 0x10400 s:next c 0x11010 s:far "${sample[@]}")
	[ "$output" = "near;far;[unknown];[GC] 1" ]
	run -0 perfmap-memprof -f folded < <(stream ljs3 c 0x10010 s:frame_dummy c 0x11010 s:far "${sample[@]}")
	[ "$output" = "frame_dummy;far;far;[GC] 1" ]
}

@test "samples outside Lua code say what the VM was doing" {
	stream ljs3 end ljp2 x00 0 x04 0 x04 0 x05 0 x06 0 x07 0 x08 0 end >s.bin
	[ "$(perfmap-memprof -f folded s.bin | xargs)" = \
		"[GC] 2 [JIT assembler] 1 [JIT optimizer] 1 [JIT recorder] 1 [interpreter] 1 [trace exit] 1" ]
}

@test "the first sysprof, which announces no new function, gives none a stale name" {
	stream ljs3 lua 0x1000 s:@a.lua 3 end ljp1 in-lua lua-frame 0x1000 8 end 0 in-trace 2 0x1000 3 end >s.bin
	run -0 perfmap-memprof -f folded s.bin
	[ "$output" = $'Lua:0x1000:8 1\nLua:a.lua:3 1' ]
}

@test "built-ins have their names, and a chunk's semicolons and newlines split nothing" {
	folded_of v3-sys-builtin | grep -q ';Lua:sys_builtin.lua:7;Lua:table.foreachi;Lua:sys_builtin.lua:6;'
	folded_of v3-sys-coro | grep -qF ';Lua:[string "-- semi:colon é..."]:0 34'
	folded_of v3-names | grep -qF 'Lua:two\x0alines:€:1 '
	folded_of v3-names | grep -qF 'Lua:bad \xff\xfe utf8'
}

@test "memprof's sites weigh their bytes, allocated or live" {
	run -0 folded_of v3-leak
	[ "${lines[0]}" = "# unit=bytes weight=allocated 0" ]
	contains "$output" $'\nLua:leak.lua:8 35200'
	[ "bytes.obtained $(total <<<"$output")" = "$(grep obtained "$STREAMS/v3-leak.facts.txt")" ]
	same_lines <(folded_of v3-leak --leak-only | sed 1d) \
		<(section live <"$STREAMS/v3-leak.facts.txt" | awk '{ sub(/@/, "Lua:"); print $3, $2 }')
}

@test "perf script shows the same stacks in a recording" {
	for name in v3-sys-{sandwich,jit}; do
		perfmap-memprof --format perf-data -o perf.data "$STREAMS/$name.bin"
		diff <(stacks perf.data | sed 's/$/ 1/' | summed) <(folded_of "$name" | summed)
	done
}

@test "perf report shows allocated and live bytes by function and line" {
	perfmap-memprof --format perf-data -o perf.data "$STREAMS/v3-leak.bin"
	for name in $(matrix perf perf-conda); do
		perf=$(runtime "$name")
		report=$("$perf" report --stdio -F period,sym,srcline | tr -s ' ')
		contains "${report%%\'live\'*}" " 35200 [.] Lua:leak.lua:7 leak.lua:8"
		contains "${report##*\'live\'}" " 26696 [.] Lua:leak.lua:4 leak.lua:5"
		lacks "${report##*\'live\'}" "leak.lua:8"
	done
}

@test "perf diff pairs the functions of two recordings, event by event" {
	for bytes in 100 900; do
		stream ljs3 lua 0x1000 s:@a.lua 1 lua $((bytes * 64)) s:@b.lua 4 end ljm3 \
			lua-alloc $((bytes * 64)) 5 0x8000 $bytes lua-alloc 0x1000 2 0x9000 100 \
			alloc 0xa000 1000 free 0xa000 1000 end | perfmap-memprof -f perf-data -o $bytes.data
	done
	run -0 perf diff 100.data 900.data
	contains "$(tr -s ' ' <<<"${output##*\'live\'}")" " 50.00% +40.00% lua.so [.] Lua:b.lua:4"
}

@test "a recording can go down a pipe, and outlives its folder" {
	perfmap-memprof -f perf-data --leak-only "$STREAMS/v3-leak.bin" | perf report -i - --stdio >shown
	grep -q '59.2.%.* Lua:leak.lua:0' shown
	perfmap-memprof -f perf-data -o perf.data "$STREAMS/v3-sys-leaf.bin"
	rm -r perf.data.perfmap
	stacks perf.data | grep -q ';bridge_burn$'
}

@test "a stack too deep for perf keeps its innermost frames, with a warning" {
	{
		stream ljs3 lua 0x10 s:=f 1 end ljp2 in-lua builtin-frame 79
		printf '\1\20\1%.0s' {1..9000}
		stream end 0 end
	} >s.bin
	[ "$(perfmap-memprof -f folded s.bin | tr -cd ';' | wc -c)" = 9000 ]
	run -0 perfmap-memprof -f perf-data -o perf.data s.bin
	contains "$output" "1 samples keep only their innermost 8000 frames"
	stacks perf.data | grep -q ';Lua:string.rep$'
}
