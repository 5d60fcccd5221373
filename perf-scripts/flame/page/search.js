// Which frames a search means, and how much of the profile passes through them.
"use strict";

/**
 * @param {Profile} profile
 * @param {(frame: number) => boolean} wanted
 */
function markFrames(profile, wanted) {
	return new Uint8Array(profile.names.length).map((_, frame) => Number(wanted(frame)));
}

/**
 * Names are full of brackets and stars, so a query is plain text first, and a regular expression
 * only if no name holds that text. Case is ignored.
 * @param {Profile} profile
 * @param {string} query
 */
function markMatches(profile, query) {
	const text = query.toLowerCase();
	const marks = markFrames(profile, frame => profile.names[frame].toLowerCase().includes(text));
	if (marks.includes(1))
		return marks;
	try {
		const pattern = new RegExp(query, "i");
		return markFrames(profile, frame => pattern.test(profile.names[frame]));
	} catch {
		return marks;
	}
}

/**
 * @param {Uint8Array} marks
 * @param {Box} zoomed
 */
function describeMatches(marks, zoomed) {
	const { profile, side } = zoomed.merging;
	if (!marks.includes(1))
		return "no match";
	const stacks = profile.holding(profile.stacks, marks);
	const shares = profile.sides.map(each => formatShare(sumStacks(stacks, each) / each.total));
	const matched = `${shares.reverse().join(" → ")} matched`;
	if (!zoomed.parent)
		return matched;
	const inZoom = sumStacks(profile.holding(zoomed.stacks, marks), side);
	return `${matched}, ${formatShare(inZoom / zoomed.weight)} of the zoom`;
}

/** Steps through the outermost marked boxes, in the order of their heaviest stacks. */
class Tour {
	/**
	 * @param {Box} root
	 * @param {Uint8Array} marks
	 */
	constructor(root, marks) {
		const { profile, side: { counts } } = root.merging;
		this.root = root;
		this.marks = marks;
		/** The stacks that pass through no box found so far, heaviest first. */
		this.unvisited = new Set(profile.holding(root.stacks, marks)
			.filter(stack => counts[stack]).sort((a, b) => counts[b] - counts[a]));
		/** @type {Box[]} */
		this.found = [];
		this.position = -1;
	}

	findAnother() {
		const [stack] = this.unvisited;
		const box = stack === undefined ? undefined : this.root.findMarked(stack, this.marks);
		if (!box)
			return;
		this.found.push(box);
		for (const visited of box.stacks)
			this.unvisited.delete(visited);
	}

	/**
	 * @param {number} step 1 or -1
	 * @returns {Box | undefined}
	 */
	move(step) {
		const wanted = Math.max(this.position + step, 0);
		if (wanted === this.found.length)
			this.findAnother();
		this.position = wanted < this.found.length ? wanted : 0;
		return this.found[this.position];
	}
}
