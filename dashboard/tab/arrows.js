// Arrows in the margin of a diagram, from where its boxes turn out to lie.
import { React, h } from "./host.js";

const { useLayoutEffect, useRef, useState } = React;
const FIRST_LANE = 18; // px from the boxes
const LANE = 11;
const CORNER = 7;
const FAN = 7; // between arrows that end on one row

export function Arrows({ arrows, colour, children }) {
  const boxes = useRef();
  const [trunks, setTrunks] = useState([]);
  useLayoutEffect(() => {
    const area = boxes.current;
    const draw = () => setTrunks(inLanes(measured(area, arrows)));
    const observer = new ResizeObserver(() => requestAnimationFrame(draw));
    draw();
    observer.observe(area);
    return () => observer.disconnect();
  }, [JSON.stringify(arrows)]);
  const lanes = Math.max(0, ...trunks.map((trunk) => trunk.lane + 1));
  const gap = Math.min(LANE, (6 * LANE) / lanes); // many lanes close up, to leave the boxes room
  const width = lanes && FIRST_LANE + gap * (lanes - 1) + 2;
  return h(
    "div.diagram",
    h(
      "svg.arrows",
      { width, "aria-hidden": true },
      trunks.map((trunk) =>
        h(Trunk, {
          key: trunk.from,
          ...trunk,
          edge: width,
          x: width - FIRST_LANE - gap * trunk.lane,
          style: colour(trunk.from),
        }),
      ),
    ),
    h("div.boxes", { ref: boxes }, children),
  );
}

/** For each source: the height at which it starts, and the heights of the rows that it feeds. */
function measured(area, arrows) {
  const top = area.getBoundingClientRect().top;
  const heights = (end) =>
    new Map(
      [...area.querySelectorAll(`[data-${end}]`)].map((row) => {
        const box = row.getBoundingClientRect();
        return [row.dataset[end], box.top - top + Math.min(box.height / 2, 17)];
      }),
    );
  const [starts, ends] = [heights("from"), heights("to")];
  return [...starts].flatMap(([from, start]) => {
    const rows = new Set(arrows.filter((arrow) => arrow.from === from).map((arrow) => arrow.to));
    const fed = [...rows]
      .map((row) => {
        const sharing = [
          ...new Set(arrows.filter((arrow) => arrow.to === row).map((arrow) => arrow.from)),
        ];
        const spread = Math.min(FAN, (3 * FAN) / sharing.length);
        return ends.get(row) + spread * ((sharing.length - 1) / 2 - sharing.indexOf(from));
      })
      .filter(Number.isFinite);
    return fed.length ? [{ from, start, ends: fed, end: Math.max(...fed) }] : [];
  });
}

/** Short arrows take the inner lanes, so that the fewest lines cross. */
function inLanes(trunks) {
  const placed = [];
  for (const trunk of trunks.toSorted((a, b) => a.end - a.start - (b.end - b.start))) {
    const beside = placed.filter((other) => other.start <= trunk.end && trunk.start <= other.end);
    let lane = 0;
    while (beside.some((other) => other.lane === lane)) lane += 1;
    placed.push({ ...trunk, lane });
  }
  return placed;
}

function Trunk({ from, start, ends, edge, x, style }) {
  const out = `M${edge} ${start}H${x + CORNER}q${-CORNER} 0 ${-CORNER} ${CORNER}`;
  return h(
    "g",
    { style, "data-source": from },
    h("circle", { cx: edge, cy: start, r: 3.5 }),
    ends.map((y, key) =>
      h(
        "g",
        { key },
        h("path", { d: `${out}V${y - CORNER}q0 ${CORNER} ${CORNER} ${CORNER}H${edge - 6}` }),
        h("polygon", { points: `${edge},${y} ${edge - 7},${y - 3.5} ${edge - 7},${y + 3.5}` }),
      ),
    ),
  );
}
