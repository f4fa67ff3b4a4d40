// Going through all waiting proposals in one sitting. Each gets its own whole page, in turn.
import { Address } from "./address.js";
import { useResource } from "./api.js";
import { React, h } from "./host.js";
import { KataPage } from "./kata.js";
import { LessonPage } from "./lessons.js";
import { Action, Loaded, News, Panel } from "./parts.js";
import { count } from "./words.js";

const END = "end"; // in the address, in place of a proposal's id

const keyOf = ({ id, pending, version }) => `${id} ${pending ?? version}`;

export function Sitting({ id }) {
  // The queue must not shift while the owner goes through it, so only its end is refreshed.
  const resource = useResource("waiting", () => (id === END ? "waiting" : null));
  return h(Loaded, { resource }, ({ items }) => h(Queue, { items, id }));
}

function Queue({ items, id }) {
  const { replace } = React.useContext(Address);
  const [decided, setDecided] = React.useState([]);
  const [news, setNews] = React.useState();
  const undecided = items.filter((item) => !decided.includes(keyOf(item)));
  const place = items.findIndex((item) => String(item.id) === id);
  const goTo = (item, text) => {
    setNews(text);
    replace(`review/${item?.id ?? END}`);
  };
  const isLost = place < 0 && id !== END;
  React.useEffect(() => void (isLost && goTo(undecided[0])), [isLost]);
  if (place < 0)
    return !isLost && h(End, { news, decided, undecided, again: () => goTo(undecided[0]) });

  const current = items[place];
  const next = items.slice(place + 1).find((item) => undecided.includes(item));
  const onDecided = (text) => {
    setDecided([...decided, keyOf(current)]);
    goTo(next, text);
  };
  return h(
    React.Fragment,
    h(News, news),
    h(
      "div.line.progress",
      h("b", `Proposal ${place + 1} of ${items.length}`),
      h(Action, { outlined: true, onClick: () => goTo(next) }, "Skip"),
    ),
    h(current.kind ? LessonPage : KataPage, { id, onDecided }),
  );
}

function End({ news, decided, undecided, again }) {
  const left = `Still waiting: ${count(undecided.length, "proposal")}.`;
  return h(
    React.Fragment,
    h(News, news),
    h(
      Panel,
      { title: "Review" },
      h(
        "div.prose",
        decided.length > 0 && h("p", `You decided on ${count(decided.length, "proposal")}.`),
        h("p", undecided.length ? left : "No proposal waits for you."),
        undecided.length > 0 && h("p", h(Action, { onClick: again }, "Go through those")),
      ),
    ),
  );
}
