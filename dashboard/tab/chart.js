// Requests saved by day.
import { h } from "./host.js";
import { count, number } from "./words.js";

const dayText = (day) =>
  new Date(`${day}T00:00`).toLocaleDateString("en", { month: "short", day: "numeric" });

/** The smallest round number at or above `peak` whose half is whole too. */
function ceiling(peak) {
  const unit = 10 ** Math.floor(Math.log10(peak));
  return unit * [1, 2, 4, 6, 8, 10].find((times) => times * unit >= Math.max(peak, 2));
}

export function Chart({ days }) {
  const peak = Math.max(...days.map((day) => day.requests));
  if (!peak)
    return h(
      "p.empty",
      `Nothing in the last ${days.length} days. Each run of an approved kata adds to this chart.`,
    );
  const top = ceiling(peak);
  const marked = [days[0], days[days.length >> 1], days.at(-1)];
  return h(
    "div.chart",
    h(
      "div.scale",
      { "aria-hidden": true },
      [top, top / 2, 0].map((value) => h("span", { key: value }, number(value))),
    ),
    h(
      "div.bars",
      days.map(({ day, requests }) => {
        const title = `${dayText(day)}: ${count(requests, "request")}`;
        return h(
          "div",
          { key: day, title, role: "img", "aria-label": title },
          h("span", { style: { height: `${(100 * requests) / top}%` } }),
        );
      }),
    ),
    h(
      "div.days",
      { "aria-hidden": true },
      marked.map(({ day }) => h("span", { key: day }, dayText(day))),
    ),
  );
}
