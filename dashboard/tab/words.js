// What the tab calls things. Each entry has an icon, so that colour never speaks alone.

export const EFFECTS = {
  read: { icon: "eye", tone: "good", label: "reads", title: "Only reads" },
  write: {
    icon: "pencil",
    tone: "warn",
    label: "writes",
    title: "Changes local files",
    risk: "It changes files, and no model looks between its steps.",
  },
  external: {
    icon: "outside",
    tone: "bad",
    label: "external",
    title: "Has external effects",
    risk: "It runs a program or reaches a service, and Kata cannot undo what that does.",
  },
  unknown: {
    icon: "question",
    tone: "warn",
    label: "unknown",
    title: "Unknown effects",
    risk: "Kata cannot tell what some of its steps change.",
  },
};

export const STATES = {
  candidate: { icon: "clock", tone: "info", label: "proposal" },
  active: { icon: "check", tone: "good", label: "active" },
  approved: { icon: "check", tone: "good", label: "approved" },
  stale: { icon: "alert", tone: "warn", label: "stale" },
  suspended: { icon: "pause", tone: "bad", label: "suspended" },
  disabled: { icon: "off", tone: "quiet", label: "disabled" },
  rejected: { icon: "cross", tone: "quiet", label: "rejected" },
};

export const TRUSTED = { icon: "bolt", tone: "warn", label: "trusted" };

/** Returns why Kata advises against a proposal, if it does. */
export const drawback = (kata) => kata.drawback && `Kata does not recommend it. ${kata.drawback}`;

/** Returns why a job's kata takes no tick, such as that its job is paused. */
export const idleReason = (kata) => kata.idle ?? kata.duty?.figures.idle;

/** Returns the mark for a kata's state. */
export function stateMark(kata) {
  const isIdle = kata.status === "active" && idleReason(kata);
  return isIdle ? { icon: "pause", tone: "warn", label: "idle" } : STATES[kata.status];
}

/** Returns the mark for one version of a kata. Only the one in use has the kata's own state. */
export function standing(kata, number) {
  const { pending, version_in_use, current_version, versions } = kata;
  const last = versions.at(-1);
  if (number === (version_in_use ?? current_version)) return stateMark(kata);
  if (number === pending) return { ...STATES.candidate, label: "waiting" };
  if (number === last.number && !last.approved)
    return version_in_use ? STATES.rejected : { ...QUIET, label: "discarded" };
  return { ...QUIET, label: "not in use" };
}

const GOOD = { icon: "check", tone: "good" };
const BAD = { icon: "cross", tone: "bad" };
const DOUBTFUL = { icon: "alert", tone: "warn" };
const QUIET = { icon: "dash", tone: "quiet" };
const OUTCOMES = [
  [GOOD, "ok nothing_to_do pass allow approved enabled rolled_back call_approved lesson_approved"],
  [BAD, "failed fail timed_out unexpected denied deny suspended call_refused"],
  [DOUBTFUL, "interrupted bad_input partial owed escalated escalate log_only stale trusted"],
  [
    { icon: "clock", tone: "info" },
    "running proposed revised reopened lesson_proposed lesson_revised lesson_reopened",
  ],
];

/** Returns the mark for a run, step, check, verdict or audit event. */
export function outcome(name) {
  const [mark = QUIET] = OUTCOMES.find(([, names]) => names.split(" ").includes(name)) ?? [];
  return { ...mark, label: name.replaceAll("_", " ") };
}

/** A kata from a file saves requests, but what they would have cost was never seen. */
export const isUnpriced = (savings) => savings.requests > 0 && !savings.tokens;

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
export const compact = (value) => value.toLocaleString("en", { notation: "compact" });
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (value, noun) => `${number(value)} ${noun}${number(value) === "1" ? "" : "s"}`;
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${number(ms / 1000)} s`);
export const sentence = (text) =>
  text
    .replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())
    .replace(/[.?]?$/, (end) => end || ".");
export const valueText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
