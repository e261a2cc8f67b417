// Tells the router the address. dcc.Location would fight the Run page, which rewrites the query as it goes.
window.lens = window.lens || {};

(() => {
  const announce = () => {
    lens.pageClosed();
    lens.forgetControls();
    lens.forgetPainted();
    // A run's or a version's panels are painted while its page is still being laid out.
    const run = location.pathname.match(/.*\/(runs|versions)\/[^/]+(?=\/?$)/);
    if (run) lens.connect(`${run[0]}/live`);
    const data = { path: location.pathname, search: location.search, time: Date.now() };
    dash_clientside.set_props("address", { data });
  };

  /** Go to `address`. Dash also calls this once without one, as the app starts. */
  lens.navigate = (address) => {
    if (address) {
      history.pushState({}, "", address);
      scrollTo(0, 0);
    }
    setTimeout(announce);
  };

  addEventListener("popstate", announce);
  addEventListener("_dashprivate_pushstate", announce); // sent by dcc.Link
})();
