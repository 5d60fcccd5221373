// Which frames a search means, and how much of the profile passes through them.
"use strict";

/**
 * Names are full of brackets and stars, so a query is plain text first, and a regular expression
 * only if no name holds that text. Case is ignored.
 * @param {Profile} profile
 * @param {string} query
 */
function markMatches(profile, query) {
	const text = query.toLowerCase();
	const marks = profile.markFrames(frame => profile.names[frame].toLowerCase().includes(text));
	if (marks.includes(1))
		return marks;
	try {
		const pattern = new RegExp(query, "i");
		return profile.markFrames(frame => pattern.test(profile.names[frame]));
	} catch {
		return marks;
	}
}

/** Marked frames, and where they are in a view. */
class Matches {
	/**
	 * @param {Uint8Array} frames
	 * @param {CallTree} tree
	 * @param {CallTree[]} others the views in which a match that this one hides counts too
	 */
	constructor(frames, tree, others) {
		this.frames = frames;
		this.nodes = tree.outermost(frames);
		/** The stacks in which a match can be seen. */
		this.visible = tree.through(this.nodes);
		/** The stacks that hold one. */
		this.stacks = others.filter(other => other !== tree).reduce((stacks, other) => {
			const more = other.through(other.outermost(frames));
			return markAll(more.length, stack => more[stack] | stacks[stack]);
		}, this.visible);
	}
}
