// A row for each thread: how much it did when, coloured like the graph, and its stalls.
"use strict";

const COLUMN_WIDTH = 2;
/** Keeps the stalls' marks clear of the columns. */
const STALL_MARGIN = 6;
const TICK_SPACING = 110;
/** Seconds between the axis's labels. */
const TICK_STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60,
	120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];
/** A press that moves less, in pixels, is a click. */
const SHORTEST_DRAG = 3;
/** The layer of the samples that are outside the zoom or the highlight. */
const DIMMED = LANGUAGES.length;

/**
 * Whole microseconds, as the samples have them, keep the URL short.
 * @param {number} from
 * @param {number} to
 * @returns {Period}
 */
function periodOf(from, to) {
	return [Math.floor(from * 1e6) / 1e6, Math.ceil(to * 1e6) / 1e6];
}

/** @param {Stall} stall */
function periodOfStall({ start, seconds }) {
	return periodOf(start, start + seconds);
}

class Timeline {
	/**
	 * @param {Viewer} viewer
	 * @param {Recording} recording
	 */
	constructor(viewer, recording) {
		this.viewer = viewer;
		this.recording = recording;
		this.scroller = byId("threads");
		this.axis = recording.whole;
		/** A drag that stays on a stall's mark ends in a click on it, which must do nothing. */
		this.hasDragged = false;
		this.rows = recording.threads.map((thread, index) => this.makeRow(thread, index));
		this.scroller.append(...this.rows.map(({ row }) => row));
		this.scroller.addEventListener("scroll", () => this.paint());
		new ResizeObserver(() => this.show(viewer.scene)).observe(this.scroller);
	}

	/**
	 * @param {Thread} thread
	 * @param {number} index
	 */
	makeRow(thread, index) {
		const share = element("span", "quiet");
		const label = button(`thread-${index}`,
			event => this.viewer.pickThread(index, event.shiftKey),
			element("span", "", thread.name), element("span", "quiet", String(thread.tid)), share);
		label.title = `${thread.name}: thread ${thread.tid} of process ${thread.pid}. ` +
			"Click for this thread alone; with Shift, to add it.";
		const canvas = document.createElement("canvas");
		const marks = element("div", "stalls"), selection = element("div", "selection");
		const track = element("div", "track", canvas, selection, marks);
		track.addEventListener("pointerdown", event => this.startDrag(event, track));
		share.textContent = this.recording.threads[index].isOffCpu ?
			formatAmount(thread.total, "ns") :
			formatShare(thread.total / this.viewer.profile.sides[0].total);
		return { row: element("div", "thread", label, track), label, canvas, marks, selection };
	}

	/**
	 * @param {HTMLElement} node
	 * @param {Period} period
	 */
	place(node, [from, to]) {
		const [start, end] = this.axis;
		node.style.left = `${100 * (from - start) / (end - start)}%`;
		node.style.width = `${100 * (to - from) / (end - start)}%`;
		return node;
	}

	/**
	 * The graph follows the drag, and the URL gets one entry when it ends.
	 * @param {PointerEvent} down
	 * @param {HTMLElement} track
	 */
	startDrag(down, track) {
		if (down.button)
			return;
		const { left, width } = track.getBoundingClientRect(), [start, end] = this.axis;
		const timeAt = (/** @type {number} */ x) =>
			start + (end - start) * Math.min(Math.max((x - left) / width, 0), 1);
		const earlier = this.viewer.scene.state.time, dragging = new AbortController();
		const options = { signal: dragging.signal };
		/** @type {Period | null} */
		let time = null;
		this.hasDragged = false;
		addEventListener("pointermove", ({ clientX }) => {
			const [from, to] = [down.clientX, clientX].map(timeAt).sort((a, b) => a - b);
			if (Math.abs(clientX - down.clientX) >= SHORTEST_DRAG && from < to)
				this.viewer.preview({ time: time = periodOf(from, to) });
		}, options);
		addEventListener("pointerup", () => {
			dragging.abort();
			this.hasDragged = Boolean(time);
			if (time || down.target instanceof HTMLCanvasElement)
				this.viewer.update({ time });
		}, options);
		addEventListener("pointercancel", () => {
			dragging.abort();
			this.viewer.preview({ time: earlier });
		}, options);
	}

