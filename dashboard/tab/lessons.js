// Skill drafts and memory facts: proposals that are text, and not steps.
import { useAction, useResource } from "./api.js";
import { Row } from "./cards.js";
import { React, h } from "./host.js";
import { Markdown, Prose } from "./markdown.js";
import {
  Action,
  Confirm,
  Diff,
  Failure,
  Fold,
  Loaded,
  Mark,
  News,
  Paged,
  Panel,
  Title,
  Warnings,
  firstClickOnly,
} from "./parts.js";
import { STATES, count } from "./words.js";

const KINDS = {
  skill: { title: "Skill", fate: "Approving adds this to Hermes's skills." },
  fact: {
    title: "Memory fact",
    fate: "Approving adds this to Hermes's memory, and so to every new conversation.",
  },
};

const PATCHES = {
  waiting: { ...STATES.candidate, label: "patch" },
  rejected: { ...STATES.rejected, label: "patch rejected" },
};
const DONE = {
  approve: ({ waits_in_hermes }) =>
    waits_in_hermes
      ? "Approved here. Hermes holds it back until you approve it there too."
      : "Approved. The agent has it from its next conversation.",
  reject: ({ patch }) =>
    patch
      ? "Rejected the patch. What you approved before stays as it is."
      : "Rejected. It will not be proposed again.",
  reopen: () => "It waits for you again.",
};

function standing({ status, patch, waits_in_hermes }) {
  if (waits_in_hermes) return { ...STATES.candidate, label: "waits in Hermes" };
  return PATCHES[patch] ?? STATES[status];
}

const about = ({ kind, support }) =>
  `${KINDS[kind].title} · seen in ${count(support, "conversation")}`;

export function LessonRow({ lesson }) {
  return h(
    Row,
    { href: `#lessons/${encodeURIComponent(lesson.id)}` },
    h(
      "div.line",
      h("b.signature", lesson.name),
      (lesson.status !== "candidate" || lesson.patch) && h(Mark, standing(lesson)),
    ),
    h("p", h(Prose, { text: lesson.summary })),
    h("p.soft", about(lesson)),
  );
}

export function LessonList() {
  const empty =
    "None yet. A routine that needs judgement between its steps becomes a skill draft, " +
    "and a mistake that the agent keeps correcting becomes a memory fact.";
  return h(
    Panel,
    { title: "Skills and facts" },
    h(Paged, { path: "lessons", empty }, (lesson) => h(LessonRow, { key: lesson.id, lesson })),
  );
}

/** With `onDecided`, a decision is passed on and the page is not shown again. */
export function LessonPage({ id, onDecided }) {
  const [{ loads, news, of }, setShown] = React.useState({ loads: 0 });
  const reload = (text) => setShown({ loads: loads + 1, news: text, of: id });
  const done = (lesson, verb) => {
    const text = DONE[verb](lesson);
    return onDecided ? onDecided(`${lesson.name}: ${text}`) : reload(text);
  };
  return h(Lesson, { key: `${id} ${loads}`, id, news: of === id && news, reload, done });
}

function Lesson({ id, news, reload, done }) {
  // Never refreshed unasked: the text that gets approved must be the text that was read.
  const resource = useResource(`lessons/${id}`, () => null);
  const action = useAction(done);
  const again = h(Action, { outlined: true, onClick: () => reload() }, "Review again");
  return h(Loaded, { resource }, (lesson) =>
    h(
      React.Fragment,
      h(
        "header.head",
        { onClickCapture: firstClickOnly },
        h(
          "div.lines",
          h(Title, h("b.signature", lesson.name)),
          h("p.meta", h(Mark, standing(lesson)), `${about(lesson)} · version ${lesson.version}`),
          h("p", h(Prose, { text: lesson.summary })),
        ),
        h(Decision, { lesson, action }),
      ),
      h(News, news),
      h(Failure, { error: action.error, action: again }),
      h(Warnings, { of: lesson.warnings }),
      lesson.diff?.length > 0 &&
        h(
          Panel,
          { title: lesson.patch === "rejected" ? "The rejected patch" : "What changes" },
          h(Diff, { lines: lesson.diff }),
        ),
      h(
        Panel,
        { title: KINDS[lesson.kind].title },
        h(Markdown, { text: lesson.text }),
        h(Fold, { summary: h("span.soft", "The exact text") }, h("pre.text", lesson.text)),
      ),
    ),
  );
}

function Decision({ lesson: { id, kind, status, patch, version, text }, action }) {
  const decide = (verb) => () => action.run(verb, `lessons/${id}/${verb}`, { version });
  if (status !== "candidate") {
    const isRejected = status === "rejected" || patch === "rejected";
    return isRejected && text && h(Action, { outlined: true, onClick: decide("reopen") }, "Reopen");
  }
  return h(
    "div.decision",
    h(
      "div.buttons",
      h(Action, { onClick: decide("approve") }, action.busy === "approve" ? "Writing…" : "Approve"),
      h(Confirm, { question: "Really reject?", onConfirm: decide("reject") }, "Reject"),
    ),
    h("p.soft", KINDS[kind].fate),
  );
}
