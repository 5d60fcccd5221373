# shellcheck shell=bash
# Completion for every perfmap command. It asks the command itself, so it is never out of date.

# Prints a line for each option in --help: its spelling, then the name of its value, if any.
_perfmap_options() {
	"$1" --help 2>/dev/null | awk 'match($0, /^ +-/) && RLENGTH < 10 {
		sub(/^ +/, ""); sub(/  .*/, "")
		count = split($0, options, ", ")
		for (i = 1; i <= count; i++) {
			# In "-o, --output FILE" the letter shares the value of the word.
			split(options[i], own, " ")
			split(options[own[1] ~ /^-.$/ && i < count ? i + 1 : i], long, " ")
			print own[1], long[2]
		}
	}'
}

# An option with a fixed set of values lists them when given another. Any other option accepts it,
# and the command then stops at --help.
_perfmap_choices() {
	"$1" "$2" '?' --help 2>&1 >/dev/null | sed -n 's/.* is not one of: //p' | tr -d ,
}

_perfmap_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2" | awk '!seen[$0]++'); }

_perfmap_offer_pids() {
	local folders=(/proc/[0-9]*)

	_perfmap_offer "${folders[*]#/proc/}" "$1"
}

# Where nothing is offered, bash completes file names unless it is told not to.
_perfmap_offer_value() {
	local command=$1 option=$2 kind=$3 word=$4

	case $kind in
	*FILE* | *DIR* | BEFORE | PROGRAM) return ;;
	*PID*) _perfmap_offer_pids "$word" ;;
	WEIGHT) _perfmap_offer 'samples period off-cpu alloc' "$word" ;;
	*) _perfmap_offer "$(_perfmap_choices "$command" "$option")" "$word" ;;
	esac
	compopt +o default 2>/dev/null || true
}

_perfmap() {
	local command=${1/#\~\//$HOME/} word=$2 previous=$3 option kind names=''

	# Bash breaks --via=ptrace into three words.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$word" != = ] || word=''
	COMPREPLY=()
	[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0

	while read -r option kind; do
		if [ "$option" = "$previous" ] && [ -n "$kind" ]; then
			_perfmap_offer_value "$command" "$option" "$kind" "$word"
			return 0
		fi
		names+=" $option"
	done < <(_perfmap_options "$command")

	if [[ $word == -* ]]; then
		_perfmap_offer "$names --help --version" "$word"
	elif [[ $command =~ -(inject|luajit|lua|v8)$ ]]; then
		_perfmap_offer_pids "$word"
	fi
}

# This file is installed under the name of each command.
complete -o default -F _perfmap "${BASH_SOURCE[0]##*/}"
