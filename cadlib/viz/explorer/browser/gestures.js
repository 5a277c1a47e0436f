// The pointer, the wheel and the keys. None of these waits for the kernel.

import { clamp, distance } from "./geometry.js";

const CLICK_SLACK = 4; // CSS pixels that a click may move
const WHEEL_PIXELS = [1, 16, 400]; // for each WheelEvent.deltaMode

export const HELP = [
  ["Click", "explain a mark, a lesion or any place"],
  ["Wheel, pinch, + −", "zoom (click the picture first, or hold Ctrl)"],
  ["Drag", "pan"],
  ["Right-drag, Shift-drag", "window (sideways) and level (up and down)"],
  ["← →", "previous and next step"],
  ["↑ ↓", "previous and next lesion or candidate"],
  ["F, 1", "fit the breast; one image pixel to a screen pixel"],
  ["A, R", "fit the contrast to the view; reset the contrast"],
  ["T, C, M", "truth, candidates and marks on or off"],
  ["Esc", "give the wheel and the keys back to the page"],
];

export function attachGestures(pane, viewer) {
  const { canvas } = pane;
  const pointers = new Map();
  let press = null;
  const pointOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    const greys = event.button === 2 || event.shiftKey;
    press = { start: pointOf(event), greys, click: event.button === 0 && pointers.size === 1 };
    if (event.pointerType !== "touch") viewer.engage();
  };

  canvas.onpointermove = (event) => {
    const [now, before] = [pointOf(event), pointers.get(event.pointerId)];
    viewer.hover(pane, now, !before);
    if (!before || (press.click && distance(now, press.start) < CLICK_SLACK)) return;
    press.click = false;
    pointers.set(event.pointerId, now);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const middle = ([x, y]) => [(x + other[0]) / 2, (y + other[1]) / 2];
      const factor = distance(now, other) / distance(before, other);
      viewer.zoom(pane, factor || 1, middle(before), middle(now));
    } else if (press.greys) {
      // The level moves in proportion to the window, so a narrow window can be placed exactly.
      const { level, window } = viewer.view;
      viewer.look({
        window: clamp(window * 2 ** ((now[0] - before[0]) / 100), 1e-5, 4),
        level: clamp(level + (window * (now[1] - before[1])) / 300, -0.5, 1.5),
      });
    } else if (viewer.engaged) {
      viewer.zoom(pane, 1, before, now);
    }
  };

  canvas.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId) || !press.click) return;
    viewer.engage();
    viewer.ask(pane.number, pane.pick(press.start) ?? pane.toFile(press.start).map(Math.round));
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = () => viewer.hover(pane, null);
  canvas.onmousedown = (event) => stop(event); // or the notebook would take the focus
  canvas.oncontextmenu = (event) => stop(event);

  // The wheel scrolls the page until the picture is clicked, and again once it is zoomed out.
  const wheel = (event) => {
    const held = event.ctrlKey || event.metaKey; // a trackpad's pinch arrives as Ctrl and the wheel
    if (!held && !viewer.engaged) return viewer.say("Click the picture to zoom with the wheel");
    const whole = viewer.camera.span > 0.999 * viewer.fit.span;
    if (!held && whole && event.deltaY > 0) return undefined;
    stop(event);
    const pixels = event.deltaY * WHEEL_PIXELS[event.deltaMode] * (held ? 4 : 1);
    return viewer.zoom(pane, 2 ** (-clamp(pixels, -150, 150) / 300), pointOf(event));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}

export function attachKeys(viewer) {
  const toggle = (name) => () => viewer.look({ [name]: !viewer.view[name] });
  const zoom = (factor) => () => {
    const { width, height } = viewer.active.size;
    viewer.zoom(viewer.active, factor, [width / 2, height / 2]);
  };
  const actions = {
    arrowleft: () => viewer.turn(-1),
    arrowright: () => viewer.turn(1),
    arrowup: () => viewer.visit(-1),
    arrowdown: () => viewer.visit(1),
    f: () => viewer.fitBreast(),
    1: () => viewer.naturalSize(),
    "+": zoom(Math.SQRT2),
    "=": zoom(Math.SQRT2),
    "-": zoom(Math.SQRT1_2),
    a: toggle("stretch"),
    r: () => viewer.resetGreys(),
    t: toggle("truth"),
    c: toggle("candidates"),
    m: toggle("marks"),
    escape: () => viewer.release(true),
  };
  viewer.root.onkeydown = (event) => {
    const action = actions[event.key.toLowerCase()];
    const typing = event.target.matches("input, select");
    if (!action || typing || !viewer.active || event.ctrlKey || event.metaKey || event.altKey)
      return;
    stop(event);
    action();
  };
}

function stop(event) {
  event.preventDefault();
  event.stopPropagation();
}
