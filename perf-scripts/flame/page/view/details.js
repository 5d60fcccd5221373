// The panel about one function: its figures, lines, callers and callees. Unlike the table it
// ignores the zoom, which would leave the zoomed function only one caller.
"use strict";

const LISTED_CALLS = 50;

/**
 * @param {Scene} scene
 * @param {number[]} amounts for each side
 * @param {number} whole the function's total, which a full bar stands for
 * @param {...(Node | string)} content
 */
function detailRow({ selected: sides, side, comparison }, amounts, whole, ...content) {
	const figure = element("span", "figure", formatShares(amounts, sides));
	const amount = comparison ? "" : formatAmounts(amounts, sides);
	return element("li", "", withMeter(figure, (amounts[side] ?? 0) / whole),
		element("span", "figure quiet", amount), ...content);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {string} [remark]
 */
function detailList(id, title, rows, remark) {
	const list = element("ul", "", ...rows);
	list.id = id;
	const heading = element("h3", "", title, element("span", "quiet", remark ? ` ${remark}` : ""));
	return rows.length ? [heading, list] : [];
}

/**
 * @param {Viewer} viewer
 * @param {string} kind "callers" or "callees"
 * @param {Call[]} calls
 * @param {number} whole
 */
function callList(viewer, kind, calls, whole) {
	const { scene, profile } = viewer;
	const rows = calls.slice(0, LISTED_CALLS).map(({ frame: other, awaits, amounts }, index) => {
		if (other === ROOT_FRAME)
			return detailRow(scene, amounts, whole, element("span", "quiet", "none in this view"));
		const name = profile.names[other].slice(0, LONGEST_LABEL);
		const { title, location } = splitName(name);
		const link = button(`${kind}-${index}`, () => viewer.update({ pick: profile.names[other] }),
			swatch(profile.colourOf(other)), title,
			element("span", "quiet", awaits ? " (await) " : " ", splitLocation(location)[1]));
		link.title = name;
		return detailRow(scene, amounts, whole, link);
	});
	return detailList(kind, kind === "callers" ? "Callers" : "Callees", rows,
		calls.length > LISTED_CALLS ? `the heaviest ${LISTED_CALLS} of ${calls.length}` : "");
}

/**
 * With source text the lines are in the file's order; without it the hottest comes first.
 * @param {Scene} scene
 * @param {number} frame
 * @param {number} whole
 */
function lineList(scene, frame, whole) {
	const { profile } = scene;
	const sampled = findLines(profile, scene.lineWeights, frame);
	// Where the running line is not known, a frame has the first line of its function.
	const first = Number(/:(\d+)(:\d+)?$/.exec(profile.names[frame])?.[1]);
	const listing = profile.data.listings.find(each => each.frame === frame);
	const texts = new Map(listing?.lines);
	const numbers = listing && sampled.size ?
		[...new Set([...texts.keys(), ...sampled.keys()])].sort((a, b) => a - b) :
			[...sampled.keys()];
	const indent = [...texts.values()].reduce((least, text) =>
		text.trim() ? Math.min(least, text.search(/\S/)) : least, Infinity);
	const rows = numbers.map((line, index) => {
		const amount = sampled.get(line);
		const row = detailRow(scene, amount ? [amount] : [], whole, listing ?
			element("code", amount ? "" : "quiet", element("span", "quiet",
					String(line).padStart(String(numbers.at(-1)).length)),
				(texts.get(line) ?? "").slice(indent)) :
			element("span", "", `line ${line}`));
		row.classList.toggle("gap", Boolean(listing) && index > 0 && numbers[index - 1] < line - 1);
		return row;
	});
	const remarks = [sampled.has(first) && `line ${first} also stands for any that is not known`,
		listing?.changed && "the file is newer than the recording"];
	return detailList("lines", "Lines", rows,
		remarks.filter(Boolean).join("; ") || "with their calls");
}

/**
 * The chosen function, or else the zoomed one, or else the table's first.
 * @param {Viewer} viewer
 * @returns {number | undefined}
 */
function detailedFrame({ scene, table }) {
	if (scene.picked >= 0)
		return scene.picked;
	return scene.box?.parent && !isMarker(scene.box.name) ? scene.box.frame : table.listed[0];
}

/**
 * @param {Viewer} viewer
 * @param {number} frame
 */
function describeFunction(viewer, frame) {
	const { scene, profile } = viewer, { comparison, selected: sides } = scene;
	const { self, total, waitsOf } = scene.functions(scene.shown);
	const heading = introduce(profile, frame);
	const whole = total[scene.side][frame];
	if (!total.some(sums => sums[frame]))
		return [...heading, element("p", "", "It is in none of the stacks that are shown.")];

	const figures = Object.entries({ Self: self, Total: total }).map(([title, sums]) => {
		const amounts = sums.map(each => each[frame]);
		return /** @type {Figure} */ (comparison ?
			[title, formatShares(amounts, sides), formatAmounts(amounts, sides)] :
			shareFigure(title, amounts[0], sides[0]));
	});
	const waits = (comparison ? [] : waitsOf?.(frame) ?? []).map(([name, amount]) =>
		detailRow(scene, [amount], whole, element("span", "", name)));
	return [
		...heading, figureList(figures),
		...detailList("blocked", "Blocked in", waits),
		...comparison ? [] : lineList(scene, frame, whole),
		...Object.entries(findCalls(profile, scene.tree, scene.weigh(scene.shown), frame))
			.flatMap(([kind, calls]) => callList(viewer, kind, calls, whole)),
	];
}

/** @param {Viewer} viewer */
function showDetails(viewer) {
	const { scene } = viewer, frame = detailedFrame(viewer), panel = byId("details");
	byId("unzoomed").hidden = !scene.state.zoom.length || frame === undefined;
	scene.memo.get("details", [frame, scene.tree, scene.shown, scene.side], () => {
		byId("function").replaceChildren(
			...frame === undefined ? [] : describeFunction(viewer, frame));
		panel.scrollTop = 0;
	});
}
