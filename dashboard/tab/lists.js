// All katas, and the routines that did not become one.
import { KataRow } from "./cards.js";
import { h } from "./host.js";
import { Prose } from "./markdown.js";
import { Choice, Paged, Panel, Search } from "./parts.js";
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

export function KataList() {
  return h(
    Panel,
    { title: "Katas" },
    h(
      "div.filters",
      h(Search, { placeholder: "name or tool" }),
      h(Choice, { label: "Status", name: "status", options: STATUSES }),
    ),
    h(Paged, { path: "katas", empty: "No katas yet." }, (kata) =>
      h(KataRow, { key: kata.id, kata }),
    ),
  );
}

export function NotProposed() {
  return h(
    Panel,
    { title: "Seen but not proposed" },
    h("div.filters", h(Search, { placeholder: "request, tool or reason" })),
    h(Paged, { path: "not-proposed", empty: "No routine has been held back." }, (routine) =>
      h(
        "li.row",
        { key: routine.signature },
        h(
          "div.lines",
          routine.asked && h("p", "Asked again and again: ", h("q", routine.asked)),
          h(
            "div.line",
            h(
              "ol.chain",
              routine.steps.map((step, key) => h("li", { key }, h("span.link", step))),
              !routine.steps.length && h("li.soft", "No tool call"),
            ),
            h("span.soft", count(routine.support, "conversation")),
          ),
          h("p", h(Prose, { text: routine.reason })),
        ),
      ),
    ),
  );
}
