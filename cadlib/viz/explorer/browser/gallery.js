// A report's FROC curve, with its misses and false positives at the chosen point.

import { button, fill, h, offer, svg } from "./dom.js";
import { clamp } from "./geometry.js";
import { controlRow } from "./parameters.js";

const PLOT = { left: 42, right: 288, top: 10, bottom: 226, width: 300, height: 264 };
const ORDERS = [
  ["False", "Nearest the threshold first"],
  ["True", "Worst first"],
];

export class Gallery {
  constructor(viewer) {
    this.viewer = viewer;
    const turn = (by) => () => viewer.set({ page: viewer.scene.gallery.page + by });
    this.heading = h(".verdict");
    this.note = h("p.quiet");
    this.plot = svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img" });
    this.plot.ariaLabel = "The FROC curve";
    this.plot.onpointerdown = this.plot.onpointermove = (event) => this.drag(event);
    this.fpi = controlRow(viewer.scene.controls[0], viewer);
    const onchange = () => viewer.set({ worst: this.order.value, page: 1 });
    this.order = h("select", { "aria-label": "Order", onchange });
    this.pages = h("span");
    this.back = button("‹", "Previous page", turn(-1));
    this.forward = button("›", "Next page", turn(1));
    const pager = h(".pager", {}, this.order, this.back, this.pages, this.forward);
    const controls = h("fieldset", { disabled: !viewer.host.live }, this.fpi.root, pager);
    this.groups = h(".groups");
    const curve = h(".curve", {}, this.heading, this.plot, controls, this.note);
    this.root = h(".gallery", {}, curve, this.groups);
  }

  drag(event) {
    if (event.buttons !== 1 || !this.viewer.host.live) return;
    const { left, width } = this.plot.getBoundingClientRect();
    const x = ((event.clientX - left) / width) * PLOT.width;
    const share = clamp((x - PLOT.left) / (PLOT.right - PLOT.left), 0, 1);
    this.viewer.set({ fpi: Number((share * this.shown.curve.at(-1)[0]).toFixed(2)) });
  }

  update() {
    const { scene, host } = this.viewer;
    const { gallery } = scene;
    if (gallery === this.shown) return;
    this.shown = gallery;
    this.heading.textContent = gallery.heading;
    const advice = gallery.absent
      ? "To see the images, give them too: cadlib.explore(report, cases)."
      : "Click a tile to open its image at that place.";
    this.note.textContent = `${gallery.threshold} ${host.live ? advice : ""}`;
    fill(this.plot, frocPlot(gallery));
    this.fpi.show(scene.controls[0]);
    offer(this.order, ORDERS, gallery.worst ? "True" : "False");
    this.pages.textContent = `${gallery.page} of ${gallery.pages}`;
    this.back.disabled = gallery.page <= 1;
    this.forward.disabled = gallery.page >= gallery.pages;
    const group = ({ heading, tiles }) =>
      h(
        "section",
        {},
        h(".heading", {}, heading),
        h(
          ".tiles",
          {},
          tiles.map((x) => this.tile(x)),
        ),
      );
    fill(this.groups, gallery.groups.map(group));
  }

  tile({ film, place, score, url, lines }) {
    const outline = ({ colour, path }) =>
      [
        ["#0007", 3],
        [colour, 1.5],
      ].map(([stroke, width]) =>
        svg("polyline", { points: path.join(" "), stroke, "stroke-width": width }),
      );
    const square = { viewBox: "0 0 1 1", preserveAspectRatio: "xMidYMid slice" };
    const picture = url
      ? svg("svg", square, svg("image", { href: url, width: 1, height: 1 }), lines.map(outline))
      : h(".absent", {}, "image not here");
    const name = h(
      "span",
      {},
      film
        .split("/")
        .at(-1)
        .replace(/\.\w+$/, ""),
    );
    const open = () => {
      this.viewer.engage();
      this.viewer.set({ film, go_to: place });
    };
    const tile = button([picture, h("b", {}, score), name], `${film}, ${place}`, open, ".tile");
    tile.disabled = !url || !this.viewer.host.live;
    return tile;
  }
}

function frocPlot({ curve, point, fpi }) {
  const most = curve.at(-1)[0];
  const x = (value) => PLOT.left + (Math.min(value, most) / most) * (PLOT.right - PLOT.left);
  const y = (value) => PLOT.bottom - value * (PLOT.bottom - PLOT.top);
  const line = (d, kind) => svg("path", { d, class: `cx-${kind}` });
  const words = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const gap = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2].find((size) => most / size <= 6);
  const ticks = Array.from({ length: Math.floor(most / gap + 1e-9) + 1 }, (_, n) => n * gap);
  const steps = curve.map(([a, b]) => `H${x(a)}V${y(b)}`).join("");
  return [
    [0, 0.25, 0.5, 0.75, 1].map((share) => [
      line(`M${PLOT.left} ${y(share)}H${PLOT.right}`, "grid"),
      words(`${100 * share}%`, { x: PLOT.left - 4, y: y(share) + 4, "text-anchor": "end" }),
    ]),
    ticks.map((tick) =>
      words(String(Number(tick.toFixed(2))), { x: x(tick), y: PLOT.bottom + 15 }),
    ),
    words("false positives per image", { x: x(most / 2), y: PLOT.height - 5 }),
    words("sensitivity", { transform: `translate(7 ${y(0.5)}) rotate(-90)`, dy: 2 }),
    line(`M${x(fpi)} ${PLOT.top}V${PLOT.bottom}`, "chosen"),
    line(`M${x(0)} ${y(curve[0][1])}${steps}`, "froc"),
    svg("circle", { cx: x(point[0]), cy: y(point[1]), r: 5 }),
  ];
}
