// The side panel: why the thing that was clicked ended as it did, its features, and its values.

import { button, fill, h } from "./dom.js";
import { mapPoint } from "./geometry.js";
import { valueWords } from "./pane.js";
import { LONG_STACK } from "./store.js";

const TABS = { lesions: "Explanation", candidate: "Features", probe: "Step values" };

export class Panel {
  constructor(viewer) {
    this.viewer = viewer;
    this.tabs = Object.entries(TABS).map(([readout, label]) =>
      h("button", { role: "tab", name: readout, onclick: () => viewer.look({ readout }) }, label),
    );
    this.body = h(".answer", { role: "tabpanel", "aria-live": "polite" });
    this.root = h("section.panel", {}, h(".tabs", { role: "tablist" }, this.tabs), this.body);
  }

  update() {
    const { told, view, store, panes, active } = this.viewer;
    const arrivals = view.readout === "probe" || told.unexplained ? store.loaded.size : 0;
    const shown = [told, view.readout, arrivals];
    if (shown.every((x, n) => x === this.shown?.[n])) return;
    if (told.title !== this.shown?.[0].title) this.body.scrollTop = 0;
    this.shown = shown;

    for (const tab of this.tabs) tab.ariaSelected = String(tab.name === view.readout);
    if (!told.title) {
      fill(this.body, h("p.quiet", {}, "Click a mark, a lesion or any place to ask about it."));
      return;
    }
    const { pinned, hung, title } = active.data;
    const side = hung ? title : `${pinned ? "Left, pinned" : "Right"}: ${title}`;
    const parts = { lesions: this.explanation, candidate: this.features, probe: this.values };
    fill(
      this.body,
      panes.length > 1 && h(".side", {}, side),
      h(`.verdict.${told.fate}`, {}, told.title),
      (parts[view.readout] ?? this.explanation).call(this, told),
    );
  }

  explanation(told) {
    const { viewer } = this;
    const gate = ({ step, passed, text }) => {
      const drawn = viewer.active.data.steps.some((x) => x.name === step);
      const show = () => viewer.showStep(step, told.level?.step === step ? told.level.index : 0);
      const name = drawn ? button(step, "Show this step", show, ".link") : h("b", {}, step);
      return h(passed ? "li.passed" : "li.failed", {}, name, " ", text);
    };
    const [last, ...earlier] = (told.gates ?? []).toReversed();
    return [
      h("p.quiet", {}, told.note),
      last && h("ul.gates", {}, gate(last)),
      told.advice && this.advice(told.advice),
      told.caveats?.map((text) => h("p.caveat", {}, text)),
      told.unexplained && this.values(told),
      told.reasons?.length > 0 && [heading("What moved its score"), reasonBars(told.reasons)],
      earlier.length > 0 && [heading("Tests that it passed"), h("ul.gates", {}, earlier.map(gate))],
    ];
  }

  advice({ text, final }) {
    const { viewer } = this;
    const changes = viewer.recommended;
    const usable = viewer.host.live && Object.keys(changes).length > 0;
    const apply = button("Apply", "Make this change", () => viewer.set(changes), ".primary");
    return h(final ? ".advice" : ".advice.quiet", {}, h("span", {}, text), usable && apply);
  }

  features({ features }) {
    return features?.length ? table(features) : h("p.quiet", {}, "There are no features here.");
  }

  values({ at }) {
    const { active, store } = this.viewer;
    const point = mapPoint(active.fromFile.inverse(), at);
    const words = (step, index) => {
      const raster = store.get(step, index);
      return raster ? valueWords(raster, point) : "…";
    };
    const row = (step) => {
      const length = step.count > LONG_STACK ? 3 : step.count;
      const values = Array.from({ length }, (_, index) => words(step, index));
      return [step.name, values.join("  ") + (length < step.count ? `  … of ${step.count}` : "")];
    };
    const [x, y] = point.map(Math.round);
    return [heading(`At x = ${x}, y = ${y}`), table(active.data.steps.map(row))];
  }
}

function heading(text) {
  return h(".heading", {}, text);
}

function table(rows) {
  return h(
    "dl",
    {},
    rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

function reasonBars(reasons) {
  const most = Math.abs(reasons[0][1]) || 1;
  const row = ([name, push]) => {
    const bar = h(push > 0 ? "i.up" : "i.down", {
      style: `width:${(50 * Math.abs(push)) / most}%`,
    });
    const size = `${push > 0 ? "+" : "−"}${Math.abs(push).toFixed(most < 1 ? 3 : 2)}`;
    return [h("span", { title: name }, name), h(".bar", {}, bar), h("span.number", {}, size)];
  };
  return h(".reasons", {}, reasons.map(row));
}
