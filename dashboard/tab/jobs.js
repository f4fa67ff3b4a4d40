// Scheduled jobs: what each costs, what Kata saves of that, and its last ticks.
import { useResource } from "./api.js";
import { Row } from "./cards.js";
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Loaded, Mark, Notice, Panel, Remark, Tile, Title, When } from "./parts.js";
import { STATES, compact, count, number } from "./words.js";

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
const BENEFITS = { free_when_calm: "free when calm", only_shorter: "only shorter" };
const NOT_RUNNING = {
  paused: { icon: "pause", tone: "quiet", label: "paused" },
  finished: { icon: "off", tone: "quiet", label: "finished" },
  removed: { icon: "off", tone: "quiet", label: "not in Hermes" },
  script_only: { icon: "off", tone: "quiet", label: "script only" },
  once: { icon: "clock", tone: "quiet", label: "runs once" },
};
const ON_OVERVIEW = 3;
const LEAST_IN_CENTS = 0.1; // dollars; a smaller amount is written with up to four places

const address = (job) => `#jobs/${encodeURIComponent(job.id)}`;
const link = (href, text) => h("a.more", { href }, text);

export function dollars(amount) {
  const places = amount < LEAST_IN_CENTS ? 4 : 2;
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: places };
  return `$${amount.toLocaleString("en", digits)}`;
}

/** Returns "7.2M tokens, about $2.40", with no dollars where the price is unknown. */
function spending(cost) {
  const price = cost.dollars === null ? "" : `, about ${dollars(cost.dollars)}`;
  return `${compact(cost.tokens)} tokens${price}`;
}

function standing({ activity, state, benefit }) {
  if (activity in NOT_RUNNING) return NOT_RUNNING[activity];
  const mark = STANDINGS[state];
  return benefit ? { ...mark, label: `${mark.label}: ${BENEFITS[benefit]}` } : mark;
}

export function JobList() {
  return h(Loaded, { resource: useResource("jobs") }, ({ items, totals, problem }) => {
    const waiting = items.filter((job) => job.waiting_version).length;
    const order = items.length > 1 && "the costliest first";
    return h(
      React.Fragment,
      problem && h(Notice, { tone: "warn" }, problem),
      items.length > 0 && h(Figures, { cost: totals, ...totals }),
      h(
        Panel,
        { title: "Jobs", aside: waiting > 1 ? link("#review", "Review all") : order },
        items.length
          ? h(
              "ul.rows",
              items.map((job) => h("li.row", { key: job.id }, h(Job, { job, isListed: true }))),
            )
          : h("p.empty", h(Prose, { text: "No scheduled jobs. `hermes cron create` adds one." })),
      ),
    );
  });
}

export function JobPage({ id }) {
  return h(Loaded, { resource: useResource(`jobs/${id}`) }, (job) => {
    const ticks = job.strip.map((tick, key) => h(Tick, { key, ...tick })).reverse();
    const isUnpriced = job.cost.before.requests > 0 && job.cost.before.dollars === null;
    return h(
      React.Fragment,
      h(Title, job.name),
      h("p.description", job.words),
      h(Figures, { ...job, unpriced: isUnpriced ? 1 : 0 }),
      h(Panel, { title: "Job", aside: job.id }, h("div.row", h(Job, { job }))),
      ticks.length > 0 && h(Panel, { title: "Last ticks" }, h("ul.rows", ticks)),
    );
  });
}

export function CostliestJobs() {
  const items = useResource("jobs").data?.items ?? [];
  const row = (job) =>
    h(
      Row,
      { key: job.id, href: address(job) },
      h("div.line", h("b", job.name), h(Mark, standing(job))),
      h(Strip, { ticks: job.strip }),
      h("p.soft", costs(job)),
    );
  const aside = link("#jobs", "see all");
  return (
    items.length > 0 &&
    h(Panel, { title: "Costliest jobs", aside }, h("ul.rows", items.slice(0, ON_OVERVIEW).map(row)))
  );
}

