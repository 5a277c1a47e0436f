// Where the viewer gets its pixels and answers: from a kernel, or from the saved page itself.
//
// A host has a `state` (the scene, the view that Python wants, and the answer that was `told`),
// calls `onchange` when that changes, and serves `request`s.

import { distance } from "./geometry.js";
import { ARRAY_TYPES, Raster } from "./raster.js";

const STATE = ["scene", "view", "told"];

export class KernelHost {
  live = true;
  waiting = new Map();

  constructor(model) {
    this.model = model;
    this.listeners = [
      ...STATE.map((name) => [`change:${name}`, () => this.onchange()]),
      ["msg:custom", (reply, buffers) => this.receive(reply, buffers)],
    ];
    for (const [event, listener] of this.listeners) model.on(event, listener);
  }

  get state() {
    return Object.fromEntries(STATE.map((name) => [name, this.model.get(name)]));
  }

  /** Each request carries the view, so that Python always knows what is on show. */
  request(type, values, view) {
    const id = Math.random(); // several outputs may show the same widget
    this.model.send({ id, type, arguments: values, view });
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  receive(reply, [bytes] = []) {
    const request = this.waiting.get(reply.id);
    this.waiting.delete(reply.id);
    if (reply.error) request?.reject(new Error(reply.error));
    else request?.resolve({ ...reply, bytes });
  }

  async raster(key, index, view) {
    const { bytes, ...layer } = await this.request("pixels", { key, index }, view);
    if (layer.outdated) return null;
    const aligned = bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength);
    return new Raster(layer, new ARRAY_TYPES[layer.type](aligned));
  }

  close() {
    for (const [event, listener] of this.listeners) this.model.off(event, listener);
  }
}

export class SavedHost {
  live = false;

  constructor({ state, layers, answers }) {
    Object.assign(this, { state, layers, answers });
  }

  async request(type, { pane, subject }) {
    if (type !== "ask") return {};
    const told = Array.isArray(subject)
      ? this.aboutSpot(pane, subject)
      : this.answers[`${pane}/${subject}`];
    this.state = { ...this.state, told };
    this.onchange();
    return {};
  }

  /** The detector's tests need Python, but the nearest candidate and the steps' values do not. */
  aboutSpot(pane, [x, y]) {
    const { matrix, shapes } = this.state.scene.panes[pane];
    const point = new DOMMatrix(matrix).transformPoint({ x, y });
    const at = [point.x, point.y];
    const away = (shape) => distance(at, shape.look.centre);
    const [nearest] = shapes.filter((x) => x.layer !== "truth").sort((a, b) => away(a) - away(b));
    return {
      pane,
      at,
      fate: "other",
      title: "There is no mark here.",
      note: nearest && `The nearest is ${nearest.id}, ${away(nearest).toFixed(1)} mm away.`,
      caveats: ["In a notebook, the explorer also names the test that rejected this place."],
      unexplained: true,
    };
  }

  /** The reverse of `packed` in saving.py. */
  async raster(key, index) {
    const layer = this.layers[`${key}/${index}`];
    const zipped = new Blob([bytesOf(layer.data)]).stream();
    const unzipped = new Response(zipped.pipeThrough(new DecompressionStream("deflate")));
    const planes = new Uint8Array(await unzipped.arrayBuffer());
    const Type = ARRAY_TYPES[layer.type];
    const count = planes.length / Type.BYTES_PER_ELEMENT;
    const bits = new (Type === Float32Array ? Uint32Array : Type)(count);
    for (let byte = 0; byte < Type.BYTES_PER_ELEMENT; byte++) {
      for (let n = 0; n < count; n++) bits[n] |= planes[byte * count + n] << (8 * byte);
    }
    for (let n = 1; n < count; n++) bits[n] += bits[n - 1];
    return new Raster(layer, new Type(bits.buffer));
  }

  close() {}
}

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}
