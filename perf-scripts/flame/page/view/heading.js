// All that surrounds the graph: the title, the switches, the search's result, and the legend.
"use strict";

/** @param {Side} side */
function describeSide(side) {
	return formatAmount(side.total, side.unit) + (side.weight && ` (${side.weight})`);
}

/**
 * @param {Profile} profile
 * @returns {(string | number | false)[]}
 */
function describeProfile({ sides, names, recording, data }) {
	const [after, before] = sides;
	const inputs = sides.map(({ name, more }) => more ? `${name} and ${more} more` : name);
	const files = [...new Set(inputs.reverse())].filter(Boolean).join(" → ");
	if (recording) {
		const { threads, whole, clock, zone } = recording;
		const samples = threads.reduce((sum, thread) => sum + thread.times.length, 0);
		return [
			`${describeSide(after)} in ${formatAmount(whole[1], "s")}`,
			after.unit !== "samples" && formatCount(samples, "samples"),
			clock !== null && `${formatDay(recording, 0)} ${formatMoment(recording, 0, 0)} ${zone}`,
			files,
		];
	}
	return [
		before ? `${describeSide(before)} before, ${describeSide(after)} after` :
			describeSide(after),
		!before && formatCount(data.stackCount, "stacks"),
		formatCount(names.length, "functions"),
		data.moved && `${formatCount(data.moved, "functions")} paired across a change of line`,
		files,
	];
}

/** @param {Profile} profile */
function findWarnings({ sides, compares }) {
	const skipped = sides.reduce((sum, side) => sum + side.skipped, 0);
	const measure = (/** @type {Side} */ side) => side.unit + (side.weight && ` (${side.weight})`);
	return [
		skipped &&
			`Part of the input is missing here: ${formatCount(skipped, "lines")} could not be read.`,
		sides.some(side => side.partial) && "Part of the recording could not be read.",
		compares && !areAlike(sides) && "The two profiles measure different things: " +
			`${measure(sides[1])} before, ${measure(sides[0])} after.`,
	].filter(Boolean);
}

/** @param {Profile} profile */
function drawHeading(profile) {
	const { data, compares, recording, sides } = profile;
	document.title = byId("title").textContent =
		data.title || (compares ? "Differential flame graph" : "Flame graph");
	byId("summary").textContent = describeProfile(profile).filter(Boolean).join(" · ");
	byId("notice").textContent = findWarnings(profile).join(" ");
	byId("notice").hidden = !byId("notice").textContent;
	byId("functions").style.setProperty("--amount", sides[0].unit === "samples" ? "116px" : "80px");
	byId("views").hidden = !profile.hasScript;
	byId("before").hidden = !compares;
	byId("counts").hidden = !compares || !areAlike(sides);
	byId("timeline").hidden = !recording;
}

/** @param {Scene} scene */
function describeZoom(scene) {
	const { profile, state, side } = scene, last = state.zoom.at(-1);
	if (!last)
		return state.reverse ? "Leaves on top, their callers below" : "";
	const { title } =
		splitName(profile.names[last.path[last.path.length - 1]].slice(0, LONGEST_LABEL));
	const part = formatPart(sumStacks(scene.zoomed[side].counts), scene.selected[side]);
	return `${title}: ${part} of ${scene.isNarrowed ? "the selection" : "all"}`;
}

/**
 * The figure is of all stacks that hold a match, even if the view leaves that frame out.
 * @param {Scene} scene
 * @param {Matches} matches
 */
function describeMatches({ selected, zoomed, side, state }, matches) {
	if (!matches.frames.includes(1))
		return "no match";
	const amounts = selected.map(({ counts }) => sumStacks(counts, matches.stacks));
	const { counts } = zoomed[side], inZoom = sumStacks(counts, matches.stacks) / sumStacks(counts);
	return `${formatParts(amounts, selected)} matched` +
		(state.zoom.length ? `, ${formatShare(inZoom)} of the zoom` : "");
}

/** @param {Scene} scene */
function showMatches(scene) {
	const { matches, side, selected, shown } = scene;
	const { nodes, position } = matches ? scene.tour : { nodes: [], position: -1 };
	byId("matched").textContent = matches ? describeMatches(scene, matches) : "";
	byId("steps").hidden = !nodes.length;
	byId("position").textContent =
		position < 0 ? formatCount(nodes.length, "places") : `${position + 1} of ${nodes.length}`;

	const all = matches ? sumStacks(selected[side].counts, matches.stacks) : 0;
	const visible = matches ? sumStacks(shown[side].counts, matches.visible) : 0;
	byId("unseen").hidden = all === visible;
	byId("unseen-share").textContent =
		`${formatPart(all - visible, selected[side])} is hidden here`;
}

/** @param {Scene} scene */
function showIdle({ profile: { waits }, selected, side, state }) {
	byId("idle").hidden = !waits?.held;
	if (waits?.held) {
		const { counts, total, unit } = selected[side];
		const idle = formatAmount(total - sumStacks(counts, waits.held), unit);
		byId("idle").textContent = `${state.idle ? "Hide" : "Show"} ${idle} outside JS and Lua`;
	}
}

/**
 * A button for each language that the view has, with the share spent in its own code.
 * @param {Viewer} viewer
 */
function languageLegend(viewer) {
	const { scene, profile } = viewer, [side] = scene.shown, { selfLanguages } = scene;
	const amounts = sumStacksBy(side.counts, LANGUAGES.length, stack => selfLanguages[stack]);
	const [totals] = scene.functions(scene.shown).total;
	const present = new Set(profile.languages.filter((_, frame) => totals[frame]));
	return [element("span", "quiet", "Self"), ...LANGUAGES.flatMap((language, index) => {
		const share = side.unit === "ns" && profile.isOffCpu ?
			formatAmount(amounts[index], side.unit) :
			formatShare(amounts[index] / side.total);
		const made = button(`legend-${language.colour}`, () => viewer.pickLanguage(language),
			swatch(language.colour), `${language.title} `, element("span", "quiet", share));
		made.title = `Highlight these frames (${index + 1})`;
		setPressed(made, language.colour === scene.state.language);
		return present.has(language) ? [made] : [];
	})];
}

/** @param {Comparison} comparison */
function changeLegend({ byCount }) {
	const measure = byCount ? "Count" : "Share";
	return [element("span", "quiet", `${measure} fell`), ...CHANGE_COLOURS.map(swatch),
		element("span", "quiet", `${measure} rose`)];
}

/** @param {Viewer} viewer */
function showControls(viewer) {
	const { scene } = viewer, { state, comparison } = scene;
	for (const view of VIEWS)
		setPressed(byId(`view-${view}`), view === state.frames);
	for (const key of /** @type {const} */ (["reverse", "before", "counts", "table"]))
		setPressed(byId(key), state[key]);
	if (viewer.searchField.value !== state.search)
		viewer.searchField.value = state.search;
	byId("lower").hidden = !state.table;
	byId("reset").hidden = !state.zoom.length;
	byId("scope").textContent = describeZoom(scene);
	byId("legend").replaceChildren(
		...comparison ? changeLegend(comparison) : languageLegend(viewer));
	showMatches(scene);
	showIdle(scene);
}
