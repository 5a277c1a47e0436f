// The viewer's state, and the actions that gestures, keys and buttons share.
//
// `scene` and `told` come from the host. `view` belongs to the browser: Python is told of it
// after a gesture has ended, and changes it only when code calls `set`.

import { CodeBar, StepBar, Toolbar } from "./bars.js";
import { fill, h } from "./dom.js";
import { Gallery } from "./gallery.js";
import { boxOf, clamp } from "./geometry.js";
import { attachKeys } from "./gestures.js";
import { Pane } from "./pane.js";
import { Panel } from "./panel.js";
import { Parameters } from "./parameters.js";
import { LONG_STACK, RasterStore } from "./store.js";

const FIRST_GREYS = { level: 0.5, window: 1 };
const LEAST_SPAN_MM = 1;
const REST_MS = 250; // how long things must be still before work is done in the background

export class Viewer {
  panes = [];
  view = {};
  unsent = {};
  greysOfStep = new Map();
  timers = {};
  requests = 0;

  constructor(host) {
    this.host = host;
    this.scene = host.state.scene;
    const fetch = (key, index) => host.raster(key, index, this.view).catch((x) => this.fail(x));
    this.store = new RasterStore(fetch, () => this.redraw());
    this.build();
    host.onchange = () => this.later("sync", 0, () => this.sync());
    this.sync();
  }

  build() {
    // JupyterLab leaves keys alone in an element with this attribute.
    this.root = h(".explorer", { tabIndex: 0, "data-lm-suppress-shortcuts": "true" });
    this.root.viewer = this;
    const parts = [Toolbar, StepBar, CodeBar, Panel, Parameters].map((Part) => new Part(this));
    const [toolbar, steps, code, panel, parameters] = parts;
    Object.assign(this, { parts, readout: code.readout });
    this.gallery = this.scene.gallery && new Gallery(this);
    this.stage = h(".panes");
    this.toast = h(".toast", { role: "status" });
    this.error = h(".error", { role: "alert", hidden: true, title: "Click to dismiss" });
    this.error.onclick = () => (this.error.hidden = true);
    const stage = h(".stage", {}, this.stage, toolbar.help, this.toast);
    const around = [toolbar.root, stage, steps.root, panel.root, parameters.root, code.root];
    this.desk = h(".desk", {}, around);
    fill(this.root, this.desk, this.gallery?.root, this.error, h(".busy"));

    attachKeys(this);
    this.root.onpointerenter = () => this.approach();
    this.root.addEventListener("focusin", () => this.approach());
    this.root.addEventListener("focusout", (event) => {
      if (!this.root.contains(event.relatedTarget)) this.release();
    });
    this.root.onpointerleave = (event) => event.pointerType === "touch" || this.release();
  }

  /** Take the host's present state. */
  sync() {
    const { scene, view, told } = this.host.state;
    const newScene = scene !== this.scene || !this.told;
    Object.assign(this, { scene, told });
    if (view.move !== this.move || !this.view.step) {
      ({ move: this.move, ...this.view } = view);
      this.greysOfStep.clear();
    }
    if (newScene) {
      for (const pane of this.panes.splice(scene.panes.length)) pane.close();
      scene.panes.forEach((data, n) => {
        if (!this.panes[n]) this.stage.append((this.panes[n] = new Pane(this, n)).root);
        this.panes[n].show(data);
      });
      this.store.keepOnly(scene.panes.flatMap((pane) => pane.steps));
      this.desk.hidden = !this.panes.length;
      if (this.gallery) this.gallery.root.hidden = !this.desk.hidden;
      this.stage.dataset.panes = this.panes.length;
      if (this.approached) this.later("ahead", 2 * REST_MS, () => this.loadAhead());
    }
    for (const pane of this.panes) pane.root.classList.toggle("cx-active", pane === this.active);
    if (told.advice?.final === false && told !== this.advised) {
      this.advised = told;
      const advise = () => told === this.told && this.request("advise");
      this.later("advise", told.trial ? 0 : REST_MS, advise);
    }
    this.redraw();
  }

