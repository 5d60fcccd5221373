// The boxes of the graph. A box finds its children when they are first asked for, so the work
// follows what is on the screen, not the size of the profile.
"use strict";

/**
 * @typedef {object} Merging how stacks become boxes
 * @property {Profile} profile
 * @property {CallTree} tree
 * @property {boolean} reversed whether they merge from the leaf
 * @property {Side[]} sides
 * @property {number} side the index of the one that gives the widths
 * @property {string} rootName
 */

class Box {
	/**
	 * @param {Merging} merging
	 * @param {Box | null} parent
	 * @param {number} frame
	 * @param {number[]} amounts for each side
	 * @param {(box: Box) => Box[]} findChildren in the order of their names
	 */
	constructor(merging, parent, frame, amounts, findChildren) {
		this.merging = merging;
		this.parent = parent;
		this.frame = frame;
		this.amounts = amounts;
		this.findChildren = findChildren;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = amounts[merging.side];
		/** @type {Box[] | null} */
		this.knownChildren = null;
	}

	get name() {
		return this.parent ? this.merging.profile.names[this.frame] : this.merging.rootName;
	}

	get language() {
		return this.parent ? this.merging.profile.languages[this.frame] : OTHER;
	}

	/** @returns {Box[]} */
	get children() {
		return this.knownChildren ??= this.findChildren(this).filter(child => child.weight > 0);
	}

	/** @returns {Box[]} from the root to this box */
	path() {
		const boxes = [];
		for (let box = /** @type {Box | null} */ (this); box; box = box.parent)
			boxes.push(box);
		return boxes.reverse();
	}

	frames() {
		return this.path().slice(1).map(box => box.frame);
	}

	/**
	 * @param {number[]} frames
	 * @returns {Box | undefined}
	 */
	descend(frames) {
		return frames.reduce((box, frame) => box?.children.find(child => child.frame === frame),
			/** @type {Box | undefined} */ (this));
	}

	/** Of a box that is not reversed. */
	selfAmount() {
		const { tree, sides, side } = this.merging;
		const node = tree.find(this.frames());
		return sumStacksBy(sides[side].counts, 1, stack => tree.owners[stack] === node ? 0 : -1)[0];
	}
}

/**
 * Each box is a node of the tree.
 * @param {Merging} merging
 * @param {Float64Array[]} weights for each side
 */
function mergeFromRoot(merging, weights) {
	const { tree } = merging;
	/** @type {(parent: Box | null, node: number) => Box} */
	const boxOf = (parent, node) => new Box(merging, parent, tree.frames[node],
		weights.map(ofSide => tree.weightOf(ofSide, node)),
		box => tree.childrenOf(node).map(child => boxOf(box, child)));
	return boxOf(null, 0);
}

/**
 * Each box is a set of stacks, with the node to which each has been followed from its leaf.
 * @param {Merging} merging
 */
function mergeFromLeaves(merging) {
	const { tree: { frames, parents, leaves }, sides } = merging;

	/** @type {(parent: Box | null, frame: number, stacks: number[], nodes: number[]) => Box} */
	function boxOf(parent, frame, stacks, nodes) {
		const amounts = sides.map(({ counts }) => stacks.reduce((sum, at) => sum + counts[at], 0));
		return new Box(merging, parent, frame, amounts, box => {
			/** @type {Map<number, [number[], number[]]>} */
			const groups = new Map();
			nodes.forEach((node, index) => {
				let group = groups.get(frames[node]);
				if (!group)
					groups.set(frames[node], group = [[], []]);
				group[0].push(stacks[index]);
				group[1].push(parents[node]);
			});
			groups.delete(ROOT_FRAME);
			return [...groups].sort((a, b) => a[0] - b[0])
				.map(([caller, group]) => boxOf(box, caller, ...group));
		});
	}

	const stacks = [...leaves.keys()].filter(stack => sides.some(side => side.counts[stack]));
	return boxOf(null, ROOT_FRAME, stacks, stacks.map(stack => leaves[stack]));
}
