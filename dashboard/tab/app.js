// The tab's frame, around the view that the address names.
import { Address, listen, useAddress } from "./address.js";
import { Freshness } from "./api.js";
import { Audit } from "./audit.js";
import { React, fetchJSON, h } from "./host.js";
import { JobList, JobPage } from "./jobs.js";
import { KataPage } from "./kata.js";
import { LessonList, LessonPage } from "./lessons.js";
import { KataList, NotProposed } from "./lists.js";
import { Overview } from "./overview.js";
import { Notice } from "./parts.js";
import { RunList, RunPage } from "./runs.js";
import { Sitting } from "./sitting.js";
import { WorkButtons, WorkNotice, useWork } from "./work.js";

const { useEffect, useMemo, useRef, useState } = React;

const VIEWS = new Map([
  ["overview", { label: "Overview", List: Overview }],
  ["review", { label: "Review", List: Sitting }],
  ["jobs", { label: "Jobs", List: JobList, Page: JobPage }],
  ["katas", { label: "Katas", List: KataList, Page: KataPage }],
  ["runs", { label: "Runs", List: RunList, Page: RunPage }],
  ["lessons", { label: "Skills & facts", List: LessonList, Page: LessonPage }],
  ["not-proposed", { label: "Not proposed", List: NotProposed }],
  ["audit", { label: "Audit", List: Audit }],
]);

/** A key that is held down presses once, or it would go on to confirm what it had asked for. */
function pressOnce(event) {
  if (event.repeat && event.key === "Enter" && event.target.tagName !== "TEXTAREA")
    event.preventDefault();
}

/** Hermes's profile switcher does not reach a plugin's routes, so the tab says whose katas it has. */
function OtherProfile() {
  const [shown, setShown] = useState();
  useEffect(() => {
    const learn = ({ current }) => setShown(current);
    fetchJSON("/api/profiles/active").then(learn, () => {}); // a Hermes without it has no switcher
  }, []);
  const chosen = new URLSearchParams(window.location.search).get("profile");
  if (!shown || !chosen || chosen === shown) return null;
  return h(
    Notice,
    { tone: "warn", role: "note" },
    `This tab shows and changes the profile \`${shown}\`, not \`${chosen}\`. The switcher does ` +
      "not move it: it keeps to the profile that the dashboard was started in.",
  );
}

export default function App() {
  const address = useAddress();
  const { view, id } = address;
  const name = VIEWS.has(view) ? view : "overview";
  const { List, Page = List } = VIEWS.get(name);

  const [revision, setRevision] = useState(0);
  const refresh = () => setRevision((last) => last + 1);
  const freshness = useMemo(() => ({ revision, refresh }), [revision]);
  const work = useWork(refresh);
  const frame = useRef();
  useEffect(() => listen("focus", refresh), []); // the agent went on working meanwhile
  useEffect(() => void frame.current.scrollIntoView({ block: "start" }), [name, id]);

  return h(
    "div.tab",
    { ref: frame, onKeyDown: pressOnce },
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
    h(OtherProfile),
    h(WorkNotice, { work }),
    h(
      Freshness.Provider,
      { value: freshness },
      h(Address.Provider, { value: address }, h(id ? Page : List, { id, work })),
    ),
  );
}
