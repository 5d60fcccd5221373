// The title, what was measured, and the legend.
"use strict";

/** @param {Side} side */
function describeSide(side) {
	return formatAmount(side.total, side.unit) + (side.weight && ` (${side.weight})`);
}

/** @param {Profile} profile */
function drawHeading(profile) {
	const [after, before] = profile.sides;
	const files = profile.sides.map(side => side.name).reverse();
	const title = profile.title || (before ? "Differential flame graph" : "Flame graph");
	document.title = byId("title").textContent = title;
	byId("summary").textContent = [
		before ? `${describeSide(before)} before, ${describeSide(after)} after` :
			describeSide(after),
		formatCount(profile.stacks.length, "stacks"),
		formatCount(profile.names.length, "functions"),
		[...new Set(files)].filter(Boolean).join(" → "),
	].filter(Boolean).join(" · ");

	const skipped = profile.sides.reduce((sum, side) => sum + side.skipped, 0);
	byId("notice").hidden = !skipped;
	byId("notice").textContent =
		`Part of the input is missing here: ${formatCount(skipped, "lines")} could not be read.`;
}

/**
 * @param {Box} zoomed
 * @param {Box} root
 */
function describeZoom(zoomed, root) {
	if (zoomed === root)
		return root.merging.reversed ? "Leaves on top, their callers below" : "";
	const { title } = splitName(zoomed.name.slice(0, LONGEST_LABEL));
	return `${title}: ${formatShare(zoomed.weight / root.weight)} of all`;
}

function drawChangeLegend() {
	byId("legend").replaceChildren(element("span", "quiet", "Share fell"),
		...CHANGE_COLOURS.map(swatch), element("span", "quiet", "Share rose"));
}

/**
 * A button for each language that the profile has, with the share spent in its own code.
 * @param {Profile} profile
 * @param {(language: Language) => void} onPick
 */
function drawLanguageLegend(profile, onPick) {
	const [side] = profile.sides;
	const present = LANGUAGES.filter(language => profile.languages.includes(language));
	byId("legend").replaceChildren(element("span", "quiet", "Self"), ...present.map(language => {
		const stacks = profile.stacks.filter(stack =>
			profile.languages[profile.leafOf(stack)] === language);
		const button = element("button", "", swatch(language.colour), `${language.title} `,
			element("span", "quiet", formatShare(sumStacks(stacks, side) / side.total)));
		button.id = `legend-${language.colour}`;
		button.title = `Highlight these frames (${LANGUAGES.indexOf(language) + 1})`;
		button.addEventListener("click", () => onPick(language));
		return button;
	}));
}

/** @param {Language | null} picked */
function showPickedLanguage(picked) {
	for (const button of byId("legend").querySelectorAll("button"))
		setPressed(button, button.id === `legend-${picked?.colour}`);
}
