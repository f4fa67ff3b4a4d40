// Talking to the routes, and the state of each request.
import { React, fetchJSON } from "./host.js";

const { createContext, useContext, useEffect, useRef, useState } = React;

/** `revision` goes up whenever what is on screen may be out of date. */
export const Freshness = createContext({ revision: 0, refresh() {} });

export function route(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path) => request(path);

export const post = (path, body) =>
  request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });

async function request(path, options) {
  try {
    return await fetchJSON(`/api/plugins/kata/${path}`, options);
  } catch (error) {
    throw new Error(cause(error.message));
  }
}

/** The host throws "409: BODY" for an answer, and the browser's own words for no answer. */
function cause(message) {
  const [, status, body] = /^(\d{3}): (.*)$/s.exec(message) ?? [];
  if (!status) return "The dashboard does not answer. Is `hermes dashboard` still running?";
  try {
    return String(JSON.parse(body).detail);
  } catch {
    return `The dashboard answered with error ${status}. Its log has the cause.`;
  }
}

/** What `path` answers. `again(data)` is the path that refreshes it, or null to leave it be. */
export function useResource(path, again = () => path) {
  const { revision, refresh } = useContext(Freshness);
  const [state, setState] = useState({});
  const loaded = state.path === path ? state : {};
  useEffect(() => {
    const asked = loaded.data ? again(loaded.data) : path;
    let wanted = true;
    if (asked) {
      get(asked).then(
        (data) => wanted && setState({ path, data }),
        (error) => wanted && setState({ path, data: loaded.data, error: error.message }),
      );
    }
    return () => (wanted = false);
  }, [path, revision]);
  return { data: loaded.data, error: loaded.error, retry: refresh };
}

/** One POST at a time. `busy` is the name of the one under way. */
export function useAction(done) {
  const [state, setState] = useState({});
  const running = useRef(false);
  async function run(name, path, body) {
    if (running.current) return;
    running.current = true;
    setState({ busy: name });
    try {
      const answer = await post(path, body);
      setState({});
      done(answer, name);
    } catch (error) {
      setState({ error: error.message });
    }
    running.current = false;
  }
  return { ...state, run, forget: () => setState({}) };
}
