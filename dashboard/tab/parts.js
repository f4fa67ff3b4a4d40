// The small pieces that every view is made of.
import { route, useResource } from "./api.js";
import { Button, Card, React, Select, SelectOption, h, timeAgo } from "./host.js";
import { Icon } from "./icons.js";
import { valueText } from "./words.js";

const { Fragment, useEffect, useRef, useState } = React;

export function Mark({ icon, tone, label }) {
  return h("span.mark", { "data-tone": tone }, h(Icon, { name: icon }), label);
}

export function Action({ children, ...props }) {
  return h(Button, { size: "sm", type: "button", className: "k-action", ...props }, children);
}

export function Choice({ label, value, onChange, options }) {
  return h(
    "div.field",
    { role: "group", "aria-label": label },
    h("span.label", { "aria-hidden": true }, label),
    h(
      Select,
      { value, onValueChange: onChange },
      Object.entries(options).map(([key, text]) => h(SelectOption, { key, value: key }, text)),
    ),
  );
}

export function Panel({ title, aside, children }) {
  return h(
    Card,
    { className: "k-panel", role: "region", "aria-label": title },
    h("header", h("h3.label", title), aside && h("span.soft", aside)),
    children,
  );
}

export function Tile({ label, value, tone, icon, children }) {
  return h(
    Card,
    { className: "k-tile", "data-tone": tone },
    h("span.label", label),
    h("strong", icon && h(Icon, { name: icon }), value),
    h("span.soft", children),
  );
}

/** The service writes a command between backticks. */
export function Prose({ text }) {
  return text.split("`").map((part, key) => (key % 2 ? h("code", { key }, part) : part));
}

export function Notice({ tone, icon = "alert", role, action, children }) {
  return h(
    "div.notice",
    { "data-tone": tone, role },
    h(Icon, { name: icon }),
    h("p", children),
    action,
  );
}

export function Warnings({ of }) {
  return of.length > 0 && h(Notice, { tone: "warn" }, h(Prose, { text: of.join("\n") }));
}

export function Failure({ error, action }) {
  return error && h(Notice, { tone: "bad", role: "alert", action }, h(Prose, { text: error }));
}

export function Waiting({ children }) {
  return h("p.waiting", { role: "status" }, h(Icon, { name: "loop" }), children);
}

/** The loading and error states of a resource; `children` is a function of its data. */
export function Loaded({ resource: { data, error, retry }, children }) {
  const action = h(Action, { outlined: true, onClick: retry }, "Try again");
  return h(
    Fragment,
    h(Failure, { error, action }),
    data ? children(data) : !error && h(Waiting, "Loading…"),
  );
}

/** A list from a paged route. It returns to the first page when `query` changes. */
export function Paged({ path, query, limit = 25, empty, children }) {
  const list = route(path, query);
  const [place, setPlace] = useState({});
  const offset = place.list === list ? place.offset : 0;
  const resource = useResource(route(path, { ...query, limit, offset }));
  const next = resource.data?.next;
  const turn = (label, to, able) =>
    h(
      Action,
      {
        outlined: true,
        "aria-disabled": !able, // a disabled button would drop the keyboard's focus
        onClick: () => able && setPlace({ list, offset: to }),
      },
      label,
    );
  return h(
    Fragment,
    h(Loaded, { resource }, ({ items }) =>
      items.length ? h("ul.rows", items.map(children)) : h("p.empty", empty),
    ),
    (place.list === list || next > 0) &&
      h(
        "nav.pager",
        { "aria-label": "Pages" },
        turn("Previous", offset - limit, offset > 0),
        h("span.soft", `Page ${offset / limit + 1}`),
        turn("Next", next, next > 0),
      ),
  );
}

/** Its content is made only once it is opened. */
export function Fold({ summary, open = false, children }) {
  const [isOpen, setOpen] = useState(open);
  return h(
    "details.fold",
    { open, onToggle: (event) => setOpen(event.currentTarget.open) },
    h("summary", h(Icon, { name: "chevron" }), summary),
    isOpen && h("div.folded", children),
  );
}

/** A page's title takes the focus, so that the keyboard goes on from the top of the new page. */
export function Title({ children }) {
  const title = useRef();
  useEffect(() => title.current.focus({ preventScroll: true }), []);
  return h("h2.title", { ref: title, tabIndex: -1 }, children);
}

export function When({ at }) {
  const date = new Date(at * 1000);
  return h(
    "time.soft",
    { dateTime: date.toISOString(), title: date.toLocaleString() },
    timeAgo(at),
  );
}

export function Values({ of }) {
  return h(
    "dl.values",
    Object.entries(of).map(([key, value]) =>
      h("div", { key }, h("dt", key), h("dd", valueText(value))),
    ),
  );
}

/** Shown as it was stored: parsing it would turn spelled-out controls back into controls. */
export function Block({ label, children }) {
  return h("pre.block", { tabIndex: 0, role: "group", "aria-label": label }, children);
}

const CHANGES = { "+": "good", "-": "bad" };

/** A unified diff, without its file names and line numbers. */
export function Diff({ lines }) {
  const hunks = lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1);
  return h(
    "div.diff",
    hunks.map((line, key) =>
      line.startsWith("@@")
        ? h("div", { key }, "⋯")
        : h(
            "div",
            { key, "data-tone": CHANGES[line[0]] },
            h("b", line[0]),
            h("span", line.slice(1)),
          ),
    ),
  );
}
