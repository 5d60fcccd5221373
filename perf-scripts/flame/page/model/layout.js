// Where the boxes go, a row at a time and only as deep as is asked for.
"use strict";

/**
 * @typedef {object} Placed
 * @property {Box} box
 * @property {number} start its exact left edge, in pixels
 * @property {number} left
 * @property {number} right
 */

class Layout {
	/**
	 * @param {Box} zoomed it and its ancestors take the whole width
	 * @param {number} width
	 */
	constructor(zoomed, width) {
		this.zoomed = zoomed;
		this.width = width;
		this.scale = width / zoomed.weight;
		/** @type {Placed[][]} */
		this.rows = zoomed.path().map(box => [{ box, start: 0, left: 0, right: width }]);
	}

	/**
	 * The boxes at a depth that cover the middle of a pixel. So a crowd of boxes that are each
	 * too thin to see still shows, as a fair sample, and a row has a box a pixel at most.
	 * @param {number} depth
	 */
	row(depth) {
		while (this.rows.length <= depth)
			this.rows.push(this.placeChildren(this.rows[this.rows.length - 1]));
		return this.rows[depth];
	}

	/** @param {Placed[]} parents */
	placeChildren(parents) {
		const row = [];
		for (let { box: parent, start } of parents) {
			for (const box of parent.children) {
				const end = start + box.weight * this.scale;
				const left = Math.round(start), right = Math.round(end);
				if (right > left)
					row.push({ box, start, left, right });
				start = end;
			}
		}
		return row;
	}

	/**
	 * The edges of any box in view, even one too thin to be in its row.
	 * @param {Box} box
	 */
	edgesOf(box) {
		if (box.depth <= this.zoomed.depth)
			return { left: 0, right: this.width };
		let before = 0;
		for (const step of box.path().slice(this.zoomed.depth + 1)) {
			const siblings = step.parent?.children ?? [];
			for (let index = 0; siblings[index] !== step; index++)
				before += siblings[index].weight;
		}
		return {
			left: Math.round(before * this.scale),
			right: Math.round((before + box.weight) * this.scale),
		};
	}
}
