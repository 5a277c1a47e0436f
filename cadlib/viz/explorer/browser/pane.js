// One picture: a step of one detection, seen through the camera that all panes share.

import { button, fill, h, shortNumber } from "./dom.js";
import { boxOf, mapPoint } from "./geometry.js";
import { attachGestures } from "./gestures.js";
import { drawCross, drawLabels, drawScaleBar, drawShapes, drawSpots } from "./overlay.js";
import { placeShape, shapeAt, strokeLine } from "./overlay.js";
import { Painter, previewRaster } from "./raster.js";

const FATE_SIGNS = { marked: "✓", missed: "✗", other: "–" };
const FATE_WORDS = { marked: "was marked", missed: "was missed", other: "is not a target" };
const CAPTION = { width: 120, height: 54 };
const LOCATOR_HEIGHT = 92;
const PLAIN_GREYS = { level: 0.5, window: 1 };

export class Pane {
  painter = new Painter();
  locatorPainter = new Painter();
  shapes = [];
  labels = [];

  constructor(viewer, number) {
    Object.assign(this, { viewer, number });
    this.canvas = h("canvas", { role: "img" });
    this.header = h("header");
    this.caption = h(".caption");
    this.root = h("section.pane", {}, this.header, h(".picture", {}, this.canvas, this.caption));
    this.resizing = new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width || !contentRect.height) return; // a notebook hides distant cells
      this.size = contentRect;
      viewer.moved();
    });
    this.resizing.observe(this.canvas);
    attachGestures(this, viewer);
  }

  /** Take a pane of a new scene. The last picture stays until the next one has arrived. */
  show(data) {
    if (data.preview.url !== this.data?.preview.url) {
      this.raster = this.preview = null;
      previewRaster(data.preview).then((raster) => {
        if (this.data.preview.url === data.preview.url) this.preview = raster;
        this.viewer.redraw();
      });
    }
    this.data = data;
    this.fromFile = new DOMMatrix(data.matrix);
    const marks = data.shapes.filter((x) => x.layer === "marks").length;
    const apart = !data.hung && this.viewer.scene.panes.some((x) => x.image !== data.image);
    const chip = ({ id, label, fate }) => {
      const words = `${label} ${FATE_WORDS[fate]}`;
      const text = [h("span.long", {}, "Lesion "), `${id.split(" ")[1]} ${FATE_SIGNS[fate]}`];
      return button(text, words, () => this.viewer.goTo(this.number, id), `.chip.${fate}`);
    };
    fill(
      this.header,
      data.pinned && h("span.tag", {}, "pinned"),
      h("b", { title: `${data.title} on ${data.image}` }, data.title),
      apart && h("span.count", {}, data.image),
      h("span.count", {}, `${marks} mark${marks === 1 ? "" : "s"}`),
      h(".chips", {}, data.shapes.filter((x) => x.layer === "truth").map(chip)),
    );
    this.canvas.ariaLabel = `${data.image}, with the marks of ${data.title}`;
    this.root.classList.toggle("cx-flipped", data.flip);
  }

  /** The step on show and its image. A detector that lacks the step shows the mammogram. */
  get showing() {
    const { view } = this.viewer;
    const step = this.data.steps.find((x) => x.name === view.step) ?? this.data.steps[0];
    return { step, index: Math.min(view.index, step.count - 1) };
  }

  /** The map from the shared millimetres to a box of CSS pixels. */
  projection({ centre, span } = this.viewer.camera, { width, height } = this.size) {
    const scale = height / span;
    return new DOMMatrix()
      .translate(width / 2, height / 2)
      .scale(this.data.flip ? -scale : scale, scale)
      .translate(-centre[0], -centre[1]);
  }

  toMm(point) {
    return mapPoint(this.projection().inverse(), point);
  }

  toFile(point) {
    return mapPoint(this.fromFile.inverse(), this.toMm(point));
  }

  /** The span at which one pixel of the image on show is one pixel of the screen. */
  get naturalSpan() {
    const exact = this.exact ? this.fromFile.multiply(this.raster.matrix) : this.fromFile;
    return Math.hypot(exact.b, exact.d) * this.size.height * devicePixelRatio;
  }

  get captionBox() {
    const left = this.data.flip ? 0 : this.size.width - CAPTION.width;
    return boxOf([
      [left, 0],
      [left + CAPTION.width, CAPTION.height],
    ]);
  }

  pick(point) {
    return shapeAt(point, this.shapes, this.labels);
  }

  draw() {
    if (!this.size) return;
    const { view, store } = this.viewer;
    const { step, index } = this.showing;
    const arrived = store.get(step, index);
    const original = step === this.data.steps[0];
    this.exact = Boolean(arrived);
    this.raster = arrived ?? (original ? this.preview : this.raster) ?? this.preview;

    const [width, height] = [this.size.width, this.size.height].map((x) =>
      Math.round(x * devicePixelRatio),
    );
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    const context = this.canvas.getContext("2d", { alpha: false });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    if (!this.raster) return;
    const placed = context.getTransform().multiply(this.projection()).multiply(this.fromFile);
    const [low, high] = this.painter.draw(context, this.raster, placed, this.range(), view);
    this.drawOverlay(context, step, index);
    const taken = [this.drawLocator(context), this.captionBox].filter(Boolean);
    const { colours } = this.viewer.scene;
    this.labels = drawLabels(context, this.shapes, colours, this.size, taken, this.hovered);

    let name = step.count > 1 ? `${step.name} [${index}]` : step.name;
    if (step.name !== view.step) name += ` (no step “${view.step}”)`;
    const [window, level] = [high - low, (low + high) / 2].map(shortNumber);
    const greys = this.raster.mask ? "grey is inside the mask" : `W ${window}  L ${level}`;
    const words = [name, arrived ? greys : "loading…", this.levelShown?.label].filter(Boolean);
    if (this.caption.textContent !== words.join("")) {
      fill(
        this.caption,
        words.map((text, n) => h(n === 2 ? ".needed" : "div", {}, text)),
      );
    }
    this.root.dataset.picture = arrived ? "exact" : "preview";
  }

  /** The same step of the same method has one grey scale in all panes, so it can be compared. */
  range() {
    const main = this.viewer.panes[this.viewer.scene.main];
    const [ours, theirs] = [this.showing, main.showing];
    const alike = main.data.method === this.data.method && ours.step.name === theirs.step.name;
    const shared = this.exact && alike && ours.step !== this.data.steps[0];
    return ((shared && this.viewer.store.get(theirs.step, theirs.index)) || this.raster).limits;
  }

  drawOverlay(context, step, index) {
    const { view, scene, camera } = this.viewer;
    const told = this.viewer.told.pane === this.number ? this.viewer.told : {};
    const projection = this.projection();
    const toScreen = (point) => mapPoint(projection, point);

    const { level } = told;
    this.levelShown = level?.step === step.name && level.index === index ? level : null;
    const contours = this.levelShown?.paths.map((path) => path.map(toScreen)) ?? [];
    strokeLine(context, contours, scene.colours.green, 1.5);
    if (view.candidates) drawSpots(context, this.data.spots.map(toScreen), scene.colours.green);
    this.shapes = this.data.shapes
      .filter((x) => view[x.layer])
      .map((x) => placeShape(x, toScreen, x.id === told.id || x.id === told.candidate));
    drawShapes(context, this.shapes, scene.colours, this.hovered);
    if (told.at && (!told.id || view.readout === "probe")) drawCross(context, toScreen(told.at));
    drawScaleBar(context, this.size.height / camera.span, this.size);
  }

  /** A small whole breast in the corner, which shows where a close view is. Returns its box. */
  drawLocator(context) {
    const { camera, fit } = this.viewer;
    if (!this.preview || camera.span > 0.6 * fit.span || this.size.width < 240) return null;
    const bounds = boxOf(this.data.bounds);
    const height = Math.min(LOCATOR_HEIGHT, (LOCATOR_HEIGHT * bounds.height) / bounds.width);
    const size = { width: (height * bounds.width) / bounds.height, height };
    const [left, top] = [this.size.width - size.width - 8, this.size.height - height - 8];
    const small = this.projection({ centre: bounds.centre, span: bounds.height }, size);
    const corners = [
      [0, 0],
      [this.size.width, this.size.height],
    ];
    const seen = boxOf(corners.map((corner) => mapPoint(small, this.toMm(corner))));

    context.save();
    context.translate(left, top);
    context.beginPath();
    context.rect(0, 0, size.width, height);
    Object.assign(context, { fillStyle: "black", strokeStyle: "#666", lineWidth: 2 }).stroke();
    context.fill();
    context.clip();
    const placed = context.getTransform().multiply(small).multiply(this.fromFile);
    this.locatorPainter.draw(context, this.preview, placed, this.preview.limits, PLAIN_GREYS);
    Object.assign(context, { strokeStyle: "white", lineWidth: 1 });
    context.strokeRect(seen.left, seen.top, seen.width, seen.height);
    context.restore();
    return boxOf([
      [left, top],
      [left + size.width, top + height],
    ]);
  }

  /** The position and value under a point of the canvas. */
  readout(point) {
    const [x, y] = this.toFile(point);
    const { a, b, c, d } = this.fromFile;
    const mm = [x * Math.hypot(a, b), y * Math.hypot(c, d)].map((v) => v.toFixed(1));
    const value = this.exact ? valueWords(this.raster, [x, y]) : "…";
    return `x ${Math.round(x)}, y ${Math.round(y)}  ·  ${mm.join(", ")} mm  ·  value ${value}`;
  }

  close() {
    this.resizing.disconnect();
    this.root.remove();
  }
}

export function valueWords(raster, point) {
  const value = raster.valueAt(point);
  if (value === undefined) return "outside";
  return raster.mask ? ["no", "yes"][value] : shortNumber(value);
}
