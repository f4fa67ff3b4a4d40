// All katas, and the routines that did not become one.
import { Address } from "./address.js";
import { useAction } from "./api.js";
import { KataRow } from "./cards.js";
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Action, Choice, Failure, Paged, Panel, Search } from "./parts.js";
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
      h(Routine, { key: routine.signature, routine }),
    ),
  );
}

function Routine({ routine }) {
  const { signature, asked, requests, steps, support, reason, can_propose } = routine;
  const { visit } = React.useContext(Address);
  const action = useAction((kata) => visit(`katas/${kata.id}`));
  const propose = () => action.run("propose", `not-proposed/${signature}/propose`);
  const request = asked || requests[0];
  return h(
    "li.row",
    h(
      "div.lines",
      request && h("p", asked ? "Asked again and again: " : "For example: ", h("q", request)),
      h(
        "div.line",
        h(
          "ol.chain",
          steps.map((step, key) => h("li", { key }, h("span.link", step))),
          !steps.length && h("li.soft", "No tool call"),
        ),
        h("span.soft", count(support, "conversation")),
      ),
      h("p", h(Prose, { text: reason })),
      can_propose &&
        h(
          "p",
          h(Action, { outlined: true, onClick: propose }, action.busy ? "Working…" : "Propose it"),
        ),
      h(Failure, { error: action.error }),
    ),
  );
}
