// Reads the profile, and connects the pointer, the buttons and the keys to the viewer.
"use strict";

/** @typedef {Record<string, (() => void) | undefined>} Actions */

function showKeys() {
	/** @type {HTMLDialogElement} */ (byId("keys")).showModal();
}

/** @param {Viewer} viewer */
function bindPointer(viewer) {
	const view = byId("view"), { graph } = viewer;
	let touches = false;

	/** @param {MouseEvent} event */
	function point(event) {
		const box = graph.boxAt(event);
		view.classList.toggle("over-frame", Boolean(box));
		if (box !== graph.selected || byId("tooltip").hidden)
			viewer.select(box);
		if (box)
			showTooltipAt(event.clientX, event.clientY);
	}

	view.addEventListener("pointerdown", event => touches = event.pointerType === "touch");
	view.addEventListener("pointermove", event => event.pointerType === "touch" || point(event));
	view.addEventListener("pointerleave", event =>
		event.pointerType === "touch" || viewer.select(null));
	view.addEventListener("wheel", () => viewer.select(null), { passive: true });
	addEventListener("touchmove", () => viewer.select(null), { passive: true });
	view.addEventListener("click", event => {
		const box = graph.boxAt(event);
		// A finger cannot hover, so its first tap does. The second half of a double click would
		// hit whatever the first has moved under the pointer.
		if (touches && (box !== graph.selected || byId("tooltip").hidden))
			point(event);
		else if (touches || event.detail < 2)
			viewer.zoom(box);
	});
}

/** @param {Viewer} viewer */
function bindButtons(viewer) {
	/** @type {Record<string, () => void>} */
	const actions = {
		...Object.fromEntries(
			VIEWS.map(frames => [`view-${frames}`, () => viewer.update({ frames })])),
		...Object.fromEntries(
			/** @type {const} */ (["reverse", "before", "counts", "idle", "table"])
			.map(key => [key, () => viewer.toggle(key)])),
		"by-self": () => viewer.update({ total: false }),
		"by-total": () => viewer.update({ total: true }),
		"previous-match": () => viewer.zoomToMatch(-1),
		"next-match": () => viewer.zoomToMatch(1),
		"reveal": () => viewer.revealMatches(),
		"previous-stall": () => viewer.timeline?.stepStalls(-1),
		"next-stall": () => viewer.timeline?.stepStalls(1),
		"magnify": () => viewer.update({ axis: viewer.state.time }),
		"widen": () => viewer.widen(),
		"reset": () => viewer.update({ zoom: [] }),
		"theme": () => viewer.setTheme(),
		"explain": showKeys,
	};
	for (const [id, action] of Object.entries(actions))
		byId(id).addEventListener("click", action);
}

/**
 * The arrows and Enter belong to the part of the page that has the focus.
 * @param {Viewer} viewer
 * @param {KeyboardEvent} event
 * @returns {Actions}
 */
function localKeys(viewer, { target, shiftKey }) {
	const focused = /** @type {HTMLElement} */ (target);
	if (focused.matches("#rows tr")) {
		return {
			ArrowUp: () => viewer.table.pickNext(-1),
			ArrowDown: () => viewer.table.pickNext(1),
			Enter: () => focused.click(),
		};
	}
	if (focused.closest("#threads")) {
		return {
			ArrowLeft: () => viewer.timeline?.nudge(shiftKey ? 0 : -1, -1),
			ArrowRight: () => viewer.timeline?.nudge(shiftKey ? 0 : 1, 1),
		};
	}
	if (focused.closest("#details"))
		return {};
	const inGraph = (/** @type {() => void} */ action) => () => {
		byId("graph").focus();
		action();
	};
	return {
		ArrowLeft: inGraph(() => viewer.selectSibling(-1)),
		ArrowRight: inGraph(() => viewer.selectSibling(1)),
		ArrowUp: inGraph(() => viewer.selectVertically(true)),
		ArrowDown: inGraph(() => viewer.selectVertically(false)),
		Enter: focused.matches("button") ? undefined : () => viewer.zoom(viewer.graph.selected),
	};
}

/**
 * @param {Viewer} viewer
 * @returns {Actions}
 */
function globalKeys(viewer) {
	return {
		"Backspace": () => viewer.back(),
		"Escape": () => viewer.escape(),
		"/": () => focusSearch(viewer),
		"n": () => viewer.zoomToMatch(1),
		"N": () => viewer.zoomToMatch(-1),
		"]": () => viewer.timeline?.stepStalls(1),
		"[": () => viewer.timeline?.stepStalls(-1),
		"c": () => viewer.nextView(),
		"r": () => viewer.toggle("reverse"),
		"b": () => viewer.toggle("before"),
		"m": () => viewer.toggle("counts"),
		"i": () => viewer.toggle("idle"),
		"t": () => viewer.toggle("table"),
		"s": () => viewer.toggle("total"),
		"j": () => viewer.table.pickNext(1),
		"k": () => viewer.table.pickNext(-1),
		"y": () => viewer.copySelected(),
		"d": () => viewer.setTheme(),
		"?": showKeys,
		...Object.fromEntries(LANGUAGES.map((language, index) =>
			[index + 1, () => viewer.pickLanguage(language)])),
	};
}

/** @param {Viewer} viewer */
function focusSearch({ searchField }) {
	searchField.focus();
	searchField.select();
}

/**
 * @param {Viewer} viewer
 * @param {KeyboardEvent} event
 */
function actionOf(viewer, event) {
	const { key } = event, isShortcut = event.ctrlKey || event.metaKey;
	// The browser's own search would see only the labels that are in the window.
	if (isShortcut && key === "f")
		return () => focusSearch(viewer);
	// Many keyboards need AltGr for a bracket, which Windows reports as Ctrl and Alt.
	if (((isShortcut || event.altKey) && !event.getModifierState("AltGraph")) ||
	    byId("keys").hasAttribute("open"))
		return undefined;
	if (event.target !== viewer.searchField)
		return localKeys(viewer, event)[key] ?? globalKeys(viewer)[key];
	if (key !== "Enter" && key !== "Escape")
		return undefined;
	return () => {
		byId("graph").focus();
		if (key === "Escape")
			viewer.escape();
	};
}

/** @param {Viewer} viewer */
function bindKeys(viewer) {
	document.addEventListener("keydown", event => {
		const action = actionOf(viewer, event);
		if (action) {
			event.preventDefault();
			action();
		}
	});
	viewer.searchField.addEventListener("input", () => viewer.search());
}

function main() {
	const profile = new Profile(JSON.parse(byId("profile").textContent ?? ""));
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	drawHeading(profile);
	const viewer = new Viewer(profile);
	prefersDark.addEventListener("change", () => viewer.setTheme(prefersDark.matches));
	viewer.setTheme(prefersDark.matches);
	bindPointer(viewer);
	bindButtons(viewer);
	bindKeys(viewer);
}

main();
