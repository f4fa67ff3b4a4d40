// All katas, and the routines that did not become one.
import { KataRow } from "./cards.js";
import { Input, React, h } from "./host.js";
import { Choice, Paged, Panel } from "./parts.js";
import { count } from "./words.js";

const STATUSES = {
  "": "Any",
  candidate: "Proposals",
  active: "Active",
  attention: "Needs attention",
  stale: "Stale",
  suspended: "Suspended",
  disabled: "Disabled",
  rejected: "Rejected",
};

export function KataList({ filters }) {
  const [status, setStatus] = React.useState(filters.status ?? "");
  const [q, setWords] = React.useState("");
  return h(
    Panel,
    { title: "Katas" },
    h(
      "div.filters",
      h(
        "label.field",
        h("span.label", "Search"),
        h(Input, {
          type: "search",
          value: q,
          placeholder: "name or tool",
          onChange: (e) => setWords(e.target.value),
        }),
      ),
      h(Choice, { label: "Status", value: status, onChange: setStatus, options: STATUSES }),
    ),
    h(
      Paged,
      {
        path: "katas",
        query: { status, q },
        empty: status || q ? "No kata matches." : "No katas yet.",
      },
      (kata) => h(KataRow, { key: kata.id, kata }),
    ),
  );
}

export function NotProposed() {
  return h(
    Panel,
    { title: "Seen but not proposed" },
    h(Paged, { path: "not-proposed", empty: "No routine has been held back." }, (routine) =>
      h(
        "li.row",
        { key: routine.signature },
        h(
          "div.lines",
          h(
            "div.line",
            h(
              "ol.chain",
              routine.steps.map((step, key) => h("li", { key }, h("span.link", step))),
            ),
            h("span.soft", count(routine.support, "conversation")),
          ),
          h("p", routine.reason),
        ),
      ),
    ),
  );
}
