# shellcheck shell=bash
# Completion for every perfmap command. It reads the command's --help, so it is never out of date.

# Prints a line for each option: its spelling, then what the help calls its value, if anything.
_perfmap_options() {
	"$1" --help 2>/dev/null | awk '/^ {1,8}-/ {
		sub(/^ +/, ""); sub(/  .*/, ""); gsub(/[,=]/, " ")
		value = $NF ~ /^-/ ? "" : $NF
		for (i = 1; i <= NF; i++)
			if ($i ~ /^--?[[:alpha:]]/)
				print $i, value
	}'
}

_perfmap_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2"); }

_perfmap_pids() {
	local folders=(/proc/[0-9]*)

	_perfmap_offer "${folders[*]#/proc/}" "$1"
}

# With nothing offered, bash completes file names.
_perfmap_value() {
	local kind=$1 word=$2

	case $kind in
	*FILE* | *DIR* | BEFORE) return ;;
	*\|*) _perfmap_offer "$(tr '|' '\n' <<<"$kind" | grep -v '^[[:upper:]]*$')" "$word" ;;
	PID* | *PID) _perfmap_pids "$word" ;;
	esac
	compopt +o default 2>/dev/null || true
}

_perfmap() {
	local command=$1 word=$2 previous=$3 option value names=''

	# Bash breaks --via=ptrace into three words.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$word" != = ] || word=''
	COMPREPLY=()
	[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0

	while read -r option value; do
		if [ "$option" = "$previous" ] && [ -n "$value" ]; then
			_perfmap_value "$value" "$word"
			return 0
		fi
		names+=" $option"
	done < <(_perfmap_options "${command/#\~\//$HOME/}")

	if [[ $word == -* ]]; then
		_perfmap_offer "$names" "$word"
	elif [[ $command == *-inject || $command == *-luajit ]]; then
		_perfmap_value PID "$word"
	fi
}

# This file is installed under the name of each command.
complete -o default -F _perfmap "${BASH_SOURCE[0]##*/}"
