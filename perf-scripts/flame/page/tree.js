// The boxes of the graph. A box finds its children when they are first asked for, so the work
// follows what is on the screen, not the size of the profile.
"use strict";

const ROOT_FRAME = -1;

/**
 * @typedef {object} Merging how stacks become a tree
 * @property {Profile} profile
 * @property {boolean} reversed whether they merge from the leaf
 * @property {Side} side whose counts give the widths
 */

class Box {
	/**
	 * @param {Merging} merging
	 * @param {Box | null} parent
	 * @param {number} frame
	 * @param {number[]} stacks all that pass through it
	 */
	constructor(merging, parent, frame, stacks) {
		this.merging = merging;
		this.parent = parent;
		this.frame = frame;
		this.stacks = stacks;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = sumStacks(stacks, merging.side);
		/** @type {Box[] | null} */
		this.knownChildren = null;
	}

	get name() {
		return this.frame === ROOT_FRAME ? "all" : this.merging.profile.names[this.frame];
	}

	get language() {
		return this.frame === ROOT_FRAME ? OTHER : this.merging.profile.languages[this.frame];
	}

	/** @returns {Box[]} in the order of their names */
	get children() {
		return this.knownChildren ??= [...this.groupByNextFrame()]
			.sort((a, b) => a[0] - b[0])
			.map(([frame, stacks]) => new Box(this.merging, this, frame, stacks))
			.filter(child => child.weight > 0);
	}

	groupByNextFrame() {
		const { frames, starts } = this.merging.profile;
		/** @type {Map<number, number[]>} */
		const groups = new Map();
		for (const stack of this.stacks) {
			const start = starts[stack], end = starts[stack + 1];
			if (end - start <= this.depth)
				continue;
			const frame = frames[this.merging.reversed ? end - 1 - this.depth : start + this.depth];
			const group = groups.get(frame);
			if (group)
				group.push(stack);
			else
				groups.set(frame, [stack]);
		}
		return groups;
	}

	/** The stacks that go no further. */
	endingStacks() {
		return this.stacks.filter(stack => this.merging.profile.depthOf(stack) === this.depth);
	}

	/** The depth of its deepest descendant. */
	deepest() {
		const { profile, side } = this.merging;
		return this.stacks.reduce((most, stack) =>
			side.counts[stack] ? Math.max(most, profile.depthOf(stack)) : most, 0);
	}

	/** @returns {Box[]} from the root to this box */
	path() {
		const boxes = [];
		for (let box = /** @type {Box | null} */ (this); box; box = box.parent)
			boxes.push(box);
		return boxes.reverse();
	}

	/**
	 * The first marked box on the way along one of its stacks.
	 * @param {number} stack
	 * @param {Uint8Array} marks by frame
	 */
	findMarked(stack, marks) {
		const { profile, reversed } = this.merging;
		const frames = profile.framesOf(stack).slice();
		/** @type {Box | undefined} */
		let box = this;
		for (const frame of reversed ? frames.reverse() : frames) {
			box = box?.children.find(child => child.frame === frame);
			if (marks[frame])
				return box;
		}
		return undefined;
	}
}
