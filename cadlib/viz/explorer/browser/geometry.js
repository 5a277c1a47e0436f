// Points are [x, y]. Affine maps are DOMMatrix objects.

export function mapPoint(m, [x, y]) {
  return [m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f];
}

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

export function distance([x0, y0], [x1, y1]) {
  return Math.hypot(x1 - x0, y1 - y0);
}

export function boxOf(points) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [x, y] of points) {
    box.left = Math.min(box.left, x);
    box.right = Math.max(box.right, x);
    box.top = Math.min(box.top, y);
    box.bottom = Math.max(box.bottom, y);
  }
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  return { ...box, width, height, centre: [box.left + width / 2, box.top + height / 2] };
}

export function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

function sides(polygon) {
  return polygon.map((point, n) => [point, polygon[(n + 1) % polygon.length]]);
}

/** Whether a point is inside a polygon: a ray from it crosses an odd number of sides. */
export function isInside([x, y], polygon) {
  const crosses = ([[x0, y0], [x1, y1]]) =>
    y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  return sides(polygon).filter(crosses).length % 2 === 1;
}

export function distanceToOutline([x, y], polygon) {
  let least = Infinity;
  for (const [[x0, y0], [x1, y1]] of sides(polygon)) {
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    least = Math.min(least, distance([x, y], [x0 + along * dx, y0 + along * dy]));
  }
  return least;
}
