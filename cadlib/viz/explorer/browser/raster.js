// Images at their full bit depth, and how they reach the screen.
//
// The values are never reduced to 8 bits until a frame is drawn. Each frame applies the window
// to the part that is in view, at about the screen's resolution, so its cost does not depend on
// the size of the image.

import { boxOf, clamp, mapPoint } from "./geometry.js";

export const ARRAY_TYPES = { uint8: Uint8Array, uint16: Uint16Array, float32: Float32Array };
const SQUARE_PIXELS_FROM = 12; // screen pixels for each image pixel

export class Raster {
  /** `matrix` maps the image's pixels to the file's; `limits` are black and white at first. */
  constructor({ shape: [height, width], matrix, limits, mask }, values) {
    Object.assign(this, { width, height, limits, mask, matrix: new DOMMatrix(matrix) });
    this.bytes = values.byteLength;
    this.pyramid = [{ width, height, values }];
  }

  /** The image reduced by 2 to the power of `n`. */
  reduced(n) {
    while (this.pyramid.length <= n) this.pyramid.push(halved(this.pyramid.at(-1)));
    return this.pyramid[n];
  }

  /** The value at a point of the file, or undefined outside the image. */
  valueAt(point) {
    const [x, y] = mapPoint(this.matrix.inverse(), point).map(Math.round);
    const inside = x >= 0 && y >= 0 && x < this.width && y < this.height;
    return inside ? this.pyramid[0].values[y * this.width + x] : undefined;
  }
}

function halved({ width, height, values }) {
  const [columns, rows] = [Math.ceil(width / 2), Math.ceil(height / 2)];
  const means = new Float32Array(columns * rows);
  for (let y = 0; y < rows; y++) {
    const upper = 2 * y * width;
    const lower = Math.min(2 * y + 1, height - 1) * width;
    for (let x = 0; x < columns; x++) {
      const left = 2 * x;
      const right = left + 1 < width ? left + 1 : left;
      const sum = values[upper + left] + values[upper + right];
      means[y * columns + x] = (sum + values[lower + left] + values[lower + right]) / 4;
    }
  }
  return { width: columns, height: rows, values: means };
}

/** A raster from the small JPEG that stands in for a mammogram until its pixels arrive. */
export async function previewRaster(preview) {
  const image = Object.assign(new Image(), { src: preview.url });
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, image.width, image.height);
  const [low, high] = preview.limits;
  const values = new Float32Array(data.length / 4);
  for (let n = 0; n < values.length; n++) values[n] = low + (data[4 * n] / 255) * (high - low);
  return new Raster(preview, values);
}

export class Painter {
  canvas = document.createElement("canvas");

  /**
   * Draw a raster, given the map from the file's pixels to the canvas's. `range` is cut down to
   * the share `window` about the share `level`. Returns the values that are black and white.
   */
  draw(context, raster, fromFile, range, { level, window, stretch }) {
    const toCanvas = fromFile.multiply(raster.matrix);
    const zoom = Math.sqrt(Math.abs(toCanvas.a * toCanvas.d - toCanvas.b * toCanvas.c));
    const n = clamp(Math.floor(0.4 - Math.log2(zoom)), 0, 8);
    const image = raster.reduced(n);
    const placed = toCanvas.translate(-0.5, -0.5).scale(2 ** n);
    const seen = partInView(image, placed, context.canvas);
    const empty = seen.width < 1 || seen.height < 1;

    const [least, most] = stretch && !raster.mask && !empty ? rangeIn(image, seen) : range;
    const [middle, half] = [least + level * (most - least), (window * (most - least)) / 2];
    const limits = [middle - half, middle + half];
    if (empty) return limits;
    this.paint(image, seen, limits);
    context.save();
    context.setTransform(placed);
    context.imageSmoothingEnabled = zoom < (raster.mask ? 1 : SQUARE_PIXELS_FROM);
    context.drawImage(this.canvas, this.part.left, this.part.top);
    context.restore();
    return limits;
  }

  /** Turn part of an image into greys, unless the last frame's greys will still do. */
  paint(image, seen, [low, high]) {
    const { part } = this;
    const sameGreys = image === this.image && low === this.low && high === this.high;
    const covered = (a) =>
      a.left >= part.left && a.top >= part.top && a.right <= part.right && a.bottom <= part.bottom;
    if (sameGreys && covered(seen)) return;
    // While the picture is being moved, a margin saves this work for the next frames.
    this.part = within(image, seen, sameGreys ? Math.max(seen.width, seen.height) / 5 : 0);
    Object.assign(this, { image, low, high });

    const { left, top, width, height } = this.part;
    if (this.greys?.width !== width || this.greys.height !== height) {
      this.greys = new ImageData(width, height);
      Object.assign(this.canvas, { width, height });
    }
    const [pixels, gain] = [new Uint32Array(this.greys.data.buffer), 256 / (high - low)];
    const { values } = image;
    for (let y = 0, out = 0; y < height; y++) {
      const start = (top + y) * image.width + left;
      for (let x = start; x < start + width; x++) {
        const grey = (values[x] - low) * gain;
        pixels[out++] = 0xff000000 | ((grey >= 255 ? 255 : grey > 0 ? grey | 0 : 0) * 0x010101);
      }
    }
    this.canvas.getContext("2d").putImageData(this.greys, 0, 0);
  }
}

function partInView(image, placed, { width, height }) {
  const back = placed.inverse();
  return within(image, boxOf([mapPoint(back, [0, 0]), mapPoint(back, [width, height])]), 1);
}

/** A box with a margin, in whole pixels, cut to the image. */
function within({ width, height }, box, margin) {
  const corner = (x, y, round) => [clamp(round(x), 0, width), clamp(round(y), 0, height)];
  return boxOf([
    corner(box.left - margin, box.top - margin, Math.floor),
    corner(box.right + margin, box.bottom + margin, Math.ceil),
  ]);
}

function rangeIn({ width, values }, { left, top, right, bottom }) {
  let [least, most] = [Infinity, -Infinity];
  for (let y = top; y < bottom; y++) {
    for (let n = y * width + left; n < y * width + right; n++) {
      const value = values[n];
      if (value < least && value > -Infinity) least = value;
      if (value > most && value < Infinity) most = value;
    }
  }
  return most > least ? [least, most] : [0, Math.max(most, 1)];
}