  /** The pane that the answer is about. */
  get active() {
    return this.panes[this.told.pane] ?? this.panes[this.scene.main];
  }

  /** Every pane's steps, without repeats. */
  get steps() {
    const steps = [this.panes[this.scene.main], ...this.panes].flatMap((pane) => pane.data.steps);
    return steps.filter((step, n) => steps.findIndex((x) => x.name === step.name) === n);
  }

  /** The changes that the answer recommends, unless it is about a pinned detector. */
  get recommended() {
    const { pinned, method } = this.active.data;
    const control = (name) =>
      this.scene.controls.some((x) => x.name === name) ? name : `${method}.${name}`;
    const changes = Object.entries((!pinned && this.told.advice?.changes) || {});
    return Object.fromEntries(changes.map(([name, value]) => [control(name), value]));
  }

  /** The camera that shows every breast whole. Hung breasts touch at the chest wall. */
  get fit() {
    const box = boxOf(this.panes.flatMap((pane) => pane.data.bounds));
    const span = 1.04 * Math.max(box.height, box.width / this.aspect);
    const hung = this.active.data.hung;
    return { span, centre: [hung ? (span * this.aspect) / 2 : box.centre[0], box.centre[1]] };
  }

  get aspect() {
    const size = this.panes.find((pane) => pane.size)?.size;
    return size ? size.width / size.height : 1;
  }

  get camera() {
    const { fit, view } = this;
    return { centre: view.centre ?? fit.centre, span: view.span ?? fit.span };
  }

  // Looking

  look(changes) {
    Object.assign(this.view, changes);
    this.moved();
  }