	/**
	 * Selects a fifth of the timeline, or moves or resizes what is selected.
	 * @param {number} startStep in fifths of the selection
	 * @param {number} endStep
	 */
	nudge(startStep, endStep) {
		const [start, end] = this.axis, { time } = this.viewer.scene.state;
		const [from, to] = time ?? [start, start + (end - start) / 5];
		const step = time ? (to - from) / 5 : 0;
		const next =
			periodOf(Math.max(from + startStep * step, start), Math.min(to + endStep * step, end));
		if (next[0] < next[1])
			this.viewer.update({ time: next }, "time");
	}

	/** The index of the stall that is selected, or -1. */
	get stallPosition() {
		const { time, threads } = this.viewer.scene.state;
		return this.recording.stalls.findIndex(stall =>
			String(periodOfStall(stall)) === String(time) &&
				String(threads) === String(stall.thread));
	}

	/** @param {number} index */
	pickStall(index) {
		const stall = this.recording.stalls[index];
		const { axis } = this.viewer.scene.state, time = periodOfStall(stall);
		this.viewer.update({ time, threads: [stall.thread], zoom: [], pick: "",
			axis: axis && time[1] > axis[0] && time[0] < axis[1] ? axis : null });
		this.rows[stall.thread].row.scrollIntoView({ block: "nearest" });
	}

	/** @param {number} step 1 or -1 */
	stepStalls(step) {
		if (this.recording.stalls.length)
			this.pickStall(stepAround(this.stallPosition, step, this.recording.stalls.length));
	}

	/** @param {number} index */
	stallMark(index) {
		const stall = this.recording.stalls[index];
		const mark = button(`stall-${index}`, () => this.hasDragged || this.pickStall(index));
		const length = `Stall of ${formatAmount(stall.seconds, "s")}`;
		mark.tabIndex = -1;
		mark.setAttribute("aria-label", `${length} in ${stall.name}`);
		mark.addEventListener("pointerleave", hideTooltip);
		mark.addEventListener("pointermove", event => {
			byId("tooltip").replaceChildren(
				element("h2", "", `${length} at ${formatMoment(this.recording, stall.start, 3)}`),
				element("p", "", stall.name.slice(0, LONGEST_TOOLTIP_NAME)),
				element("p", "quiet",
					"The thread did not return to its event loop. Click to see why."));
			showTooltipAt(event.clientX, event.clientY);
		});
		return this.place(mark, periodOfStall(stall));
	}

	/** @param {number} width in pixels */
	drawAxis(width) {
		const { recording, axis: [start, end] } = this;
		const least = (end - start) * TICK_SPACING / Math.max(width, TICK_SPACING);
		const step = TICK_STEPS.find(each => each >= least) ?? Math.ceil(least / 86400) * 86400;
		const digits = Math.max(0, Math.ceil(-Math.log10(step)));
		const first = start + step - ((recording.clock ?? 0) + start) % step;
		const ticks = [];
		for (let time = first; time < end - least / 2; time += step) {
			const isMidnight = formatMoment(recording, time, 0) === "00:00:00" && step >= 1;
			ticks.push(this.place(element("span", "",
				isMidnight ? formatDay(recording, time) : formatMoment(recording, time, digits)),
			[time, time + step]));
		}
		byId("ticks").style.width = `${width}px`;
		byId("ticks").replaceChildren(...ticks);
	}

	/** By stack: the language of its leaf, or DIMMED. */
	get layerOf() {
		const { memo, selfLanguages, highlight, state, held } = this.viewer.scene;
		return memo.get("layers", [selfLanguages, highlight, state.zoom, held], () => {
			const wanted = [highlight?.stacks, held,
				...state.zoom.map(zoom => this.viewer.scene.stacksOf(zoom))];
			return wanted.reduce((layers, marks) => marks ?
				layers.map((layer, stack) => marks[stack] ? layer : DIMMED) : layers,
					selfLanguages);
		});
	}

