// The detector's parameters. A value is sent only when the user moves it, so a slider's steps
// never round a value that came from Python.

import { button, fill, h, offer, reveal } from "./dom.js";

export class Parameters {
  rows = new Map();

  constructor(viewer) {
    this.viewer = viewer;
    this.title = h("span");
    const reset = () => viewer.request("reset");
    this.reset = button("Reset", "Put every parameter back as it was", reset, ".link");
    this.list = h("fieldset.rows", { disabled: !viewer.host.live });
    this.scroller = h(".scroller", {}, this.list);
    this.root = h(
      "section.parameters",
      {},
      h(".heading", {}, this.title, this.reset),
      this.scroller,
    );
  }

  update() {
    const { scene, told, host, recommended } = this.viewer;
    if (scene === this.scene && told === this.told) return;
    const newScene = scene !== this.scene;
    Object.assign(this, { scene, told });
    const controls = scene.controls.filter((x) => !scene.gallery || x.name === "fpi");
    const { method } = scene.panes[scene.main];
    const whose = scene.panes[0].pinned ? `${method}, on the right` : method;
    this.title.textContent = scene.gallery
      ? "False positives per image"
      : `Parameters of ${whose}${host.live ? "" : ", as saved"}`;
    this.reset.hidden = !host.live || Boolean(scene.gallery) || !controls.some((x) => x.changed);

    const keys = controls.map((x) => `${x.name} ${"choices" in x}`);
    if (String(keys) !== String([...this.rows.keys()])) {
      this.rows = new Map(controls.map((x, n) => [keys[n], controlRow(x, this.viewer)]));
      fill(
        this.list,
        [...this.rows.values()].map((row) => row.root),
      );
    }
    controls.forEach((control, n) => {
      const { root, show } = this.rows.get(keys[n]);
      if (newScene) show(control);
      root.classList.toggle("cx-changed", control.changed);
      root.classList.toggle("cx-recommended", control.name in recommended);
      if (control.name in recommended && !this.root.matches(":hover")) reveal(this.scroller, root);
    });
  }
}

/** A row for one control, and the function that shows a new value in it. */
export function controlRow({ name, values, choices }, viewer) {
  const label = h("span", { title: name }, name);
  if (choices) {
    const onchange = () => viewer.set({ [name]: select.value });
    const select = h("select", { "aria-label": name, onchange });
    const option = (label) => [label, label];
    const show = (now) => offer(select, now.choices.map(option), now.value);
    return { root: h(".row", {}, label, select), show };
  }
  const choose = (value) => {
    box.value = value;
    viewer.set({ [name]: value });
  };
  const slider = h("input", { type: "range", max: values.length - 1, "aria-label": name });
  const box = h("input", { type: "number", step: "any", "aria-label": `${name}, exactly` });
  slider.oninput = () => choose(values[slider.value]);
  let typing = false;
  box.oninput = () => (typing = true);
  box.onchange = () => {
    if (typing && Number.isFinite(box.valueAsNumber)) choose(box.valueAsNumber);
    typing = false;
  };
  // JupyterLab cancels Enter in an output, so the browser would not report the change.
  box.addEventListener("keydown", ({ key }) => key === "Enter" && box.onchange());
  const show = ({ value }) => {
    if (typing || name in viewer.unsent) return; // the user has already moved on
    const gaps = values.map((x) => Math.abs(x - value));
    slider.value = gaps.indexOf(Math.min(...gaps));
    box.value = value;
  };
  return { root: h(".row", {}, label, slider, box), show };
}
