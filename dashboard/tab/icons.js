import { h } from "./host.js";

const RING = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13";
const PATHS = {
  alert: "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.1",
  bolt: "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
  check: "m3 8.5 3.5 3.5L13 4.5",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  clock: `${RING}M8 4.5V8l2.5 1.5`,
  cross: "m4 4 8 8M12 4l-8 8",
  dash: "M4 8h8",
  eye: "M1 8q7-9 14 0q-7 9-14 0M8 6.3a1.7 1.7 0 1 0 0 3.4a1.7 1.7 0 0 0 0-3.4",
  loop: "M13.5 8a5.5 5.5 0 1 1-2-4.2M12 1v3.2H8.8",
  off: "M8 1.5V7M4.5 3.7a5.5 5.5 0 1 0 7 0",
  outside: "M7 3H2.5v10.5H13V9M9.5 2H14v4.5M14 2 7.5 8.5",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  pencil: "m11 2 3 3-8.5 8.5L2 14l.5-3.5zM9.5 3.5l3 3",
  question: `${RING}M6.2 6.3C6.5 4.2 10 4.4 9.8 6.5 9.7 7.7 8 7.8 8 9.2M8 11.4v.1`,
};

export function Icon({ name }) {
  return h(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
}
