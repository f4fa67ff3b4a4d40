// Hermes wants the tab registered as soon as this script has run. Its modules load on first use.
(() => {
  const { Component, Suspense, createElement, lazy } = window.__HERMES_PLUGIN_SDK__.React;
  const say = (role, text) => createElement("p", { role }, text);
  const App = lazy(() => import("./tab/app.js"));

  /** It catches the tab's errors, which would otherwise blank the whole dashboard. */
  class Tab extends Component {
    state = {};

    static getDerivedStateFromError(error) {
      return { error };
    }

    render() {
      const { error } = this.state;
      if (error) return say("alert", `The Kata tab stopped (${error.message}). Reload the page.`);
      return createElement(Suspense, { fallback: say("status", "Loading…") }, createElement(App));
    }
  }

  window.__HERMES_PLUGINS__.register("kata", () => createElement(Tab));
})();
