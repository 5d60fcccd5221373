# CONTRIBUTING.md describes the targets. Each tool's own rules are in its build.mk.

VERSION := 1.0.0
B ?= build

CLANG ?= clang
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wno-sign-conversion -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(if $(WERROR),-Werror)
LANGUAGE := -std=c11 -D_GNU_SOURCE -DPERFMAP_VERSION='"$(VERSION)"' -I. -I$(B)/gen
# INSTRUMENT holds a sanitizer's flags. Code that runs inside a target is built without them.
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -fstack-protector-strong \
	$(CPPFLAGS) $(CFLAGS) $(INSTRUMENT)
LINK = $(CC) $(CFLAGS) $(INSTRUMENT) $(LDFLAGS) -Wl,--as-needed,-z,relro,-z,now
# Before `make setup` there may be no compiler to ask.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))

# $(call sources,FOLDER), $(call objects,SOURCES) and $(call libraries,PKG-CONFIG NAMES)
sources = $(sort $(shell find $1 -name '*.c' ! -name '*.bpf.c'))
objects = $(patsubst %.c,$(B)/obj/%.o,$1)
libraries = $(if $1,$(shell $(PKG_CONFIG) --libs $1))

LIB := $(B)/obj/libperfmap.a
LIB_LIBS = -liberty $(call libraries,libdw libelf libzstd jansson) -lm

.PHONY: all setup demo check check-files check-sanitized lint format bench fuzz clean
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all:

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(B)/obj/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

$(LIB): $(call objects,$(call sources,lib))

# $(call program,TOOL,SOURCES,PKG-CONFIG NAMES) builds perfmap-TOOL. All but its main.c goes into an
# archive, which the unit tests and fuzz targets whose names start with TOOL link too.
define program
TOOLS += $1
LIBS_$1 = $$(call libraries,$3)
all: $(B)/bin/perfmap-$1
$(B)/obj/$1.a: $(call objects,$(filter-out %/main.c,$2))
$(B)/bin/perfmap-$1: $(call objects,$(filter %/main.c,$2)) $(B)/obj/$1.a $(LIB)
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ $$(LIBS_$1) $$(LIB_LIBS)
endef

# A build.mk adds to GENERATED the headers that it makes, and to TEST_PROGRAMS what its tests run.
include $(wildcard lib/*/build.mk inject/build.mk perfmap-gen/*/build.mk perf-scripts/*/build.mk)
include tests/build.mk scripts/lint.mk $(wildcard tests/systems/build.mk packaging/build.mk)

setup:
	scripts/setup

demo: all
	PATH="$(abspath $(B))/bin:$$PATH" examples/demo $(B)

clean:
	rm -rf $(B)

# `make -j setup check` must not compile before the libraries are there.
ifneq ($(filter setup clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
