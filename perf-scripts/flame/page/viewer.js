// Keeps the page in step with the state, and the state with the URL. Each action is a change of it.
"use strict";

/**
 * The next of `count` places in a ring.
 * @param {number} position -1 if at none of them
 * @param {number} step 1 or -1
 * @param {number} count
 */
function stepAround(position, step, count) {
	return (Math.max(position, step < 0 ? 0 : -1) + step + count) % count;
}

class Viewer {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.initial = initialState(profile);
		this.scene = new Scene(profile, this.readState(), new Memo());
		/** The kind of change that joins the newest entry of the history. */
		this.joining = "";
		this.searchField = /** @type {HTMLInputElement} */ (byId("search"));
		this.graph = new Graph(this.scene);
		this.table = new Table(this);
		this.timeline = profile.recording && new Timeline(this, profile.recording);
		addEventListener("popstate", () => {
			this.joining = "";
			this.preview(this.readState());
		});
	}

	get state() {
		return this.scene.state;
	}

	readState() {
		return decodeState(location.hash.slice(1), this.initial, this.profile);
	}

	/**
	 * Shows a change without recording it.
	 * @param {Partial<State>} change
	 */
	preview(change) {
		const scene = this.scene =
			new Scene(this.profile, { ...this.state, ...change }, this.scene.memo);
		hideTooltip();
		keepingFocus(() => {
			showControls(this);
			this.timeline?.show(scene);
			this.table.show(scene);
			showDetails(this);
		});
		this.graph.show(scene);
	}

	/**
	 * @param {Partial<State>} change
	 * @param {string} kind changes of one kind in a row, such as typing, are one step for Back
	 */
	update(change, kind = "") {
		if (Object.entries(change).some(([key, value]) => Reflect.get(this.state, key) !== value))
			this.preview(change);
		const fragment = encodeState(this.state, this.initial);
		if (fragment === location.hash.slice(1))
			return;
		try {
			if (kind && kind === this.joining)
				history.replaceState("changed", "", `#${fragment}`);
			else
				history.pushState("changed", "", `#${fragment}`);
		} catch {
			// A sandboxed frame, as in the preview of an attachment, may not keep a history.
		}
		this.joining = kind;
	}

	/** Unlike the browser's own Back, it never leaves the page. */
	back() {
		if (history.state)
			history.back();
	}

	/** @param {"reverse" | "before" | "counts" | "idle" | "table" | "total"} key */
	toggle(key) {
		if (key === "total" || !byId(key).hidden)
			this.update({ [key]: !this.state[key] });
	}

	nextView() {
		if (this.profile.hasScript)
			this.update({ frames: VIEWS[(VIEWS.indexOf(this.state.frames) + 1) % VIEWS.length] });
	}

	/** @param {Box | null} box */
	zoom(box) {
		const { scene, state } = this;
		if (!box || (box === scene.box && !scene.otherZooms.length))
			return;
		// A caller of all that another view's zoom selects takes the reader out of that zoom.
		const widens = !box.parent || (!state.reverse && box.weight === scene.root.weight);
		const own = { view: state.frames, reversed: state.reverse, path: box.frames() };
		this.update({ zoom: [...widens ? [] : scene.otherZooms, ...box.parent ? [own] : []] });
		this.graph.select(this.scene.box ?? null);
	}

	/** @param {number} step 1 or -1 */
	zoomToMatch(step) {
		const { nodes, position } = this.scene.tour;
		if (nodes.length) {
			const path = this.scene.tree.pathTo(nodes[stepAround(position, step, nodes.length)]);
			this.update({ zoom: [{ view: this.state.frames, reversed: false, path }] }, "match");
		}
	}

	/** Goes to a view that has the matches which this one hides. */
	revealMatches() {
		const { matches, state } = this.scene;
		const has = (/** @type {View} */ view) =>
			matches && this.profile.data.trees[view] &&
				this.profile.tree(view).outermost(matches.frames).length;
		const view = has("all") ? "all" : "script";
		this.update(view === state.frames ? { idle: true } : { frames: view });
	}

	search() {
		this.update({ search: this.searchField.value, language: "", pick: "" }, "search");
	}

	/** @param {Language} language a second time, to undo it */
	pickLanguage({ colour }) {
		this.update(
			{ language: colour === this.state.language ? "" : colour, search: "", pick: "" });
	}

	/** @param {number} frame a second time, to undo it */
	pick(frame) {
		this.update({ pick: frame === this.scene.picked ? "" : this.profile.names[frame] }, "pick");
	}

	/**
	 * @param {number} index a second time, to undo it
	 * @param {boolean} adds whether the threads that are chosen stay so
	 */
	pickThread(index, adds) {
		const { threads } = this.state, others = threads.filter(other => other !== index);
		const drops = threads.includes(index) && (adds || !others.length);
		this.update({ threads: [...adds ? others : [], ...drops ? [] : [index]] });
	}

	widen() {
		this.update({ time: null, threads: [], axis: null });
	}

	escape() {
		const { search, language, pick, zoom } = this.state;
		if (search || language || pick)
			this.update({ search: "", language: "", pick: "" });
		else if (zoom.length)
			this.update({ zoom: [] });
		else
			this.widen();
		this.select(null);
	}

	/** @param {boolean} [dark] the other theme, if not given */
	setTheme(dark) {
		setPressed(byId("theme"), document.documentElement.classList.toggle("dark", dark));
		this.preview({});
	}

	/** @param {Box | null} box */
	select(box) {
		this.graph.select(box);
		hideTooltip();
		if (box)
			byId("tooltip").replaceChildren(...describeBox(box, this.scene));
	}

	/**
	 * Selects by key, where no pointer says where the tooltip goes.
	 * @param {(from: Box, zoomed: Box) => Box | null | undefined} step
	 */
	moveSelection(step) {
		const { selected } = this.graph, zoomed = this.scene.box;
		if (!zoomed)
			return;
		const box = selected ? step(selected, zoomed) ?? selected : zoomed;
		this.graph.scrollToRow(box.depth);
		this.select(box);
		const outline = byId("outline").getBoundingClientRect();
		showTooltipAt(outline.left, outline.top + outline.height / 2);
	}

	/** @param {number} step 1 for right, -1 for left */
	selectSibling(step) {
		this.moveSelection((from, zoomed) => {
			const siblings = from.depth > zoomed.depth ? from.parent?.children : null;
			return siblings?.[siblings.indexOf(from) + step];
		});
	}

	/** @param {boolean} up on the screen */
	selectVertically(up) {
		this.moveSelection((from, zoomed) => {
			if (up === this.state.reverse)
				return from.parent;
			if (from.depth < zoomed.depth)
				return zoomed.path()[from.depth + 1];
			return from.children.reduce((heaviest, child) =>
				child.weight > heaviest.weight ? child : heaviest, from.children[0]);
		});
	}

	copySelected() {
		const name = this.graph.selected?.name ?? this.state.pick;
		if (name)
			navigator.clipboard?.writeText(name);
	}
}
