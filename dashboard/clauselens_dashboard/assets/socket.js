// The browser's end of run/socket.py: apply each panel's content, and acknowledge it once it is drawn.
window.lens = window.lens || {};

(() => {
  const RUN_IS_GONE = 4404;
  const OUT_OF_SIGHT_MS = 1500;
  const WORDS_FIRST_MS = 150;
  const GLIDE_MS = 150; // shorter than the time between two frames
  const SETTLED_MS = 1000;
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");
  const queues = new Map();
  let chosenAt = 0;
  let socket = null;
  let retry = null;
  let pressed = null;

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const nextFrame = () => new Promise(requestAnimationFrame);
  const showLink = (name) => dash_clientside.set_props("connection", { className: `connection ${name}` });

  function inSight(panel) {
    const box = panel?.getBoundingClientRect();
    return !box || (box.bottom > 0 && box.top < innerHeight);
  }

  /** Run `job` once the earlier jobs for this panel are over. */
  function enqueue(name, job) {
    queues.set(name, (queues.get(name) ?? Promise.resolve()).then(job, job));
    return queues.get(name);
  }

  async function receive(from, text) {
    const { panel: name, props } = JSON.parse(text);
    const panel = document.getElementById(`${name}-panel`);
    await enqueue(name, async () => {
      // Redrawing under a pressed button would break off a lasso, a drag of a slider or a click.
      while (pressed && panel?.contains(pressed)) await sleep(50);
      // Plots are slow to draw, so after a click the answers in words go first.
      const hasFigure = Object.values(props).some(({ figure }) => figure);
      if (hasFigure) await sleep(chosenAt + WORDS_FIRST_MS - performance.now());
      if (from === socket) await setProps(JSON.parse(text, lens.notePaintedControl).props);
    });
    await sleep(inSight(panel) ? 0 : OUT_OF_SIGHT_MS);
    if (from === socket) send({ ack: name });
  }

  /** Bars glide to their new lengths while the model moves. After a choice they are simply drawn. */
  function glide(id, figure) {
    const old = document.getElementById(id)?.querySelector(".js-plotly-plot")?.data;
    const areBars = (traces) => traces?.length > 0 && traces.every(({ type }) => type === "bar");
    const wanted = performance.now() - chosenAt > SETTLED_MS && !stillness.matches;
    if (wanted && areBars(old) && areBars(figure.data) && old.length === figure.data.length)
      figure.layout.transition = { duration: GLIDE_MS, easing: "linear", ordering: "traces first" };
  }

  async function setProps(byId) {
    for (const [id, props] of Object.entries(byId)) {
      if (props.figure) lens.prepareFigure(id, props.figure);
      if (props.figure) glide(id, props.figure);
      dash_clientside.set_props(id.startsWith("{") ? JSON.parse(id) : id, props);
    }
    await nextFrame();
    await nextFrame();
  }

  const send = (message) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

  lens.sendSelection = () => {
    chosenAt = performance.now();
    send({ query: `${location.search}&webgl=${lens.hasWebGL()}&density=${devicePixelRatio}` });
  };

  lens.disconnect = () => {
    clearTimeout(retry);
    const old = socket;
    socket = null;
    if (old?.readyState === WebSocket.OPEN) old.close();
  };

  lens.connect = (address, failures = 0) => {
    lens.disconnect();
    const own = new WebSocket(new URL(address, location.href).href.replace(/^http/, "ws"));
    socket = own;
    own.onopen = () => {
      if (own !== socket) return own.close();
      failures = 0;
      showLink("connected");
      lens.sendSelection();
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
