// Scheduled jobs: what each costs, what Kata saves of that, and its last ticks.
import { useResource } from "./api.js";
import { Row } from "./cards.js";
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Failure, Loaded, Mark, Panel, Remark, Tile, Title, When } from "./parts.js";
import { STATES, compact, count, number, percent } from "./words.js";

const STANDINGS = {
  taken: { ...STATES.active, label: "Kata takes it" },
  proposed: { ...STATES.candidate, label: "Kata could take it" },
  model: { icon: "dash", tone: "quiet", label: "left to the model" },
};
const TICKS = {
  answered: { icon: "check", tone: "good", label: "answered" },
  handed_over: { icon: "bolt", tone: "info", label: "handed over" },
  failed: { icon: "cross", tone: "bad", label: "failed" },
  model: { icon: "dash", tone: "quiet", label: "model alone" },
};
const ON_OVERVIEW = 3;

const address = (job) => `#jobs/${encodeURIComponent(job.id)}`;
const sum = (jobs, key) => jobs.reduce((total, job) => total + job[key], 0);

export function JobList() {
  return h(Loaded, { resource: useResource("jobs") }, ({ items }) =>
    h(
      React.Fragment,
      items.length > 0 && h(Figures, { jobs: items }),
      h(
        Panel,
        { title: "Jobs", aside: items.length > 1 && "the costliest first" },
        items.length
          ? h(
              "ul.rows",
              items.map((job) => h("li.row", { key: job.id }, h(Job, { job, isListed: true }))),
            )
          : h("p.empty", h(Prose, { text: "No scheduled jobs. `hermes cron create` adds one." })),
      ),
    ),
  );
}

export function JobPage({ id }) {
  return h(Loaded, { resource: useResource("jobs") }, ({ items }) => {
    const job = items.find((one) => address(one) === `#jobs/${id}`);
    if (!job) return h(Failure, { error: "There is no such job. Jobs lists them all." });
    const ticks = job.strip.map((tick, key) => h(Tick, { key, ...tick })).reverse();
    return h(
      React.Fragment,
      h(Title, job.name),
      h("p.description", job.words),
      h(Figures, { jobs: [job] }),
      h(Panel, { title: "Job", aside: job.id }, h("div.row", h(Job, { job }))),
      ticks.length > 0 && h(Panel, { title: "Last ticks" }, h("ul.rows", ticks)),
    );
  });
}

/** It loads by itself, so that rehearsing ticks does not hold up the overview. */
export function CostliestJobs() {
  const items = useResource("jobs").data?.items ?? [];
  const row = (job) =>
    h(
      Row,
      { key: job.id, href: address(job) },
      h("div.line", h("b", job.name), h(Mark, STANDINGS[job.state])),
      h(Strip, { ticks: job.strip }),
      h("p.soft", costs(job)),
    );
  const aside = h("a.more", { href: "#jobs" }, "see all");
  return (
    items.length > 0 &&
    h(Panel, { title: "Costliest jobs", aside }, h("ul.rows", items.slice(0, ON_OVERVIEW).map(row)))
  );
}

function Figures({ jobs }) {
  const saves = (state) =>
    sum(
      jobs.filter((job) => job.state === state),
      "saves_a_day",
    );
  const tile = (label, value, note, tone) => h(Tile, { label, value, tone }, note);
  const isMeasured = jobs.every((job) => job.tokens_measured || !job.ticks);
  const [saved, offered] = [saves("taken"), saves("proposed")];
  return h(
    "div.tiles",
    tile("Requests a day", number(sum(jobs, "requests_a_day")), "that reach the model"),
    tile("Tokens a day", compact(sum(jobs, "tokens_a_day")), isMeasured ? "measured" : "estimated"),
    tile("Kata saves", number(saved), "requests a day", saved ? "good" : undefined),
    tile("It could save", number(offered), "more, if you approve", offered ? "info" : undefined),
  );
}

function costs({ ticks, state, requests_a_day, tokens_a_day, quiet_share, saves_a_day }) {
  if (!ticks) return "No tick is recorded yet.";
  return [
    `${count(requests_a_day, "request")} and ${compact(tokens_a_day)} tokens a day`,
    `nothing happened in ${percent(quiet_share)} of ticks`,
    saves_a_day &&
      `Kata ${state === "taken" ? "saves" : "could save"} ${number(saves_a_day)} a day`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Job({ job, isListed }) {
  const { name, schedule, state, strip, why, warning, kata } = job;
  const link = (href, text) => h("a.more", { href }, text);
  return h(
    "div.lines",
    h(
      "div.line",
      h(
        "span",
        isListed && h("b", link(address(job), name), " "),
        h("span.soft.signature", schedule),
      ),
      h(Mark, STANDINGS[state]),
    ),
    h("p.soft", costs(job)),
    h(Strip, { ticks: strip, isLinked: true }),
    strip.length > 0 &&
      h(
        "div.line",
        h("span.soft", `Last ${count(strip.length, "tick")}, the first `, h(When, strip[0])),
        tally(strip).map((mark) => h(Mark, { key: mark.tone, ...mark })),
      ),
    warning && h(Remark, { tone: "warn", text: warning }),
    h(
      "p",
      state !== "proposed" && h(Prose, { text: why }), // that would only say to review it
      " ",
      kata && link(`#katas/${kata.id}`, `${state === "proposed" ? "Review" : "Open"} ${kata.name}`),
    ),
  );
}

/** The marks of the outcomes that occur, each with its count. */
function tally(ticks) {
  return Object.entries(TICKS).flatMap(([outcome, mark]) => {
    const { length } = ticks.filter((tick) => tick.outcome === outcome);
    return length ? [{ ...mark, label: `${length} ${mark.label}` }] : [];
  });
}

/** Outcomes differ in height too. The keyboard reaches the same runs in the list of ticks. */
function Strip({ ticks, isLinked }) {
  const bar = ({ at, outcome, run }, key) =>
    h(isLinked && run ? "a" : "i", {
      key,
      ...(isLinked && run && { href: `#runs/${run}`, tabIndex: -1 }),
      "data-tone": TICKS[outcome].tone,
      title: `${new Date(at * 1000).toLocaleString()}: ${TICKS[outcome].label}`,
    });
  const labels = tally(ticks).map(({ label }) => label);
  return (
    ticks.length > 0 &&
    h("div.ticks", { role: "img", "aria-label": labels.join(", ") }, ticks.map(bar))
  );
}

function Tick({ at, outcome, conversation, run }) {
  return h(
    "li.row.entry",
    h("span", h(Mark, TICKS[outcome])),
    h("span.soft.clipped.signature", conversation),
    h("span", run && h("a.more", { href: `#runs/${run}` }, `Run ${run}`)),
    h(When, { at }),
  );
}

/** What approving a job's kata allows, and how it would answer. */
export function Duty({ duty: { job, name, words, consent, answers, rehearsed } }) {
  const said = (tag) => (text, key) => h(tag, { key }, h(Prose, { text }));
  return h(
    Panel,
    { title: "Its job", aside: h("a.more", { href: address({ id: job }) }, name) },
    h(
      "div.markdown",
      words && h("q.soft", words),
      said("p")(consent),
      h("ul", answers.map(said("li"))),
      said("p")(rehearsed),
    ),
  );
}
