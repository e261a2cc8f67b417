// Clicks, lassos and the 3D camera.
window.lens = window.lens || {};

(() => {
  const CLICK_PIXELS = 5;
  const FINGER_PIXELS = 24;
  const listening = new WeakSet();
  let hovered = null;
  let press = null;
  let webgl; // a context to ask questions of, or false

  lens.hasWebGL = () => {
    webgl ??= document.createElement("canvas").getContext("webgl") ?? false;
    return Boolean(webgl);
  };

  function isInSoftware() {
    const about = lens.hasWebGL() && webgl.getExtension("WEBGL_debug_renderer_info");
    const renderer = about ? webgl.getParameter(about.UNMASKED_RENDERER_WEBGL) : "";
    return /SwiftShader|llvmpipe|Basic Render/.test(renderer);
  }

  // Without a graphics card, smoothing edges doubles the cost of a 3D frame. Plotly has no setting for it.
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    const isSpared = kind === "webgl" && options?.antialias && isInSoftware();
    return getContext.call(this, kind, isSpared ? { ...options, antialias: false } : options);
  };

  /** A new figure would put the camera back, even in the middle of a drag, unless it carries the live one. */
  lens.withLiveCamera = (plot, layout) => {
    const live = plot._fullLayout?.scene?._scene;
    if (!live || !layout.scene) return layout;
    return { ...layout, scene: { ...layout.scene, camera: live.getCamera() } };
  };

  /** `meta.chooses` names the key that a mark's `customdata` is for, and `meta.also` what else a click sets. */
  function choose(plot, point) {
    const key = plot.layout.meta?.chooses;
    const value = point?.customdata ?? point?.data?.meta?.lines?.[point.y]; // a heat map has one for a line
    if (key && value != null) lens.choose({ [key]: value, ...plot.layout.meta?.also });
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

  // A finger comes down without having moved over the plot.
  for (const arrival of ["pointermove", "pointerdown"])
    addEventListener(
      arrival,
      ({ target }) => {
        const plot = target.closest?.(".js-plotly-plot");
        if (plot?.on && !listening.has(plot)) listen(plot);
      },
      true,
    );

  /** The 3D point that is nearest to a finger, which hovers over nothing. By plotly's own camera matrices. */
  function pointUnder(plot, fingerX, fingerY) {
    const scene = plot._fullLayout.scene._scene;
    const box = scene.glplot.canvas.getBoundingClientRect();
    const { model, view, projection } = scene.glplot.cameraParams;
    const times = (matrix, vector) =>
      [0, 1, 2, 3].map((i) => vector.reduce((sum, value, j) => sum + matrix[4 * j + i] * value, 0));
    let nearest = { distance: FINGER_PIXELS };
    for (const trace of plot._fullData.filter(({ customdata, visible }) => customdata && visible === true))
      trace.customdata.forEach((customdata, i) => {
        const place = [trace.x[i], trace.y[i], trace.z[i]].map(
          (value, axis) => value * scene.dataScale[axis],
        );
        const [x, y, , w] = times(projection, times(view, times(model, [...place, 1])));
        const across = box.left + ((1 + x / w) * box.width) / 2;
        const down = box.top + ((1 - y / w) * box.height) / 2;
        const distance = Math.hypot(across - fingerX, down - fingerY);
        if (w > 0 && distance < nearest.distance) nearest = { distance, customdata };
      });
    return nearest;
  }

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
    ({ clientX, clientY, pointerType }) => {
      const isClick = press && Math.hypot(clientX - press.x, clientY - press.y) < CLICK_PIXELS;
      if (isClick && pointerType === "touch") choose(press.plot, pointUnder(press.plot, clientX, clientY));
      else if (isClick) choose(press.plot, press.point ?? hovered);
      press = null;
    },
    true,
  );
})();
