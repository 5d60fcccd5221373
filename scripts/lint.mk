tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $1 2>/dev/null))

C_FILES = $(call tracked,'*.c' '*.h' '*.cc')
SHELL_FILES = $(shell grep -lE '^(.!.*\b(ba)?sh$$|.!.*bats$$|. shellcheck shell=)' \
	$(call tracked,':!*.md' ':!*.mk' ':!tests/fixtures'))

.PHONY: lint-format lint-includes lint-shell lint-lua lint-js lint-tidy lint-cppcheck format-changed

lint: man lint-format lint-includes lint-shell lint-lua lint-js lint-cppcheck lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	@scripts/lint-includes $(filter lib/% inject/% perfmap-gen/% perf-scripts/%,$(C_FILES))

lint-shell:
	@shellcheck -x -P SCRIPTDIR $(SHELL_FILES)

lint-lua:
	@luacheck -q --std luajit --globals ngx box misc -- $(call tracked,'*.lua' ':!tests/fixtures')

# Types are checked in what we ship; tests get the checks that need no annotations.
lint-js:
	@scripts/lint-js $(call tracked,'*.js' '*.cjs' '*.mjs' ':!tests/fixtures')

# Across files, this version takes a buffer that snprintf() fills for one that it reads.
lint-cppcheck:
	@cppcheck -q --error-exitcode=1 --enable=warning,portability --inline-suppr --std=c11 \
		--suppress=ctuuninitvar \
		-D__x86_64__ -DPERFMAP_VERSION='"0"' -I. $(filter-out tests/%,$(filter %.c,$(C_FILES)))

lint-tidy: $$(addprefix tidy/,$$(filter %.c,$$(C_FILES)))

# A build.mk sets TIDY_FLAGS on tidy/FILE for a file that is compiled in its own way.
# The analyser reads the source, not the tests, with a bound on paths that keeps it to minutes.
tidy/%: $(GENERATED)
	@clang-tidy --quiet $(if $(filter tests/%,$*),--checks='-clang-analyzer-*') $* -- \
		$(LANGUAGE) $(WARNINGS) $(TIDY_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=50000

format:
	@clang-format -i $(C_FILES)

format-changed:
	@{ git diff --name-only --diff-filter=d @{upstream}; git ls-files --others --exclude-standard; } | \
		grep -E '\.(c|h|cc)$$' | xargs -r clang-format -i
