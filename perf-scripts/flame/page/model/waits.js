// Off-CPU stacks all end in the scheduler. What tells them apart is the code that entered the
// kernel, and the system call by which it did.
"use strict";

/** The entry points of system calls, as Linux names them on each CPU. */
const SYSTEM_CALL = /^(?:__(?:x64|ia32|arm64|se|do)_)?(?:compat_)?sys_([a-z]\w*?)(?:_\[k\])?$/;
const PAGE_FAULT = /^(asm_exc_page_fault|do_page_fault|do_mem_abort)(_\[k\])?$/;

/** @param {string} name */
function waitOf(name) {
	if (name === "[preempted]")
		return "preempted";
	return PAGE_FAULT.test(name) ? "page fault" : SYSTEM_CALL.exec(name)?.[1];
}

/**
 * By stack, its last node outside the kernel.
 * @param {CallTree} tree
 * @param {Language[]} languages
 */
function lastUserNodes({ frames, parents, leaves }, languages) {
	return leaves.map(node => {
		while (parents[node] && languages[frames[node]] === KERNEL)
			node = parents[node];
		return node;
	});
}

class Waits {
	/** @param {Profile} profile */
	constructor(profile) {
		const tree = profile.tree("all");
		const waits = profile.names.map(waitOf);
		/** By stack: its system call or, without the kernel's symbols, the function that made it. */
		this.names = Array.from(tree.leaves, (node, stack) => {
			while (node && !waits[tree.frames[node]])
				node = tree.parents[node];
			return waits[tree.frames[node]] ??
				splitName(profile.names[tree.frames[tree.owners[stack]]]).title;
		});
		const scripts =
			tree.outermost(profile.markFrames(frame => isScript(profile.languages[frame])));
		/** The stacks in which JS or Lua waits. The others are thread pools and loops at rest. */
		this.held = scripts.length ? tree.through(scripts) : null;
	}

	/**
	 * What each function's self time was spent waiting in, longest first.
	 * @param {CallTree} tree
	 * @param {Side} side
	 * @returns {(frame: number) => [string, number][]}
	 */
	byFunction({ frames, owners }, { counts }) {
		/** @type {Map<number, Map<string, number>>} */
		const functions = new Map();
		counts.forEach((count, stack) => {
			const frame = frames[owners[stack]], name = this.names[stack];
			const sums = functions.get(frame) ?? new Map();
			if (count)
				functions.set(frame, sums.set(name, (sums.get(name) ?? 0) + count));
		});
		return frame => [...functions.get(frame) ?? []].sort((a, b) => b[1] - a[1]);
	}
}
