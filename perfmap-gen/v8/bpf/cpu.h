/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the walker must know of the CPU that it is built for. */
#if defined(__TARGET_ARCH_x86_64)
#include "perfmap-gen/v8/bpf/x86_64/machine.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "perfmap-gen/v8/bpf/arm64/machine.h"
#endif