	/**
	 * What a column of full height weighs: as much as the heaviest of all, but for time no more
	 * than a thread can have.
	 * @param {number} columns
	 */
	fullColumn(columns) {
		const { recording: { threads, interval }, axis, viewer: { profile, scene } } = this;
		const perSecond = profile.isOffCpu ? 1e9 : profile.sides[0].grain / interval || Infinity;
		return scene.memo.get("full column", [axis, columns], () => {
			const oneLayer = new Int32Array(profile.data.stackCount);
			const heaviest = threads.reduce((most, thread) => {
				const weights = new Float64Array(columns);
				thread.spread(axis, interval, [weights], oneLayer);
				return Math.max(most, ...weights);
			}, 0);
			return Math.min(heaviest, perSecond * (axis[1] - axis[0]) / columns);
		});
	}

	/** Paints the rows that are in sight, unless they are up to date. */
	paint() {
		const { scroller, layerOf, axis } = this, fills = palette();
		this.rows.forEach(({ row, canvas }, index) => {
			const top = row.offsetTop - scroller.scrollTop;
			if (top + row.offsetHeight > 0 && top < scroller.clientHeight) {
				this.viewer.scene.memo.get(`thread ${index}`,
					[layerOf, axis, canvas.clientWidth, fills.dimmed],
					() => this.paintRow(canvas, this.recording.threads[index], fills));
			}
		});
	}

	/**
	 * @param {HTMLCanvasElement} canvas
	 * @param {Thread} thread
	 * @param {Record<string, string>} fills
	 */
	paintRow(canvas, thread, fills) {
		const { clientWidth: width, clientHeight: height } = canvas;
		const context = startPainting(canvas, width, height);
		const columns = Math.max(Math.ceil(width / COLUMN_WIDTH), 1);
		const colours = [...LANGUAGES.map(language => language.colour), "dimmed"];
		const layers = colours.map(() => new Float64Array(columns));
		const full = this.fullColumn(columns), room = height - STALL_MARGIN;
		thread.spread(this.axis, this.recording.interval, layers, this.layerOf);
		for (let column = 0; column < columns; column++) {
			const sum = layers.reduce((total, layer) => total + layer[column], 0);
			// A column that has anything is at least a pixel high.
			const scale = Math.max(room * Math.min(sum / full, 1), 1) / sum;
			const [left, right] =
				[column, column + 1].map(edge => Math.round(edge * width / columns));
			let top = height;
			layers.forEach((layer, index) => {
				const size = layer[column] ? layer[column] * scale : 0;
				context.fillStyle = fills[colours[index]];
				context.fillRect(left, top -= size, right - left, size);
			});
		}
	}

	/** @param {Scene} scene */
	describeSelection({ state: { time, threads }, selected: [side], profile, isNarrowed }) {
		const { recording } = this;
		if (!isNarrowed)
			return "Drag to select a time";
		const only = threads.length === 1 ? recording.threads[threads[0]].name :
			threads.length && formatCount(threads.length, "threads");
		return [
			time && `${formatAmount(time[1] - time[0], "s")} from ` +
				formatMoment(recording, time[0], 3),
			only, `${formatPart(side.total, profile.sides[0])} of the recording`,
		].filter(Boolean).join(" · ");
	}

	/** @param {Scene} scene */
	show(scene) {
		const { time, threads, axis } = scene.state, { stalls, whole } = this.recording;
		const width = this.rows[0].canvas.clientWidth, position = this.stallPosition;
		this.axis = axis ?? whole;
		scene.memo.get("axis", [this.axis, width], () => {
			this.drawAxis(width);
			this.rows.forEach(({ marks }) => marks.replaceChildren());
			stalls.forEach((stall, index) =>
				this.rows[stall.thread].marks.append(this.stallMark(index)));
		});
		this.rows.forEach(({ row, label, selection }, index) => {
			setPressed(label, threads.includes(index));
			row.classList.toggle("left-out", threads.length > 0 && !threads.includes(index));
			selection.hidden = !time;
			this.place(selection, time ?? whole);
		});
		byId("selected").textContent = this.describeSelection(scene);
		byId("magnify").hidden = !time || String(time) === String(axis);
		byId("widen").hidden = !scene.isNarrowed && !axis;
		byId("stalls").hidden = !stalls.length;
		byId("stall").textContent = position < 0 ? formatCount(stalls.length, "stalls") :
			`Stall ${position + 1} of ${stalls.length}`;
		this.paint();
	}
}
