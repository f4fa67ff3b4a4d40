// The small pieces that every view is made of.
import { Address } from "./address.js";
import { route, useResource } from "./api.js";
import { Button, Card, Input, React, Select, SelectOption, h, timeAgo } from "./host.js";
import { Icon } from "./icons.js";
import { Prose } from "./markdown.js";
import { valueText } from "./words.js";

const { Fragment, useContext, useEffect, useRef, useState } = React;

export function Mark({ icon, tone, label }) {
  return h("span.mark", { "data-tone": tone }, h(Icon, { name: icon }), label);
}

export function Action({ children, ...props }) {
  return h(Button, { size: "sm", type: "button", className: "k-action", ...props }, children);
}

/** After a decision other buttons appear under the pointer, and a double click must press none. */
export function firstClickOnly(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** It takes a second press, and a double click is not that. */
export function Confirm({ question, onConfirm, children }) {
  const [asked, setAsked] = useState(false);
  const onClick = (event) => (asked ? event.detail < 2 && onConfirm() : setAsked(true));
  return h(
    Action,
    { outlined: !asked, destructive: asked, onClick, onBlur: () => setAsked(false) },
    asked ? question : children,
  );
}

export function Field({ label, children }) {
  return h("label.field", h("span.label", label), children);
}

/** A filter lives in the address, under `name`. A change returns to the first page. */
function useFilter(name) {
  const { query, set } = useContext(Address);
  return [query[name] ?? "", (value) => set({ [name]: value, page: "" })];
}

export function Choice({ label, name, options }) {
  const [value, onValueChange] = useFilter(name);
  return h(
    "div.field",
    { role: "group", "aria-label": label },
    h("span.label", { "aria-hidden": true }, label),
    h(
      Select,
      { value, onValueChange },
      Object.entries(options).map(([key, text]) => h(SelectOption, { key, value: key }, text)),
    ),
  );
}

export function Search({ placeholder }) {
  const [value, set] = useFilter("q");
  const onChange = (event) => set(event.target.value);
  return h(Field, { label: "Search" }, h(Input, { type: "search", value, placeholder, onChange }));
}

/** Half a name names no kata, so it filters only once the name is entered. */
export function KataFilter() {
  const [value, set] = useFilter("kata");
  const [typed, setTyped] = useState(value);
  useEffect(() => setTyped(value), [value]);
  const enter = () => typed.trim() !== value && set(typed.trim());
  return h(
    Field,
    { label: "Kata" },
    h(Input, {
      value: typed,
      placeholder: "name or id",
      onChange: (event) => setTyped(event.target.value),
      onBlur: enter,
      onKeyDown: (event) => event.key === "Enter" && enter(),
    }),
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

export function Notice({ tone, icon = "alert", role, action, children }) {
  return h(
    "div.notice",
    { "data-tone": tone, role },
    h(Icon, { name: icon }),
    h("p", h(Prose, { text: children })),
    action,
  );
}

export function News({ action, children }) {
  return children && h(Notice, { tone: "good", icon: "check", role: "status", action }, children);
}

export function Warnings({ of }) {
  return of.length > 0 && h(Notice, { tone: "warn" }, of.join("\n"));
}

export function Failure({ error, action }) {
  return error && h(Notice, { tone: "bad", role: "alert", action }, error);
}

export function Remark({ tone, text }) {
  const icon = h(Icon, { name: tone === "info" ? "clock" : "alert" });
  return h("p.remark", { "data-tone": tone }, icon, h("span", h(Prose, { text })));
}

export function Waiting({ children }) {
  return h("p.waiting", { role: "status" }, h(Icon, { name: "loop" }), children);
}

/** Shows that a resource is loading or has failed. `children` is a function of its data. */
export function Loaded({ resource: { data, error, retry }, children }) {
  const action = h(Action, { outlined: true, onClick: retry }, "Try again");
  return h(
    Fragment,
    h(Failure, { error, action }),
    data ? children(data) : !error && h(Waiting, "Loading…"),
  );
}

/** Shows a list from a paged route, which is asked with `fixed` and with the address's filters. */
export function Paged({ path, fixed, limit = 25, empty, children }) {
  const { query, set } = useContext(Address);
  const { page: asked, run, ...filters } = query;
  const page = Math.max(1, parseInt(asked) || 1);
  const offset = (page - 1) * limit;
  const resource = useResource(route(path, { ...filters, ...fixed, limit, offset }));
  const isFiltered = page > 1 || Object.values(filters).some(Boolean);
  const next = resource.data?.next;
  const turn = (label, to, able) =>
    h(
      Action,
      {
        outlined: true,
        "aria-disabled": !able, // a disabled button would drop the keyboard's focus
        onClick: () => able && set({ page: to }),
      },
      label,
    );
  return h(
    Fragment,
    h(Loaded, { resource }, ({ items }) =>
      items.length
        ? h("ul.rows", items.map(children))
        : h("p.empty", isFiltered ? "Nothing matches." : empty),
    ),
    (asked || next > 0) &&
      h(
        "nav.pager",
        { "aria-label": "Pages" },
        turn("Previous", page - 1, page > 1),
        h("span.soft", `Page ${page}`),
        turn("Next", page + 1, next > 0),
      ),
  );
}

/** Its content is made only once it is opened. */
export function Fold({ summary, open = false, onToggle, children }) {
  const [isOpen, setOpen] = useState(open);
  const toggled = ({ currentTarget }) => {
    setOpen(currentTarget.open);
    onToggle?.(currentTarget.open);
  };
  return h(
    "details.fold",
    { open: isOpen, onToggle: toggled },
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

/** Shows text as it was stored: parsing it would turn spelled-out controls back into controls. */
export function Block({ label, children }) {
  return h("pre.block", { tabIndex: 0, role: "group", "aria-label": label }, children);
}

const CHANGES = { "+": "good", "-": "bad" };

/** Shows a unified diff, without its file names and line numbers. */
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