  /** Draw again, and tell Python once things are still, so that it can save what is on show. */
  moved() {
    this.view.aspect = this.aspect;
    this.redraw();
    this.later("look", REST_MS, () => this.host.request("look", {}, this.view));
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (!this.panes.length) return this.gallery.update();
      for (const part of this.parts) part.update();
      for (const pane of this.panes) pane.draw();
      this.readout.textContent = this.pointed?.pane.size
        ? this.pointed.pane.readout(this.pointed.point)
        : "";
      return undefined;
    });
  }

  /** Zoom by a factor, and bring what is under the point `from` to the point `to`. */
  zoom(pane, factor, from, to = from) {
    const { fit, camera } = this;
    const held = pane.toMm(from);
    const span = clamp(camera.span / factor, LEAST_SPAN_MM, Math.max(fit.span, camera.span));
    if (factor < 1 && span >= fit.span) return this.fitBreast();
    this.view.span = span;
    const now = pane.toMm(to);
    const centre = camera.centre.map((x, n) =>
      clamp(x + held[n] - now[n], fit.centre[n] - fit.span, fit.centre[n] + fit.span),
    );
    return this.look({ centre });
  }

  fitBreast() {
    this.look({ centre: null, span: null });
  }

  naturalSize() {
    const centre = this.view.span ? this.camera.centre : (this.told.at ?? this.camera.centre);
    this.look({ centre, span: this.active.naturalSpan });
  }

  resetGreys() {
    this.look({ ...FIRST_GREYS, stretch: false });
  }

  /** Each step keeps its own window and level. */
  showStep(step, index = 0) {
    const { level, window } = this.view;
    this.greysOfStep.set(this.view.step, { level, window });
    this.look({ step, index, ...(this.greysOfStep.get(step) ?? FIRST_GREYS) });
  }

  /** To the next or previous image, through each stack on the way unless it is long. */
  turn(by) {
    const images = this.steps.flatMap(({ name, count }) =>
      Array.from({ length: count > LONG_STACK ? 1 : count }, (_, index) => [name, index]),
    );
    const now = images.findLastIndex(
      ([name, n]) => name === this.view.step && n <= this.view.index,
    );
    this.showStep(...images.at((now + by) % images.length));
  }

  /** To the next or previous lesion or candidate, staying on the same step. */
  visit(by) {
    const { shapes } = this.active.data;
    const now = shapes.findIndex((shape) => shape.id === (this.asking ?? this.told.id));
    const next = shapes.at(now < 0 ? Math.min(by, 0) : (now + by) % shapes.length);
    if (next) this.goTo(this.active.number, next.id, false);
  }

  goTo(pane, id, toItsStep = true) {
    const { centre, span, step, index } = this.panes[pane].data.shapes.find(
      (x) => x.id === id,
    ).look;
    if (step && toItsStep) this.showStep(step, index);
    this.look({ centre, span: span / Math.min(this.aspect, 1) ** 0.5 });
    this.ask(pane, id);
  }

  hover(pane, point, picks = true) {
    this.pointed = point && { pane, point };
    const hovered = point && picks ? pane.pick(point) : undefined;
    pane.canvas.style.cursor = hovered ? "pointer" : "";
    if (hovered !== pane.hovered) this.redraw();
    pane.hovered = hovered;
    this.readout.textContent = point ? pane.readout(point) : "";
  }

  // The wheel, and a finger's drag, belong to the page until a picture is clicked.

  get engaged() {
    const alone = !this.host.live && window.top === window;
    const scrolls = () => document.documentElement.scrollHeight > innerHeight;
    return this.root.classList.contains("cx-engaged") || (alone && !scrolls());
  }

  engage() {
    this.root.focus({ preventScroll: true });
    this.root.classList.add("cx-engaged");
    this.toast.classList.remove("cx-shown");
  }

  release(keysToo = false) {
    this.root.classList.remove("cx-engaged");
    if (keysToo)
      (this.root.parentElement.closest("[tabindex]") ?? document.body).focus({
        preventScroll: true,
      });
  }

  // Asking the host

  async request(type, values = {}) {
    this.requests += 1;
    this.root.ariaBusy = "true";
    try {
      return await this.host.request(type, values, this.view);
    } catch (error) {
      return this.fail(error);
    } finally {
      this.requests -= 1;
      this.root.ariaBusy = String(this.requests > 0);
    }
  }

  async ask(pane, subject) {
    this.asking = subject;
    await this.request("ask", { pane, subject });
    if (this.asking === subject) this.asking = null;
  }

  /** Change controls. While Python works on one change, only the latest of the next is kept. */
  async set(values) {
    Object.assign(this.unsent, values);
    if (this.setting) return;
    this.setting = true;
    while (Object.keys(this.unsent).length) {
      const latest = this.unsent;
      this.unsent = {};
      this.error.hidden = true;
      if (!(await this.request("set", { values: latest }))) {
        this.scene = { ...this.scene }; // so that the controls go back to Python's values
        this.redraw();
      }
    }
    this.setting = false;
  }

  /** Steps are fetched ahead only for an explorer that someone has come near. */
  approach() {
    if (!this.approached) this.later("ahead", REST_MS, () => this.loadAhead());
    this.approached = true;
  }

  loadAhead() {
    const { scene } = this;
    const steps = scene.panes.flatMap((pane) => pane.steps);
    if (this.host.live) this.store.loadAhead(steps, () => scene === this.scene && !this.setting);
  }

  say(words) {
    this.toast.textContent = words;
    this.toast.classList.add("cx-shown");
    this.later("toast", 1200, () => this.toast.classList.remove("cx-shown"));
  }

  fail(error) {
    Object.assign(this.error, { textContent: error.message, hidden: false });
    return null;
  }

  /** Do something after a delay, in place of anything of that name that is still waiting. */
  later(name, delay, action) {
    clearTimeout(this.timers[name]);
    this.timers[name] = setTimeout(action, delay);
  }

  close() {
    Object.values(this.timers).forEach(clearTimeout);
    for (const pane of this.panes) pane.close();
    this.host.close();
  }
}
