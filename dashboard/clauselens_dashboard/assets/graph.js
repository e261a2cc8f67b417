// The browser's end of `Graph` in shell/components.py: a plotly figure that fills its box.
window.lens = window.lens || {};

(() => {
  let loading = null;

  function plotly() {
    loading ??= new Promise((resolve, reject) => {
      const { requests_pathname_prefix: root } = JSON.parse(document.getElementById("_dash-config").text);
      const script = document.createElement("script");
      script.src = `${root}_dash-component-suites/plotly/package_data/plotly.min.js`;
      script.onload = resolve;
      script.onerror = () => {
        loading = null;
        reject(new Error("plotly.js could not be loaded."));
      };
      document.head.append(script);
    });
    return loading;
  }

  /** A new figure would put the camera back, even in the middle of a drag, unless it carries the live one. */
  function put(plot, { data, layout }, config) {
    const sized = { ...layout, width: plot.clientWidth, height: plot.clientHeight };
    const scene = plot._fullLayout?.scene?._scene;
    if (scene && layout.scene) sized.scene = { ...layout.scene, camera: scene.getCamera() };
    return Plotly.react(plot, data, sized, config);
  }

  /** Queue a drawing of the newest figure. One that is overtaken before its turn is skipped. */
  function redraw(graph) {
    const turn = ++graph.turns;
    const draw = async () => {
      await plotly();
      const { plot, figure } = graph;
      if (turn !== graph.turns || !figure || !plot?.clientWidth || !plot.clientHeight) return;
      await lens.glide(plot, figure, (step) => plot.isConnected && put(plot, step, graph.config));
    };
    graph.drawn = graph.drawn.then(draw).catch(reportError);
    return graph.drawn;
  }

  const fits = (plot) =>
    plot._fullLayout?.width === plot.clientWidth && plot._fullLayout?.height === plot.clientHeight;

  lens.Graph = ({ id, figure, config, style }) => {
    const [graph] = React.useState({ turns: 0, drawn: Promise.resolve() });
    const follow = React.useCallback((plot) => {
      graph.plot = plot;
      const resizing = new ResizeObserver(() => graph.drawn.then(() => fits(plot) || redraw(graph)));
      resizing.observe(plot);
      return () => {
        resizing.disconnect();
        graph.drawn.then(() => window.Plotly?.purge(plot));
      };
    }, []);
    const show = (newest) => {
      graph.figure = newest ?? graph.figure;
      return redraw(graph);
    };
    graph.config = config;
    React.useLayoutEffect(() => void show(figure), [figure]);
    lens.usePainted(id, show);
    const plot = React.createElement("div", { ref: follow });
    return React.createElement("div", { id, style, className: "graph" }, plot);
  };

  /** The first plot of a kind takes five times as long as later ones, so one of each is drawn out of sight. */
  lens.rehearse = async () => {
    if (loading) return;
    await plotly();
    const marks = { x: [1, 2], y: [1, 2], z: [1, 2], text: ["1", "2"], marker: { symbol: "square" } };
    for (const type of ["bar", "scatter", ...(lens.hasWebGL() ? ["scatter3d"] : [])]) {
      await new Promise(requestIdleCallback);
      if (document.querySelector(".graph")) return;
      const stage = document.createElement("div");
      stage.className = "rehearsal";
      document.body.append(stage);
      await Plotly.newPlot(stage, [{ type, mode: "markers", ...marks }], { showlegend: true });
      await new Promise(requestAnimationFrame);
      Plotly.purge(stage);
      stage.remove();
    }
  };
})();
