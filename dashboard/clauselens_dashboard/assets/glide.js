// Bars and points glide from one figure to the next.
window.lens = window.lens || {};

(() => {
  const GLIDE_MS = 200;
  const drawnAt = new WeakMap(); // by plot: when it last got a figure
  const FEWEST_STEPS = 3; // fewer would look like a stutter
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");
  const costs = new WeakMap(); // by plot: the milliseconds that its last drawing took
  const nextFrame = () => new Promise(requestAnimationFrame);

  /** Each bar's outline, by its trace and its name. Range bars have many of one name, and do not glide. */
  function barsOf(plot) {
    const bars = new Map();
    for (const group of plot.querySelectorAll(".barlayer .trace")) {
      const { name, customdata } = group.__data__[0].trace;
      for (const [place, path] of group.querySelectorAll(".point path").entries()) {
        const key = JSON.stringify([name, customdata?.[place] ?? place]);
        if (bars.has(key)) return new Map();
        bars.set(key, { path, outline: `path("${path.getAttribute("d")}")` });
      }
    }
    return bars;
  }

  const unpack = ({ bdata }) => new Float32Array(Uint8Array.from(atob(bdata), (c) => c.charCodeAt(0)).buffer);

  /** For each packed coordinate of the rows' points, where it starts and ends. None if the rows differ. */
  function journeys(plot, { data }) {
    const found = [];
    for (const [index, trace] of data.entries()) {
      const old = plot._fullData?.[index];
      if (!trace.x?.bdata || !trace.customdata) continue;
      if (old?.type !== trace.type || String(old.customdata) !== String(trace.customdata)) return [];
      for (const axis of ["x", "y", "z"])
        if (trace[axis]?.bdata) found.push({ index, axis, from: old[axis], to: unpack(trace[axis]) });
    }
    return found.filter(({ from, to }) => to.some((value, i) => value !== from[i]));
  }

  function partWay(figure, moves, share) {
    const data = figure.data.map((trace) => ({ ...trace }));
    for (const { index, axis, from, to } of moves)
      data[index][axis] = to.map((end, i) => from[i] + share * (end - from[i]));
    return { ...figure, data };
  }

  /** Each step of the points is a whole drawing, so they jump where drawing is slow. */
  lens.glide = async (plot, figure, put) => {
    // Figures that follow closely are motion enough, and a glide would take the next one's time.
    const isRushed = performance.now() - drawnAt.get(plot) < 2 * GLIDE_MS;
    if (stillness.matches || isRushed) {
      await put(figure);
      return drawnAt.set(plot, performance.now());
    }
    const draw = async (step) => {
      const start = performance.now();
      await put(step);
      if (!figure.data.some(({ x }) => x?.bdata)) return;
      await nextFrame(); // WebGL has drawn only by the frame after next
      await nextFrame();
      costs.set(plot, performance.now() - start);
    };
    const bars = barsOf(plot);
    const moves = costs.get(plot) < GLIDE_MS / FEWEST_STEPS ? journeys(plot, figure) : [];
    const start = performance.now();
    const nextShare = () => (performance.now() - start + costs.get(plot)) / GLIDE_MS;
    while (moves.length && nextShare() < 1) await draw(partWay(figure, moves, nextShare()));
    await draw(figure);
    drawnAt.set(plot, performance.now());
    for (const [key, { path, outline }] of barsOf(plot))
      if (bars.has(key) && bars.get(key).outline !== outline)
        path.animate({ d: [bars.get(key).outline, outline] }, GLIDE_MS);
  };
})();
