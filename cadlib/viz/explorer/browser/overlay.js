// What is drawn over an image: outlines, labels and the scale bar. Sizes are in CSS pixels.

import { boxOf, distance, distanceToOutline, isInside, overlap } from "./geometry.js";

const LABEL_FONT = "600 11.5px system-ui, sans-serif";
const LABEL_HEIGHT = 17;
const REACH = 6; // how near a click must come to a line
const SHADOW = "rgba(0, 0, 0, 0.55)";

/** A line with a dark edge, without which it would vanish on bright tissue. */
export function strokeLine(context, paths, colour, width, { dash = [], closed = false } = {}) {
  context.beginPath();
  for (const path of paths) {
    path.forEach(([x, y], n) => (n ? context.lineTo(x, y) : context.moveTo(x, y)));
    if (closed) context.closePath();
  }
  context.setLineDash(dash);
  context.lineJoin = "round";
  for (const [strokeStyle, lineWidth] of [
    [SHADOW, width + 1.5],
    [colour, width],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}

function ring([x, y], radius) {
  const angles = Array.from({ length: 16 }, (_, n) => (n * Math.PI) / 8);
  return angles.map((angle) => [x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
}

/** A shape on the screen. A weak candidate is only a small ring, unless it is `asked` about. */
export function placeShape(shape, toScreen, asked) {
  let path = shape.path.map(toScreen);
  const { centre, width, height } = boxOf(path);
  const small = shape.weak && !asked;
  if (small || Math.max(width, height) < 6) path = ring(centre, small ? 2 : 4);
  return { ...shape, path, small, asked, box: boxOf(path) };
}

export function drawShapes(context, shapes, colours, hovered) {
  for (const shape of shapes.toReversed()) {
    const minor = shape.layer === "candidates";
    const lit = shape.asked || shape.id === hovered;
    const style = { closed: true, dash: minor && !shape.small ? [4, 4] : [] };
    context.globalAlpha = minor && !lit ? 0.8 : 1;
    strokeLine(context, [shape.path], colours[shape.colour], (minor ? 1 : 1.5) + 0.9 * lit, style);
  }
  context.globalAlpha = 1;
}

export function drawSpots(context, points, colour) {
  const diamond = ([x, y]) => [
    [x - 4, y],
    [x, y - 4],
    [x + 4, y],
    [x, y + 4],
  ];
  strokeLine(context, points.map(diamond), colour, 1, { closed: true });
}

export function drawCross(context, [x, y]) {
  const arm = ([dx, dy]) => [
    [x + 5 * dx, y + 5 * dy],
    [x + 13 * dx, y + 13 * dy],
  ];
  strokeLine(
    context,
    [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ].map(arm),
    "white",
    1.3,
  );
}

/**
 * Give each shape a label beside it, the most important first. A label that would cover another
 * (or one of the `taken` boxes) is left out until there is room. Returns the labels' boxes.
 */
export function drawLabels(context, shapes, colours, { width, height }, taken, hovered) {
  const importance = (x) =>
    8 * (x.layer === "truth") + 4 * x.asked + 2 * (x.layer === "marks") + (x.id === hovered);
  const screen = boxOf([
    [0, 0],
    [width, height],
  ]);
  const worthy = (x) => overlap(x.box, screen) && importance(x) > 0;
  const placed = [];
  Object.assign(context, { font: LABEL_FONT, textBaseline: "middle", textAlign: "center" });
  for (const shape of shapes.filter(worthy).sort((a, b) => importance(b) - importance(a))) {
    const room = context.measureText(shape.label).width + 10;
    const free = (x) => ![...taken, ...placed].some((y) => overlap(x, y));
    const box = labelPlaces(shape, room, screen).find(free);
    if (!box) continue;
    placed.push({ ...box, id: shape.id, text: shape.label });
    context.beginPath();
    context.roundRect(box.left, box.top, box.width, box.height, 4);
    context.fillStyle = shape.asked ? colours[shape.colour] : "rgba(0, 0, 0, 0.7)";
    context.fill();
    context.fillStyle = shape.asked ? "black" : colours[shape.colour];
    context.fillText(shape.label, box.centre[0], box.centre[1] + 0.5);
  }
  return placed;
}

function labelPlaces({ box, layer }, room, screen) {
  const [x, y] = [box.centre[0] - room / 2, box.centre[1] - LABEL_HEIGHT / 2];
  const [above, below] = [box.top - LABEL_HEIGHT - 3, box.bottom + 3];
  const corners = [
    [x, above],
    [x, below],
    [box.right + 4, y],
    [box.left - room - 4, y],
  ];
  if (layer === "truth") {
    corners.unshift([x, below]); // a mark's score is usually above it
    corners.push([x, below + LABEL_HEIGHT + 1], [x, above - LABEL_HEIGHT - 1], [x, y]);
  }
  return corners.map(([left, top]) => {
    left = Math.max(2, Math.min(left, screen.right - room - 2));
    top = Math.max(2, Math.min(top, screen.bottom - LABEL_HEIGHT - 2));
    return boxOf([
      [left, top],
      [left + room, top + LABEL_HEIGHT],
    ]);
  });
}

/** The name of what a click means: a label, a line, or the smallest shape round the point. */
export function shapeAt(point, shapes, labels) {
  const label = labels.find((box) => overlap(box, boxOf([point])));
  if (label) return label.id;
  const least = (list, size) => list.toSorted((a, b) => size(a) - size(b))[0];
  const reach = (x) => Math.hypot(x.box.width, x.box.height) / 2 + REACH;
  const near = shapes.filter((x) => distance(point, x.box.centre) <= reach(x));
  const major = near.filter((x) => x.layer !== "candidates");
  const away = (x) => distanceToOutline(point, x.path);
  const onLine = (list) =>
    least(
      list.filter((x) => away(x) <= REACH),
      away,
    );
  const area = (x) => x.box.width * x.box.height;
  const around = (list) =>
    least(
      list.filter((x) => isInside(point, x.path)),
      area,
    );
  return (onLine(major) ?? around(major) ?? onLine(near) ?? around(near))?.id;
}

export function drawScaleBar(context, pixelsPerMm, { width, height }) {
  const lengths = [0.01, 0.1, 1, 10, 100].flatMap((x) => [x, 2 * x, 5 * x]);
  const mm = lengths.findLast((x) => x * pixelsPerMm <= Math.min(width / 3, 110)) ?? lengths[0];
  const [left, right, y] = [12, 12 + mm * pixelsPerMm, height - 12];
  strokeLine(
    context,
    [
      [
        [left, y - 4],
        [left, y],
        [right, y],
        [right, y - 4],
      ],
    ],
    "#eee",
    1.2,
  );
  Object.assign(context, { font: "11px system-ui, sans-serif", textAlign: "left" });
  Object.assign(context, { strokeStyle: SHADOW, lineWidth: 3, fillStyle: "#eee" });
  context.strokeText(`${mm} mm`, left, y - 13);
  context.fillText(`${mm} mm`, left, y - 13);
}
