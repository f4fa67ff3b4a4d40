// The tab's frame, and which view the address names: #katas/3/2 is version 2 of kata 3.
import { Freshness } from "./api.js";
import { Audit } from "./audit.js";
import { React, h } from "./host.js";
import { KataPage } from "./kata.js";
import { LessonList, LessonPage } from "./lessons.js";
import { KataList, NotProposed } from "./lists.js";
import { Overview } from "./overview.js";
import { WorkButtons, WorkNotice, useWork } from "./work.js";

const { useEffect, useMemo, useRef, useState, useSyncExternalStore } = React;

const VIEWS = new Map([
  ["overview", { label: "Overview", List: Overview }],
  ["katas", { label: "Katas", List: KataList, Page: KataPage }],
  ["lessons", { label: "Skills & facts", List: LessonList, Page: LessonPage }],
  ["not-proposed", { label: "Not proposed", List: NotProposed }],
  ["audit", { label: "Audit", List: Audit }],
]);

function listen(event, listener) {
  window.addEventListener(event, listener);
  return () => window.removeEventListener(event, listener);
}

const onAddress = (listener) => listen("hashchange", listener);

export default function App() {
  const address = useSyncExternalStore(onAddress, () => window.location.hash);
  const [path, query] = address.slice(1).split("?");
  const [named, id, version] = path.split("/");
  const name = VIEWS.has(named) ? named : "overview";
  const { List, Page = List } = VIEWS.get(name);

  const [revision, setRevision] = useState(0);
  const refresh = () => setRevision((last) => last + 1);
  const freshness = useMemo(() => ({ revision, refresh }), [revision]);
  const work = useWork(refresh);
  const frame = useRef();
  useEffect(() => listen("focus", refresh), []); // the agent went on working meanwhile
  useEffect(() => void frame.current.scrollIntoView({ block: "start" }), [address]);

  const filters = Object.fromEntries(new URLSearchParams(query));
  return h(
    "div.tab",
    { ref: frame },
    h(
      "div.bar",
      h(
        "nav.views",
        { "aria-label": "Kata" },
        [...VIEWS].map(([key, { label }]) =>
          h(
            "a",
            { key, href: `#${key}`, "aria-current": key === name ? "page" : undefined },
            label,
          ),
        ),
      ),
      !id && h(WorkButtons, { work }),
    ),
    h(WorkNotice, { work }),
    h(
      Freshness.Provider,
      { value: freshness },
      h(id ? Page : List, { key: address, id, version, filters, work }),
    ),
  );
}
