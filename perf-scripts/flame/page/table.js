// The table of the heaviest functions in the zoomed part of the graph.
"use strict";

const TABLE_ROWS = 100;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(frame: number) => HTMLElement} cell
 * @property {(frame: number) => number} [rank] if the table can be sorted by it, greatest first
 */

/** @param {number} share */
function meterCell(share) {
	const cell = element("td", "figure meter", formatShare(share));
	cell.style.setProperty("--share", `${share * 100}%`);
	return cell;
}

/**
 * @param {string} title
 * @param {Side} side
 * @param {Float64Array} sums
 * @returns {Column[]}
 */
function shareColumns(title, side, sums) {
	return [{
		title,
		cell: frame => meterCell(sums[frame] / side.total),
		rank: frame => sums[frame],
	}, {
		title: "",
		cell: frame => element("td", "figure quiet", formatAmount(sums[frame], side.unit)),
	}];
}

/**
 * @param {string} title
 * @param {Side[]} sides
 * @param {Float64Array[]} sums for each side
 * @returns {Column[]}
 */
function changeColumns(title, sides, sums) {
	const amounts = (/** @type {number} */ frame) => sums.map(ofSide => ofSide[frame]);
	const change = (/** @type {number} */ frame) => changeOfShare(sides, amounts(frame));
	const shares = (/** @type {number} */ frame) => amounts(frame)
		.map((amount, index) => formatShare(amount / sides[index].total)).reverse().join(" → ");
	return [{
		title,
		cell: frame => element("td", "figure", `${formatChange(change(frame))} `,
			swatch(changeColour(sides, amounts(frame)))),
		rank: frame => Math.abs(change(frame)),
	}, {
		title: "",
		cell: frame => element("td", "figure quiet", shares(frame)),
	}];
}

/** @param {number} count of the functions that could be listed */
function describeUnlisted(count) {
	if (count > TABLE_ROWS)
		return `${formatCount(count - TABLE_ROWS, "functions")} more: search or zoom to see them.`;
	return count ? "" : "No function here matches.";
}

class Table {
	/**
	 * @param {Profile} profile
	 * @param {(frame: number) => void} onPick
	 */
	constructor(profile, onPick) {
		this.profile = profile;
		this.onPick = onPick;
		/** @type {Column[]} */
		this.columns = [];
		this.sortColumn = 0;
		/** @type {number[]} the frames in the zoom, heaviest first */
		this.ranked = [];
		/** @type {number[]} the frames that have a row */
		this.listed = [];
		/** @type {Uint8Array | null} */
		this.filter = null;
		/** @type {number | null} */
		this.picked = null;
		byId("functions").classList.toggle("compares", profile.compares);
	}

	/** @param {Box} zoomed */
	summarise({ stacks, merging: { profile } }) {
		const { sides } = profile;
		const sums = sides.map(side => profile.sumFunctions(stacks, side));
		const columnsOf = (/** @type {string} */ title, /** @type {Float64Array[]} */ ofSides) =>
			profile.compares ? changeColumns(title, sides, ofSides) :
				shareColumns(title, sides[0], ofSides[0]);
		this.columns = [
			...columnsOf("Self", sums.map(sum => sum.self)),
			...columnsOf("Total", sums.map(sum => sum.total)),
		];
		this.ranked = [...profile.names.keys()].filter(frame => sums.some(sum => sum.total[frame]));
		this.sortBy(this.sortColumn);
	}

	/** @param {number} column */
	sortBy(column) {
		this.sortColumn = column;
		const [first, second] = [column, this.otherSortColumn()].map(index => {
			const ranks = new Float64Array(this.profile.names.length);
			for (const frame of this.ranked)
				ranks[frame] = this.columns[index].rank?.(frame) ?? 0;
			return ranks;
		});
		this.ranked.sort((a, b) => first[b] - first[a] || second[b] - second[a] || a - b);
		this.draw();
	}

	otherSortColumn() {
		return this.columns.findIndex((column, index) => column.rank && index !== this.sortColumn);
	}

	/** @param {number} step rows down from the picked one */
	pickNext(step) {
		const row = this.listed.indexOf(this.picked ?? ROOT_FRAME) + step;
		if (row >= 0 && row < this.listed.length) {
			this.onPick(this.listed[row]);
			byId("rows").children[row].scrollIntoView({ block: "nearest" });
		}
	}

	draw() {
		const { filter } = this;
		const frames = filter ? this.ranked.filter(frame => filter[frame]) : this.ranked;
		this.listed = frames.slice(0, TABLE_ROWS);
		byId("columns").replaceChildren(...this.columns.map((_, index) => this.heading(index)),
			element("th", "", "Function"), element("th", "", "Defined at"));
		byId("rows").replaceChildren(...this.listed.map(frame => this.row(frame)));
		byId("more").textContent = describeUnlisted(frames.length);
	}

	/** @param {number} index */
	heading(index) {
		const { title, rank } = this.columns[index];
		const heading = element("th", "figure", rank ? element("button", "", title) : title);
		if (rank)
			heading.addEventListener("click", () => this.sortBy(index));
		if (index === this.sortColumn)
			heading.setAttribute("aria-sort", "descending");
		return heading;
	}

	/** @param {number} frame */
	row(frame) {
		const name = this.profile.names[frame].slice(0, LONGEST_LABEL);
		const { title, location } = splitName(name);
		const named = element("td", "", swatch(this.profile.languages[frame].colour), title);
		const place = element("td", "quiet", location);
		const figures = this.columns.map(column => column.cell(frame));
		const row = element("tr", "", ...figures, named, place);
		// C++ names are the longest, and have no file.
		place.hidden = !location;
		named.setAttribute("colspan", location ? "1" : "2");
		row.title = name;
		row.setAttribute("aria-current", String(frame === this.picked));
		row.addEventListener("click", () => this.onPick(frame));
		return row;
	}
}
