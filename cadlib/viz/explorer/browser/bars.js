// The bars round the pictures: tools above, and the pipeline's steps and the code below.

import { button, capitalised, download, fill, h, offer, reveal } from "./dom.js";
import { HELP } from "./gestures.js";

const LAYERS = { truth: "truth", marks: "mark", candidates: "candidate" }; // and their colours
const FILE_TYPES = { png: "PNG picture", pdf: "PDF figure", svg: "SVG figure", html: "HTML page" };

export class Toolbar {
  constructor(viewer) {
    this.viewer = viewer;
    const menu = (label, choose) => {
      const onchange = ({ target }) => {
        choose(target.value);
        viewer.root.focus({ preventScroll: true });
      };
      return h("select", { "aria-label": label, title: label, onchange });
    };
    this.back = button("‹ Gallery", "Back to the errors", () => viewer.set({ film: null }));
    this.film = menu("Image", (film) => viewer.set({ film }));
    this.place = menu("Go to", (id) =>
      id ? viewer.goTo(viewer.active.number, id) : viewer.fitBreast(),
    );
    this.layout = menu("Compare", (choice) =>
      viewer.set({
        views: choice === "views",
        pin: !["single", "views"].includes(choice) && choice,
      }),
    );
    this.saving = menu("Save", (kind) => this.save(kind));

    const toggle = (name, text, title) => {
      const onclick = () => viewer.look({ [name]: !viewer.view[name] });
      return h("button", { type: "button", name, title, onclick }, text);
    };
    const swatch = (name) =>
      h("i.swatch", { style: `color:${viewer.scene.colours[LAYERS[name]]}` });
    const layers = Object.keys(LAYERS).map((name) =>
      toggle(name, [swatch(name), capitalised(name)], `Show or hide (${name[0].toUpperCase()})`),
    );
    const contrast = toggle("stretch", "Contrast", "Fit the contrast to the view (A)");
    this.toggles = [...layers, contrast];
    this.help = h(
      "dl.help",
      { hidden: true },
      HELP.map(([a, b]) => [h("dt", {}, a), h("dd", {}, b)]),
    );
    this.root = h(
      ".toolbar",
      {},
      this.back,
      this.film,
      this.place,
      this.layout,
      h(".group", {}, layers),
      h(
        ".group",
        {},
        button("Fit", "Fit the breast (F)", () => viewer.fitBreast()),
        button("1:1", "One image pixel to a screen pixel (1)", () => viewer.naturalSize()),
        contrast,
      ),
      this.saving,
      button("?", "Gestures and keys", () => (this.help.hidden = !this.help.hidden)),
    );
  }

  update() {
    const { scene, view, told, host, active } = this.viewer;
    for (const toggle of this.toggles) toggle.ariaPressed = String(view[toggle.name]);
    if (scene === this.scene && told === this.told) return;
    Object.assign(this, { scene, told });

    const { image } = scene.panes[scene.main];
    offer(
      this.film,
      (host.live ? scene.films : [image]).map((x) => [x, x]),
      image,
    );
    this.film.disabled = !host.live;
    this.back.hidden = !scene.gallery || !host.live;
    const place = ({ id, layer, label }) => [
      id,
      layer === "truth"
        ? label
        : `${capitalised(id)}: ${label}${layer === "marks" ? ", marked" : ""}`,
    ];
    offer(this.place, [["", "Go to…"], ...active.data.shapes.map(place)], told.id ?? "");

    this.layout.hidden = !host.live || !scene.pins;
    const layouts = [
      ["single", "One picture"],
      ["now", "Pin these settings"],
    ];
    layouts.push(...(scene.pins ?? []).map((name, n) => [String(n), `Beside ${name}`]));
    if (scene.has_views) layouts.push(["views", "All her views"]);
    offer(this.layout, layouts, scene.layout);
    const kinds = Object.entries(FILE_TYPES).slice(0, host.live ? undefined : 1);
    offer(this.saving, [["", "Save…"], ...kinds], "");
  }

  async save(kind) {
    const { viewer } = this;
    this.saving.value = "";
    const name = `${viewer.active.data.image
      .split("/")
      .at(-1)
      .replace(/\.\w+$/, "")}-view.${kind}`;
    if (!viewer.host.live) return screenshot(viewer.panes).toBlob((blob) => download(blob, name));
    const reply = await viewer.request("save", { kind });
    return reply && download(new Blob([reply.bytes]), name);
  }
}

/** The panes side by side. A saved page has no Matplotlib to draw them. */
function screenshot(panes) {
  const { width, height } = panes[0].canvas;
  const canvas = h("canvas", { width: width * panes.length, height });
  panes.forEach((pane, n) => canvas.getContext("2d").drawImage(pane.canvas, n * width, 0));
  return canvas;
}

export class StepBar {
  constructor(viewer) {
    this.viewer = viewer;
    this.list = h(".steps");
    this.index = h("input", { type: "range", "aria-label": "Image of this step" });
    this.index.oninput = () => viewer.showStep(viewer.view.step, this.index.valueAsNumber);
    const back = button("‹", "Previous step (←)", () => viewer.turn(-1));
    const forward = button("›", "Next step (→)", () => viewer.turn(1));
    this.menu = h("select", { "aria-label": "Step", title: "All steps" });
    this.menu.onchange = () => {
      viewer.showStep(this.menu.value);
      viewer.root.focus({ preventScroll: true });
    };
    this.root = h(".stepbar", {}, back, forward, this.menu, this.list, this.index);
  }

  update() {
    const { steps, view, told, active } = this.viewer;
    const lost = told.gates?.find((gate) => !gate.passed)?.step;
    const key = JSON.stringify([steps.map((x) => x.name), view.step, lost, active.size?.width]);
    const count = steps.find((x) => x.name === view.step)?.count ?? 1;
    Object.assign(this.index, { hidden: count === 1, max: count - 1, value: view.index });
    if (key === this.key) return;
    this.key = key;
    const names = steps.map(({ name }) => [name, name]);
    offer(this.menu, names, view.step);
    const chip = ({ name }) => {
      const onclick = () => this.viewer.showStep(name);
      const title = name === lost ? "The step that lost it" : "";
      const properties = {
        type: "button",
        ariaPressed: String(name === view.step),
        title,
        onclick,
      };
      return h(name === lost ? "button.lost" : "button", { ...properties, tabIndex: -1 }, name);
    };
    const focused = this.list.matches(":focus-within");
    fill(this.list, steps.map(chip));
    if (focused) this.viewer.root.focus({ preventScroll: true });
    const chosen = this.list.querySelector("[aria-pressed=true]");
    if (chosen) reveal(this.list, chosen);
  }
}

export class CodeBar {
  constructor(viewer) {
    this.viewer = viewer;
    this.code = h("code");
    this.readout = h("span.readout");
    this.copy = button("Copy", "Copy the call that gives these marks", async () => {
      getSelection().selectAllChildren(this.code);
      await navigator.clipboard?.writeText(viewer.scene.code);
      viewer.say(navigator.clipboard ? "Copied" : "Press Ctrl+C to copy");
    });
    this.root = h(".codebar", {}, this.copy, this.code, this.readout);
  }

  update() {
    const { code = "" } = this.viewer.scene;
    const line = code.replaceAll("\n", "; ");
    if (line !== this.code.textContent)
      Object.assign(this.code, { textContent: line, title: code });
    this.copy.hidden = !code;
  }
}
