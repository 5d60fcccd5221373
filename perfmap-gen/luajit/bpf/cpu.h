/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The part of the walker that knows the registers, for the CPU that it is built for. */
#if defined(__TARGET_ARCH_x86_64)
#include "perfmap-gen/luajit/bpf/x86_64/leaf.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "perfmap-gen/luajit/bpf/arm64/leaf.h"
#endif
