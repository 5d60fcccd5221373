// Reads the profile, and connects the pointer, the buttons and the keys to the viewer.
"use strict";

function showKeys() {
	/** @type {HTMLDialogElement} */ (byId("keys")).showModal();
}

/** @param {Viewer} viewer */
function bindPointer(viewer) {
	const view = byId("view");
	view.addEventListener("mousemove", event => {
		const box = viewer.graph.boxAt(event);
		view.classList.toggle("over-frame", Boolean(box));
		if (box !== viewer.graph.selected || byId("tooltip").hidden)
			viewer.select(box);
		if (box)
			showTooltipAt(event.clientX, event.clientY);
	});
	view.addEventListener("mouseleave", () => viewer.select(null));
	view.addEventListener("wheel", () => viewer.select(null), { passive: true });
	view.addEventListener("click", event => viewer.zoom(viewer.graph.boxAt(event)));
}

/** @param {Viewer} viewer */
function bindButtons(viewer) {
	const actions = {
		reverse: () => viewer.toggleReversed(),
		condense: () => viewer.toggleCondensed(),
		widths: () => viewer.toggleWidths(),
		tabulate: () => viewer.toggleTable(),
		theme: () => viewer.setTheme(),
		reset: () => viewer.zoom(viewer.root),
		explain: showKeys,
	};
	for (const [id, action] of Object.entries(actions))
		byId(id).addEventListener("click", action);
}

/**
 * @param {Viewer} viewer
 * @returns {Record<string, (() => void) | undefined>}
 */
function keyActions(viewer) {
	return {
		"ArrowLeft": () => viewer.selectSibling(-1),
		"ArrowRight": () => viewer.selectSibling(1),
		"ArrowUp": () => viewer.selectVertically(true),
		"ArrowDown": () => viewer.selectVertically(false),
		"Enter": () => viewer.zoom(viewer.graph.selected),
		"Backspace": () => viewer.zoomBack(),
		"Escape": () => viewer.escape(),
		"/": () => viewer.searchField.select(),
		"n": () => viewer.zoomToMatch(1),
		"N": () => viewer.zoomToMatch(-1),
		"r": () => viewer.toggleReversed(),
		"c": () => viewer.toggleCondensed(),
		"b": () => viewer.toggleWidths(),
		"t": () => viewer.toggleTable(),
		"s": () => viewer.table.sortBy(viewer.table.otherSortColumn()),
		"j": () => viewer.table.pickNext(1),
		"k": () => viewer.table.pickNext(-1),
		"y": () => viewer.copySelected(),
		"d": () => viewer.setTheme(),
		"?": showKeys,
		...Object.fromEntries(LANGUAGES.map((language, index) =>
			[index + 1, () => viewer.pickLanguage(language)])),
	};
}

/**
 * Whether a key is the browser's: a shortcut, typing, or the press of a button.
 * @param {KeyboardEvent} event
 */
function isTaken(event) {
	if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").hasAttribute("open"))
		return true;
	if (event.target instanceof HTMLInputElement)
		return event.key !== "Escape" && event.key !== "Enter";
	return event.target instanceof HTMLButtonElement && event.key === "Enter";
}

/** @param {Viewer} viewer */
function bindKeys(viewer) {
	const actions = keyActions(viewer);
	document.addEventListener("keydown", event => {
		// The browser's own search would see only the labels that are in the window.
		const finds = (event.ctrlKey || event.metaKey) && event.key === "f";
		const key = finds ? "/" : event.key;
		const action = actions[key];
		if (!action || (!finds && isTaken(event)))
			return;
		event.preventDefault();
		byId(key === "/" ? "search" : "graph").focus();
		// Enter in the search field only hands the keys back to the graph.
		if (event.target !== viewer.searchField || event.key !== "Enter")
			action();
	});
	viewer.searchField.addEventListener("input", () => viewer.search());
}

/** @param {Viewer} viewer */
function followSystemTheme(viewer) {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	prefersDark.addEventListener("change", () => viewer.setTheme(prefersDark.matches));
	viewer.setTheme(prefersDark.matches);
}

function main() {
	const profile = new Profile(JSON.parse(byId("profile").textContent ?? ""));
	const viewer = new Viewer(profile);

	drawHeading(profile);
	byId("widths").hidden = !profile.compares;
	byId("condense").hidden = !profile.languages.some(isScript);
	if (profile.compares)
		drawChangeLegend();
	else
		drawLanguageLegend(profile, language => viewer.pickLanguage(language));
	followSystemTheme(viewer);
	viewer.show(viewer.root);
	bindPointer(viewer);
	bindButtons(viewer);
	bindKeys(viewer);
}

main();
