// The first page: what waits for the owner, what has gone wrong, and what Kata has saved.
import { useResource } from "./api.js";
import { KataRow, Row } from "./cards.js";
import { Card, React, h } from "./host.js";
import { CostliestJobs, dollars } from "./jobs.js";
import { LessonRow } from "./lessons.js";
import { Loaded, Notice, Panel, Tile, Warnings } from "./parts.js";
import { RunRow } from "./runs.js";
import { compact, count, isUnpriced, number } from "./words.js";
import { Start } from "./work.js";

export function Overview({ work }) {
  return h(Loaded, { resource: useResource("overview") }, (data) => {
    const isEmpty = !data.lessons.total && !Object.values(data.katas).some(Boolean);
    return h(
      React.Fragment,
      h(Warnings, { of: troubles(data) }),
      data.news.length > 0 && h(Notice, { tone: "info", icon: "clock" }, data.news.join("\n")),
      data.unmined &&
        !work.busy &&
        h(
          Notice,
          { tone: "info", icon: "clock", action: h(Start, { work, what: "mine" }, "Mine it now") },
          "Some history has not been mined yet.",
        ),
      h(isEmpty ? Welcome : Summary, { ...data, work }),
      isEmpty && h(CostliestJobs),
    );
  });
}

function troubles({ recording, dropped_turns, warnings }) {
  return [
    !recording && "Recording is paused. Turn the `record` setting on to learn new routines.",
    dropped_turns &&
      `${count(dropped_turns, "turn")} could not be stored. Import history to recover.`,
    ...warnings,
  ].filter(Boolean);
}

function Welcome({ history, min_support, work }) {
  const stages = [
    ["It watches", "Work as usual. Kata records your agent's tool calls, with secrets masked."],
    ["It proposes", `After ${min_support} ticks of a job, or conversations with one routine.`],
    ["You decide", "What you approve runs with no model call between its steps."],
  ];
  const { calls, conversations } = history;
  const recorded = `${count(calls, "call")} in ${count(conversations, "conversation")}`;
  return h(
    Card,
    { className: "k-welcome" },
    h("h2.title", "No katas yet"),
    h("p", "A kata is a routine that your agent repeats, made into a tool or run for a job."),
    h(
      "ol",
      stages.map(([title, text], index) =>
        h("li", { key: title }, h("span.number", index + 1), h("b", title), h("p.soft", text)),
      ),
    ),
    h(Start, { work, what: "import" }, "Start from past conversations"),
    h(
      "p.soft",
      calls
        ? [
            `Recorded so far: ${recorded}. `,
            h("a.more", { key: "why", href: "#not-proposed" }, "See what was not proposed"),
          ]
        : "This reads the history that Hermes already has. Nothing leaves this machine.",
    ),
  );
}

function Summary({
  savings,
  katas,
  history,
  proposals,
  lessons,
  revisions,
  attention,
  failures,
  retirements,
  saved_by_day,
  job_totals,
}) {
  const waiting = proposals.total + lessons.total + revisions;
  return h(
    React.Fragment,
    h(
      "div.tiles",
      h(
        Tile,
        { label: "Waiting for you", value: number(waiting), tone: waiting ? "info" : undefined },
        waiting
          ? h("a.more", { href: "#review" }, "Review all")
          : `from ${count(history.conversations, "conversation")}`,
      ),
      h(
        Tile,
        { label: "Active katas", value: number(katas.active) },
        count(savings.runs, "successful run"),
      ),
      h(Tile, { label: "Requests saved", value: number(savings.requests) }, "estimated, in all"),
      h(
        Tile,
        {
          label: "Tokens saved",
          value: isUnpriced(savings) ? "unknown" : compact(savings.net_tokens),
          tone: savings.net_tokens < 0 && !isUnpriced(savings) ? "bad" : undefined,
        },
        "estimated, less what tools add",
      ),
    ),
    h(JobSavings, job_totals),
    h(
      "div.columns",
      h(
        "div.stack",
        h(
          Group,
          {
            title: "Proposed katas",
            group: proposals,
            all: "#katas?status=candidate",
            row: kataRow,
          },
          "No proposal waits. Kata goes on watching.",
        ),
        h(Group, {
          title: "Proposed skills and facts",
          group: lessons,
          all: "#lessons",
          row: lessonRow,
        }),
        h(CostliestJobs),
      ),
      h(
        "div.stack",
        failures.length > 0 &&
          h(
            Panel,
            {
              title: "Runs that went wrong this week",
              aside: h("a.more", { href: "#runs?unsuccessful=true" }, "see all"),
            },
            h(
              "ul.rows",
              failures.map((run) => h(RunRow, { key: run.id, run })),
            ),
          ),
        h(
          Panel,
          { title: "Requests saved by day", aside: "estimated" },
          h(Chart, { days: saved_by_day }),
        ),
        h(Group, {
          title: "Needs attention",
          group: attention,
          all: "#katas?status=attention",
          row: kataRow,
        }),
        h(Group, {
          title: "Costs more than it saves",
          group: retirements,
          all: "#katas?status=active",
          row: retirementRow,
        }),
      ),
    ),
  );
}

