// Clicks, lassos and the 3D camera.
window.lens = window.lens || {};

(() => {
  const CLICK_PIXELS = 5;
  const listening = new WeakSet();
  let hovered = null;
  let press = null;
  let webgl;

  lens.hasWebGL = () => (webgl ??= Boolean(document.createElement("canvas").getContext("webgl")));

  /** A new figure would put the camera back, even in the middle of a drag, unless it carries the live one. */
  lens.prepareFigure = (id, figure) => {
    const scene = document.getElementById(id)?.querySelector(".js-plotly-plot")?._fullLayout?.scene?._scene;
    if (scene && figure.layout.scene) figure.layout.scene.camera = scene.getCamera();
  };

  /** `meta.chooses` names the key that a mark's `customdata` is for, and `meta.also` what else a click sets. */
  function choose(plot, point) {
    const key = plot.layout.meta?.chooses;
    if (key && point?.customdata != null) lens.choose({ [key]: point.customdata, ...plot.layout.meta?.also });
  }

  /** Row numbers as views/groups.py reads them: the gaps between them, in base 36. */
  function chooseLasso(points) {
    const rows = [...new Set(points.map((point) => point.customdata))]
      .filter(Number.isInteger)
      .sort((a, b) => a - b);
    const gaps = rows.map((row, i) => (row - (rows[i - 1] ?? 0)).toString(36));
    if (rows.length) lens.choose({ group: `rows:${gaps.join(".")}` });
  }

  function listen(plot) {
    listening.add(plot);
    plot.on("plotly_hover", ({ points }) => (hovered = points[0]));
    plot.on("plotly_unhover", () => (hovered = null));
    plot.on("plotly_click", ({ points }) => plot.layout.scene || choose(plot, points[0]));
    plot.on(
      "plotly_clickannotation",
      ({ annotation }) => annotation.name && lens.choose({ group: annotation.name }),
    );
    plot.on("plotly_selected", (lasso) => lasso?.lassoPoints && chooseLasso(lasso.points));
  }

  addEventListener(
    "pointermove",
    ({ target }) => {
      const plot = target.closest?.(".js-plotly-plot");
      if (plot?.on && !listening.has(plot)) listen(plot);
    },
    true,
  );

  // In 3D plotly misses quick clicks and takes drags for clicks, so the hovered point is chosen on release.
  addEventListener(
    "pointerdown",
    ({ target, clientX: x, clientY: y }) => {
      const plot = target.matches?.(".gl-container canvas") && target.closest(".js-plotly-plot");
      press = plot && { plot, x, y, point: hovered };
    },
    true,
  );
  addEventListener(
    "pointerup",
    ({ clientX, clientY }) => {
      if (press && Math.hypot(clientX - press.x, clientY - press.y) < CLICK_PIXELS)
        choose(press.plot, press.point ?? hovered);
      press = null;
    },
    true,
  );
})();