/** Shows a day's figures as the service gave them. The tab adds up nothing by itself. */
function Figures({ cost, tokens_measured, unpriced, is_forecast }) {
  const tile = (label, key, tone) =>
    h(
      Tile,
      { label, value: number(cost[key].requests), tone: cost[key].requests ? tone : undefined },
      cost[key].requests ? `requests a day: ${spending(cost[key])}` : "requests a day",
    );
  const notes = [
    is_forecast && "A saving is a forecast until its kata has had a few ticks.",
    !tokens_measured && "Tokens are estimates where Hermes counted none.",
    cost.before.dollars !== null && "Dollars are estimates, with cached tokens at their own price.",
    unpriced > 0 &&
      `Hermes recorded no price for ${count(unpriced, "job")}. The \`token_prices\` setting gives one.`,
  ].filter(Boolean);
  return h(
    React.Fragment,
    h(
      "div.tiles",
      tile("Without Kata", "before"),
      tile("Kata saves", "saved", "good"),
      tile("Cost now", "now"),
      tile("Kata could save", "could_save", "info"),
    ),
    cost.before.requests > 0 && h("p.soft", h(Prose, { text: notes.join(" ") })),
  );
}

function costs({ ticks, activity, cost, tick_cost, is_forecast }) {
  if (!ticks) return "No tick is recorded.";
  if (activity in NOT_RUNNING) {
    const requests = count(tick_cost.requests, "request");
    return `By the model alone, a tick took ${requests} (${spending(tick_cost)}).`;
  }
  const amount = (key) => `${count(cost[key].requests, "request")} a day (${spending(cost[key])})`;
  return [
    amount("now"),
    cost.saved.requests && `Kata ${is_forecast ? "should save" : "saves"} ${amount("saved")}`,
    cost.could_save.requests && `Kata could save ${amount("could_save")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Job({ job, isListed }) {
  const { name, schedule, strip, why, warning, advice } = job;
  return h(
    "div.lines",
    h(
      "div.line",
      h(
        "span",
        isListed && h("b", link(address(job), name), " "),
        h("span.soft.signature", schedule),
      ),
      h(Mark, standing(job)),
    ),
    h("p.soft", costs(job)),
    h(Strip, { ticks: strip }),
    strip.length > 0 &&
      h(
        "div.line",
        h("span.soft", `Last ${count(strip.length, "tick")}, the first `, h(When, strip[0])),
        tally(strip).map((mark) => h(Mark, { key: mark.tone, ...mark })),
      ),
    warning && h(Remark, { tone: "warn", text: warning }),
    h("p", h(Prose, { text: why })),
    job.kata && h(NextSteps, job),
    advice && h("p.soft", h(Prose, { text: advice })),
  );
}

function NextSteps({ kata, waiting_version, suggestion }) {
  const page = `#katas/${kata.id}`;
  return h(
    React.Fragment,
    waiting_version
      ? h("p", `Version ${waiting_version} waits for you. `, link(page, `Review ${kata.name}`))
      : h("p", link(page, `Open ${kata.name}`)),
    suggestion &&
      h(
        "p",
        "With a limit of your own it could answer more ticks, for example ",
        h("code", suggestion),
        ". ",
        link(`${page}?edit=fields`, "Set a limit"),
      ),
  );
}

/** Returns the marks of the outcomes that occur, each with its count. */
function tally(ticks) {
  return Object.entries(TICKS).flatMap(([outcome, mark]) => {
    const { length } = ticks.filter((tick) => tick.outcome === outcome);
    return length ? [{ ...mark, label: `${length} ${mark.label}` }] : [];
  });
}

/** Draws a bar for each tick. Outcomes differ in height too, so colour never speaks alone. */
function Strip({ ticks }) {
  const bar = ({ at, outcome }, key) =>
    h("i", {
      key,
      "data-tone": TICKS[outcome].tone,
      title: `${new Date(at * 1000).toLocaleString()}: ${TICKS[outcome].label}`,
    });
  const labels = tally(ticks).map(({ label }) => label);
  return (
    ticks.length > 0 &&
    h("div.ticks", { role: "img", "aria-label": labels.join(", ") }, ticks.map(bar))
  );
}

function Tick({ at, outcome, conversation, run, failure }) {
  return h(
    "li.row.entry",
    h("span", h(Mark, TICKS[outcome])),
    failure
      ? h("span.cause", h(Prose, { text: failure }))
      : h("span.soft.clipped.signature", conversation),
    h("span", run && link(`#runs/${run}`, `Run ${run}`)),
    h(When, { at }),
  );
}
