// Importing and mining go on in the dashboard's process; the tab starts them and watches.
import { get, post } from "./api.js";
import { React, h } from "./host.js";
import { Action, Failure, News, Notice, Waiting } from "./parts.js";
import { count } from "./words.js";

const { useEffect, useState } = React;
const POLL_MS = 400;

const isBusy = (state) => state.phase === "importing" || state.phase === "mining";

/** Calls `refresh` when importing or mining ends, and when Hermes's tools have loaded. */
export function useWork(refresh) {
  const [state, setState] = useState({});
  const watch = (job) => setState({ ...job, watched: true });
  const failure = (error) => ({ phase: "failed", error: error.message });
  useEffect(() => {
    if (state.unreachable || (state.tools_loaded && !isBusy(state))) return undefined;
    let wanted = true;
    const learn = (now) => {
      if (!wanted) return;
      if ((isBusy(state) && !isBusy(now)) || (now.tools_loaded && !state.tools_loaded)) refresh();
      setState({ ...now, watched: state.watched || isBusy(now) });
    };
    const giveUp = (error) => learn({ ...failure(error), unreachable: true });
    const timer = setTimeout(() => get("work").then(learn, giveUp), state.phase ? POLL_MS : 0);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [state]);
  return {
    ...state,
    busy: isBusy(state),
    start: (what) => post(what).then(watch, (error) => watch(failure(error))),
    dismiss: () => setState({ ...state, watched: false }),
  };
}

export function Start({ work, what, children, ...look }) {
  const onClick = () => work.busy || work.start(what);
  return h(Action, { ...look, "aria-disabled": work.busy, onClick }, children);
}

export function WorkButtons({ work }) {
  return h(
    "div.buttons",
    h(Start, { work, what: "import", outlined: true }, "Import history"),
    h(Start, { work, what: "mine", outlined: true }, "Mine"),
  );
}

export function WorkNotice({ work }) {
  if (!work.watched) return null;
  const read = work.imported ? importedText(work.imported) : "";
  if (work.phase === "importing")
    return h(Waiting, `Reading Hermes's history… ${work.imported?.calls ? read : ""}`);
  if (work.phase === "mining")
    return h(
      Waiting,
      `${read} ${work.queued ? "Waiting for another process that is mining…" : "Mining for routines…"}`,
    );
  const action = h(Action, { ghost: true, onClick: work.dismiss }, "Dismiss");
  if (work.phase === "failed") return h(Failure, { error: work.error, action });
  if (work.phase !== "done") return null;
  const found = work.proposed.length + work.lessons.length;
  if (found) return h(News, { action }, `${read} Mining found ${count(found, "new proposal")}.`);
  const why = h("a.more", { href: "#not-proposed" }, "See what was not proposed");
  return h(
    Notice,
    { tone: "info", icon: "dash", role: "status", action: h(React.Fragment, why, action) },
    `${read} Mining found nothing new to propose.`,
  );
}

function importedText({ calls, conversations, known_calls, old_calls, bad_records, problems }) {
  return [
    calls
      ? `Imported ${count(calls, "call")} from ${count(conversations, "conversation")}.`
      : `Hermes's history holds no ${known_calls || old_calls ? "new " : ""}tool calls.`,
    known_calls && `Kata had ${count(known_calls, "call")} already.`,
    old_calls &&
      `Left out as older than the \`retention_days\` setting: ${count(old_calls, "call")}.`,
    bad_records && `Skipped ${count(bad_records, "bad record")}. The first: ${problems[0]}`,
  ]
    .filter(Boolean)
    .join(" ");
}
