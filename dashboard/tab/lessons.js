// Skill drafts and memory facts: proposals that are text, and not steps.
import { useAction, useResource } from "./api.js";
import { Row } from "./cards.js";
import { Reject } from "./decision.js";
import { React, h } from "./host.js";
import {
  Action,
  Diff,
  Failure,
  Loaded,
  Mark,
  Paged,
  Panel,
  Prose,
  Title,
  Warnings,
} from "./parts.js";
import { STATES, count } from "./words.js";

const KINDS = {
  skill: { title: "Skill", fate: "Approving writes this to Hermes's skills." },
  fact: {
    title: "Memory fact",
    fate: "Approving adds this to Hermes's memory, and so to every new conversation.",
  },
};

const about = ({ kind, support }) =>
  `${KINDS[kind].title} · seen in ${count(support, "conversation")}`;

export function LessonRow({ lesson }) {
  return h(
    Row,
    { href: `#lessons/${encodeURIComponent(lesson.id)}` },
    h(
      "div.line",
      h("b.signature", lesson.name),
      lesson.status !== "candidate" && h(Mark, STATES[lesson.status]),
    ),
    h("p", h(Prose, { text: lesson.summary })),
    h("p.soft", about(lesson)),
  );
}

export function LessonList() {
  const empty =
    "None yet. A routine that needs judgement between its steps becomes a skill draft, " +
    "and a tool quirk that keeps being corrected becomes a memory fact.";
  return h(
    Panel,
    { title: "Skills and facts" },
    h(Paged, { path: "lessons", empty }, (lesson) => h(LessonRow, { key: lesson.id, lesson })),
  );
}

export function LessonPage({ id }) {
  const [loads, setLoads] = React.useState(0);
  return h(Lesson, { key: loads, id, reload: () => setLoads(loads + 1) });
}

function Lesson({ id, reload }) {
  // Never refreshed unasked: the text that gets approved must be the text that was read.
  const resource = useResource(`lessons/${id}`, () => null);
  const action = useAction(reload);
  return h(Loaded, { resource }, (lesson) => {
    const decide = (verb) => action.run(verb, `lessons/${id}/${verb}`, { version: lesson.version });
    const { title, fate } = KINDS[lesson.kind];
    return h(
      React.Fragment,
      h(
        "header.head",
        h(
          "div.lines",
          h(Title, h("b.signature", lesson.name)),
          h(
            "p.meta",
            h(Mark, STATES[lesson.status]),
            `${about(lesson)} · version ${lesson.version}`,
          ),
          h("p", h(Prose, { text: lesson.summary })),
        ),
        lesson.status === "candidate" &&
          h(
            "div.decision",
            h(
              "div.buttons",
              h(
                Action,
                { onClick: () => decide("approve") },
                action.busy === "approve" ? "Writing…" : "Approve",
              ),
              h(Reject, { onConfirm: () => decide("reject") }),
            ),
            h("p.soft", fate),
          ),
      ),
      h(Failure, {
        error: action.error,
        action: h(Action, { outlined: true, onClick: reload }, "Review again"),
      }),
      h(Warnings, { of: lesson.warnings }),
      lesson.diff?.length > 0 &&
        h(Panel, { title: "What changes" }, h(Diff, { lines: lesson.diff })),
      h(Panel, { title }, h("pre.text", lesson.text)),
    );
  });
}
