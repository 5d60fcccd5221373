// The table of the heaviest functions in the zoomed part of the graph.
"use strict";

const TABLE_ROWS = 100;
const LEAST_ROW_HEIGHT = 20;
/** While the selected time changes, rows that are out of sight wait for a pause of this many ms. */
const PAUSE = 250;

/**
 * @param {HTMLElement} cell
 * @param {number} share of its width that the bar behind it takes
 */
function withMeter(cell, share) {
	cell.classList.add("meter");
	cell.style.setProperty("--share", `${share * 100}%`);
	return cell;
}

/**
 * Two cells: the share or its change, and the amounts behind that.
 * @param {Scene} scene
 * @param {number[]} amounts for each side
 */
function figureCells({ comparison, selected: sides }, amounts) {
	if (!comparison) {
		const share = amounts[0] / sides[0].total;
		return [withMeter(element("td", "figure", formatShare(share)), share),
			element("td", "figure quiet", formatAmount(amounts[0], sides[0].unit))];
	}
	const ratio = areAlike(sides) ? formatRatio(amounts) : "";
	return [
		element("td", "figure", `${formatDifference(comparison, amounts)} `,
			swatch(comparison.colour(amounts))),
		element("td", "figure quiet", `${formatAmounts(amounts, sides)} `,
			element("span", "ratio", ratio)),
	];
}

/** @param {number} count of the functions that could be listed */
function describeUnlisted(count) {
	if (count > TABLE_ROWS)
		return `${formatCount(count - TABLE_ROWS, "functions")} more: search or zoom to see them.`;
	return count ? "" : "No function here matches.";
}

/**
 * The functions under the zoom: the heaviest first, or those that changed most.
 * @param {Scene} scene
 */
function rankFunctions(scene) {
	const { comparison, profile: { names }, state } = scene;
	const sums = scene.functions(scene.zoomed);
	return scene.memo.get("ranked", [sums, comparison, state.total], () => {
		const [self, total] = [sums.self, sums.total].map(([after, before]) => comparison ?
			after.map((amount, frame) => Math.abs(comparison.change([amount, before[frame]]))) :
				after);
		const [first, second] = state.total ? [total, self] : [self, total];
		return [...names.keys()]
			.filter(frame =>
				(isMarker(names[frame]) ? sums.self : sums.total).some(sum => sum[frame]))
			.sort((a, b) => first[b] - first[a] || second[b] - second[a] || a - b);
	});
}

class Table {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		this.viewer = viewer;
		/** @type {number[]} the frames that have a row */
		this.listed = [];
		this.time = viewer.state.time;
		this.timer = 0;
		byId("functions").classList.toggle("compares", viewer.profile.compares);
		byId("waits").hidden = !viewer.profile.isOffCpu;
	}

	/** @param {number} step rows down from the picked one */
	pickNext(step) {
		const row = this.listed.indexOf(this.viewer.scene.picked) + step;
		if (row >= 0 && row < this.listed.length) {
			this.viewer.pick(this.listed[row]);
			byId(`row-${this.listed[row]}`).focus();
		}
	}

	/** @param {Scene} scene */
	show(scene) {
		const { matches, state } = scene;
		const frames = rankFunctions(scene).filter(frame => !matches || matches.frames[frame]);
		this.listed = frames.slice(0, TABLE_ROWS);
		for (const [id, sorts] of Object.entries({ "by-self": !state.total, "by-total": state.total }))
			byId(id).parentElement?.setAttribute("aria-sort", sorts ? "descending" : "none");
		// Tab stops at one row only; the arrow keys go on from there.
		const stop = this.listed.includes(scene.picked) ? scene.picked : this.listed[0];
		const { scrollTop, clientHeight } = byId("functions");
		const atOnce = state.time === this.time || this.listed.includes(scene.picked) ? TABLE_ROWS :
			Math.ceil((scrollTop + clientHeight) / LEAST_ROW_HEIGHT);
		const rowsOf = (/** @type {number[]} */ some) =>
			some.map(frame => this.row(scene, frame, frame === stop));
		this.time = state.time;
		byId("rows").replaceChildren(...rowsOf(this.listed.slice(0, atOnce)));
		clearTimeout(this.timer);
		this.timer = setTimeout(() => byId("rows").append(...rowsOf(this.listed.slice(atOnce))), PAUSE);
		byId("more").textContent = describeUnlisted(frames.length);
	}

	/**
	 * @param {Scene} scene
	 * @param {number} frame
	 * @param {boolean} isTabStop
	 */
	row(scene, frame, isTabStop) {
		const { self, total, waitsOf } = scene.functions(scene.zoomed);
		const name = scene.profile.names[frame].slice(0, LONGEST_LABEL);
		const { title, location } = splitName(name);
		const named = element("td", "name", swatch(scene.profile.colourOf(frame)), title);
		const place = element("td", "quiet place", locationElement(location));
		const figures = [self, total].flatMap(sums => figureCells(scene, sums.map(sum => sum[frame])));
		const row = element("tr", "", ...figures, named);
		if (waitsOf)
			row.append(element("td", "waits", waitsOf(frame).map(([wait]) => wait).join(", ")));
		row.append(place);
		// C++ names are the longest, and have no file.
		place.hidden = !location && !waitsOf;
		named.setAttribute("colspan", place.hidden ? "2" : "1");
		row.id = `row-${frame}`;
		row.title = name;
		row.tabIndex = isTabStop ? 0 : -1;
		row.setAttribute("aria-current", String(frame === scene.picked));
		row.addEventListener("click", () => this.viewer.pick(frame));
		return row;
	}
}
