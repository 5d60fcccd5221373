#!/usr/bin/env bats
# What all the commands have in common.

load helpers

COMMANDS=("$BUILD"/bin/perfmap-*)
COMMANDS=("${COMMANDS[@]##*/}")

@test "every command has --help with examples, and --version" {
	for command in "${COMMANDS[@]}"; do
		run -0 --separate-stderr "$command" --help
		contains "${output,,}" "usage: $command"
		contains "${output,,}" 'examples:'
		[ -z "$stderr" ]
		[[ $("$command" --version) =~ ^$command\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
	done
}

@test "every command gives wrong usage status 2, and nothing on stdout" {
	for command in "${COMMANDS[@]}"; do
		run -2 --separate-stderr "$command" --no-such-option
		[ -z "$output" ]
		contains "$stderr" "$command: "
	done
}

@test "every option in a command's help is in its man page" {
	for command in "${COMMANDS[@]}"; do
		while read -r option; do
			grep -qF -- "$option" "$TESTS/../docs/man/$command.1.scd" ||
				{ echo "$command $option" && false; }
		done < <("$command" --help | grep -E '^ +-' | grep -oE -- ' --[a-z-]+' | tr -d ' ')
	done
}
