// The browser's end of run/socket.py: apply each panel's content, and acknowledge it once it is drawn.
window.lens = window.lens || {};

(() => {
  const RUN_IS_GONE = 4404;
  const OUT_OF_SIGHT_MS = 1500;
  const WORDS_FIRST_MS = 150;
  const STRIP_PIXELS = 60; // the strip of tabs, which is at the foot of the first screen
  const SLIDER = '{"choice": "at"}';
  const SLIDER_MS = 700;
  const queues = new Map();
  let page = Promise.withResolvers(); // resolved once the Run page is laid out
  let chosenAt = 0;
  let socket = null;
  let retry = null;
  let pressed = null;
  let tabsInSight = false;
  let slider = null; // its props that wait

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const nextFrame = () => new Promise(requestAnimationFrame);
  const showLink = (name) =>
    page.promise.then(() => dash_clientside.set_props("connection", { className: `connection ${name}` }));

  function inSight(panel) {
    const box = panel?.getBoundingClientRect();
    return !box || (box.bottom > 0 && box.top < innerHeight);
  }

  /** Run `job` once the earlier jobs for this panel are over. */
  function enqueue(name, job) {
    queues.set(name, (queues.get(name) ?? Promise.resolve()).then(job, job));
    return queues.get(name);
  }

  /** What has not been drawn by the time more arrives is drawn together with it. */
  async function receive(from, text) {
    const { panel: name, props } = JSON.parse(text);
    const waiting = from.waiting.get(name) ?? {};
    from.waiting.set(name, waiting);
    for (const [id, values] of Object.entries(props)) waiting[id] = { ...waiting[id], ...values };
    await page.promise;
    const panel = document.getElementById(`${name}-panel`);
    await enqueue(name, async () => {
      // Redrawing under a pressed button would break off a lasso, a drag of a slider or a click.
      while (pressed && panel?.contains(pressed)) await sleep(50);
      // Plots are slow to draw, so after a click the answers in words go first.
      const hasFigure = Object.values(props).some(({ figure }) => figure);
      if (hasFigure) await sleep(chosenAt + WORDS_FIRST_MS - performance.now());
      const newest = from.waiting.get(name);
      from.waiting.delete(name);
      if (newest && from === socket) await show(newest);
    });
    await sleep(inSight(panel) ? 0 : OUT_OF_SIGHT_MS);
    if (from === socket) send({ ack: name });
  }

  async function show(byId) {
    const drawings = [];
    for (const [id, { figure, markup, ...others }] of Object.entries(byId)) {
      if (id === SLIDER) setSliderSoon(others);
      else setProps(id, others);
      if (figure || markup !== undefined) drawings.push(lens.paint(id, figure ?? markup));
    }
    await Promise.all(drawings);
    await nextFrame();
  }

  /** The slider of moments changes with every frame, and costs as much as a plot, so its changes are pooled. */
  function setSliderSoon(props) {
    const [from, isAwaited] = [socket, performance.now() - chosenAt < SLIDER_MS || !socket?.hasSlider];
    const flush = () => {
      if (slider && pressed?.closest?.(".time")) return setTimeout(flush, SLIDER_MS);
      if (slider && from === socket) setProps(SLIDER, slider);
      slider = null;
    };
    if (!slider) setTimeout(flush, SLIDER_MS);
    slider = { ...slider, ...props };
    if (from) from.hasSlider = true;
    if (isAwaited) flush();
  }

  /** Each call costs Dash some milliseconds, so an empty element is not emptied. */
  function setProps(id, props) {
    if (props.children === null && document.getElementById(id)?.hasChildNodes() === false)
      delete props.children;
    const noted = JSON.parse(JSON.stringify({ [id]: props }), lens.notePaintedControl)[id];
    if (Object.keys(noted).length) dash_clientside.set_props(id.startsWith("{") ? JSON.parse(id) : id, noted);
  }

  const send = (message) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

  lens.sendSelection = () => {
    chosenAt = performance.now();
    sendQuery();
  };

  const sendQuery = () => {
    const screen = `webgl=${lens.hasWebGL()}&tabs_in_sight=${tabsInSight}`;
    send({ query: `${location.search}&${screen}` });
  };

  const watchingTabs = new IntersectionObserver(
    (changes) => {
      const before = tabsInSight;
      tabsInSight = changes.at(-1).isIntersecting;
      if (tabsInSight !== before) sendQuery();
    },
    { rootMargin: `0px 0px -${STRIP_PIXELS}px` },
  );

  lens.pageOpened = () => {
    page.resolve();
    for (const tabs of document.querySelectorAll(".depth")) watchingTabs.observe(tabs);
  };

  lens.pageClosed = () => {
    disconnect();
    watchingTabs.disconnect();
    page = Promise.withResolvers();
  };

  const disconnect = () => {
    clearTimeout(retry);
    const old = socket;
    socket = null;
    if (old?.readyState === WebSocket.OPEN) old.close();
  };

  lens.connect = (address, failures = 0) => {
    disconnect();
    const own = new WebSocket(new URL(address, location.href).href.replace(/^http/, "ws"));
    own.waiting = new Map(); // by panel: the props that have not been drawn
    socket = own;
    own.onopen = () => {
      if (own !== socket) return own.close();
      failures = 0;
      showLink("connected");
      sendQuery();
    };
    own.onmessage = ({ data }) => receive(own, data);
    own.onclose = ({ code }) => {
      if (own !== socket) return;
      showLink(code === RUN_IS_GONE ? "gone" : "lost");
      if (code !== RUN_IS_GONE)
        retry = setTimeout(lens.connect, Math.min(400 * 2 ** failures, 4000), address, failures + 1);
    };
  };

  // The 3D plot goes on moving while it is turned.
  addEventListener(
    "pointerdown",
    ({ target }) => (pressed = target.closest?.(".gl-container") ? null : target),
    true,
  );
  for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => (pressed = null));
})();