function JobSavings({ before, saved, unpriced, is_forecast }) {
  if (!saved.requests) return null;
  const requests = `${number(saved.requests)} of your jobs' ${count(before.requests, "request")}`;
  const money =
    saved.dollars === null || unpriced
      ? ""
      : `, or about ${dollars(saved.dollars)} of ${dollars(before.dollars)}`;
  return h("p.soft", `Kata ${is_forecast ? "should save" : "saves"} ${requests} a day${money}.`);
}

/** An empty group is left out, unless `children` says what that means. */
function Group({ title, group: { total, items }, all, row, children }) {
  if (!total && !children) return null;
  const aside =
    total > items.length && h("a.more", { href: all }, `${items.length} of ${total}: see all`);
  return h(Panel, { title, aside }, total ? h("ul.rows", items.map(row)) : h("p.empty", children));
}

const kataRow = (kata) => h(KataRow, { key: kata.id, kata });
const lessonRow = (lesson) => h(LessonRow, { key: lesson.id, lesson });
const retirementRow = ({ id, name, net_tokens }) =>
  h(
    Row,
    { key: id, href: `#katas/${id}` },
    h("b.signature", name),
    h(
      "p.soft",
      `It has cost about ${compact(-net_tokens)} tokens more than it saved. Consider disabling it.`,
    ),
  );

const dayText = (day) =>
  new Date(`${day}T00:00`).toLocaleDateString("en", { month: "short", day: "numeric" });

/** Returns the smallest round number at or above `peak` whose half is whole too. */
function ceiling(peak) {
  const unit = 10 ** Math.floor(Math.log10(peak));
  return unit * [1, 2, 4, 6, 8, 10].find((times) => times * unit >= Math.max(peak, 2));
}

function Chart({ days }) {
  const peak = Math.max(...days.map((day) => day.requests));
  if (!peak)
    return h(
      "p.empty",
      `Nothing in the last ${days.length} days. Each run of an approved kata adds to this chart.`,
    );
  const top = ceiling(peak);
  const marked = [days[0], days[Math.floor(days.length / 2)], days.at(-1)];
  return h(
    "div.chart",
    h(
      "div.scale",
      { "aria-hidden": true },
      [top, top / 2, 0].map((value) => h("span", { key: value }, number(value))),
    ),
    h(
      "div.bars",
      days.map(({ day, requests }) => {
        const title = `${dayText(day)}: ${count(requests, "request")}`;
        return h(
          "div",
          { key: day, title, role: "img", "aria-label": title },
          h("span", { style: { height: `${(100 * requests) / top}%` } }),
        );
      }),
    ),
    h(
      "div.days",
      { "aria-hidden": true },
      marked.map(({ day }) => h("span", { key: day }, dayText(day))),
    ),
  );
}
