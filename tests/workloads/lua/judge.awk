# Reads marked.paths, then lines of "MARKER<tab>STACK". A stack is right if it starts at the native
# root and its chain is the marker's. A function writes the marker just after it is entered, or
# returned to, so the chain may also be one call ahead of the marker or one behind. A line
# "tail FROM TO" makes a tail call such a step. A recursion counts as one frame.

function name_of(frame) {
	if (frame ~ /^host_(call|visit)$/)
		return frame
	if (frame ~ /run_everyday/ || !sub(/^Lua:/, "", frame))
		return ""
	sub(/ .*/, "", frame)
	return frame
}

# The longest known chain that starts this one. What follows it may only be built-ins.
function place_of(frames, count, first,    i, chain, name, last, found, after) {
	for (i = first; i <= count; i++) {
		name = name_of(frames[i])
		if (name == "" || name == last)
			continue
		last = name
		chain = chain == "" ? name : chain " " name
		if (chain in marker_of) {
			found = marker_of[chain]
			after = 0
		} else if (frames[i] ~ /:[0-9]+$/) {
			after = 1
		}
	}
	return after ? "" : found
}

function parent_of(marker,    chain) {
	chain = path[marker]
	while (sub(/ [^ ]*$/, "", chain))
		if (chain in marker_of)
			return marker_of[chain]
	return "none"
}

function verdict(marker, stack,    frames, count, first, place) {
	count = split(stack, frames, ";")
	if (stack !~ /^(_start;|\[unknown\];__libc_start_main|([^;]*;)?coro_init;)/)
		return "no root"
	if (stack !~ /Lua:.*;host_marked;/)
		return "no callers"
	for (first = count; frames[first] != "host_marked"; first--)
		;
	place = place_of(frames, count, first + 1)
	if (place == marker)
		return "right"
	if (place != "" && (parent_of(place) == marker || parent_of(marker) == place || (marker, place) in tail_call))
		return "right, in passing"
	return "another chain"
}

NR == FNR && /^tail / {
	split($0, words, " ")
	tail_call[words[2], words[3]]
	next
}

NR == FNR {
	marker = $0
	sub(/ .*/, "", marker)
	path[marker] = substr($0, length(marker) + 2)
	marker_of[path[marker]] = marker
	next
}

$1 != 0 {
	result = verdict($1, $2)
	split(path[$1], chain, " ")
	print chain[1], (result ~ /^right/ ? result : "wrong (" result ") at " $1 ": " $2)
}
