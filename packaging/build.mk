# docs/install.md describes these targets.

PREFIX ?= /usr/local
PERF_EXEC_DIR ?= $(shell perf --exec-path 2>/dev/null)

PROGRAMS = $(TOOLS:%=perfmap-%)
MAN_PAGES := $(patsubst docs/man/%.scd,$(B)/man/%,$(wildcard docs/man/*.scd))

.PHONY: man static-programs install uninstall deb static arm64 check-arm64 check-packages

$(B)/man/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

man: $(MAN_PAGES)
# libcurl needs libraries that Debian ships only as shared ones.
static-programs: $(addprefix $(B)/bin/,$(filter-out perfmap-push,$(PROGRAMS)))

# Through the environment, so that a folder's name may hold any character.
export DESTDIR
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export PERF_EXEC_DIR := $(PERF_EXEC_DIR)

install: all man
	@packaging/install add $(B) $(PROGRAMS)

uninstall:
	@packaging/install remove $(B) $(PROGRAMS)

deb:
	rm -rf $(B)/deb/root
	$(MAKE) $(JOBS) B=$(B)/deb install DESTDIR=$(abspath $(B))/deb/root PREFIX=/usr \
		PERF_EXEC_DIR=/usr/lib/perf-core CPPFLAGS='$(shell dpkg-buildflags --get CPPFLAGS)' \
		CFLAGS='$(filter-out -Wformat,$(shell dpkg-buildflags --get CFLAGS))'
	packaging/deb/build $(VERSION) $(B)/deb/root $(B)

# Debian ships wslay as a shared library only. The compiler echoes a name that it cannot find.
static:
	$(MAKE) $(JOBS) B=$(B)/static static-programs PKG_CONFIG='$(PKG_CONFIG) --static' \
		LDFLAGS='$(LDFLAGS) -static-pie -s' \
		NO_WSLAY=$(if $(filter /%,$(shell $(CC) -print-file-name=libwslay.a)),,1)
	packaging/static-bundle $(B)/static $(B)/perfmap-$(VERSION)-static-$(ARCH)

SYSROOT := $(abspath $(B))/arm64/sysroot
SYSROOT_LIB := $(SYSROOT)/usr/lib/aarch64-linux-gnu

$(SYSROOT)/.complete: packaging/arm64-sysroot
	packaging/arm64-sysroot $(SYSROOT)
	touch $@

ARM64_GOALS ?= test-programs
arm64: $(SYSROOT)/.complete
	PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT_LIB)/pkgconfig \
	$(MAKE) $(JOBS) B=$(B)/arm64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CPPFLAGS='-idirafter $(SYSROOT)/usr/include/aarch64-linux-gnu -idirafter $(SYSROOT)/usr/include' \
		LDFLAGS='-L$(SYSROOT_LIB) -Wl,-rpath-link,$(SYSROOT_LIB):$(SYSROOT)/lib/aarch64-linux-gnu' \
		$(ARM64_GOALS)

check-arm64: arm64 test-programs
	packaging/need qemu-user
	packaging/arm64-emulate $(B) $(B)/arm64 $(B)/arm64/emulated
	PERFMAP_EMULATED=1 PERFMAP_BUILD=$(abspath $(B))/arm64/emulated tests/run --filter-tags file
	PERFMAP_BUILD=$(abspath $(B))/arm64/emulated bats packaging/tests/arm64.bats

check-packages: deb static
	packaging/need lintian
	PERFMAP_BUILD=$(abspath $(B)) bats packaging/tests/deb.bats packaging/tests/static.bats
