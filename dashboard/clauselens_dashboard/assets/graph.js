// The browser's end of `Graph` in shell/components.py: a plotly figure that fills its box.
window.lens = window.lens || {};

(() => {
  const rehearsed = new Map(); // by a graph's id: a plot for it to take over
  const putAt = new WeakMap(); // by plot: when it was last drawn
  const MOVING_MS = 1000;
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

  const configOf = ({ dragmode }) => ({
    displayModeBar: false,
    showTips: false,
    scrollZoom: Boolean(dragmode), // over any other plot the wheel scrolls the page
    plotGlPixelRatio: Math.max(devicePixelRatio, 1), // or plotly draws four times the pixels of most screens
  });

  /** Plotly draws twice whenever the names at the left need another margin, so in motion it only grows. */
  function steadyMargin(plot, { margin, yaxis }) {
    const isMoving = performance.now() - putAt.get(plot) < MOVING_MS;
    if (!isMoving || !yaxis?.ticktext || !plot.layout.yaxis?.ticktext) return margin;
    return { ...margin, l: plot._fullLayout._size.l };
  }

  function put(plot, { data, layout }) {
    const kept = plot.inert ? layout : lens.withLiveCamera(plot, layout); // a rehearsal is inert
    plot.inert = false;
    const margin = steadyMargin(plot, layout);
    const sized = { ...kept, margin, width: plot.clientWidth, height: plot.clientHeight };
    putAt.set(plot, performance.now());
    if (kept.scene?.aspectratio)
      sized.scene = {
        ...kept.scene,
        aspectratio: { ...kept.scene.aspectratio, x: (0.95 * sized.width) / Math.max(sized.height - 30, 1) },
      };
    return Plotly.react(plot, data, sized, configOf(layout));
  }

  /** Queue a drawing of the newest figure. One that is overtaken before its turn is skipped. */
  function redraw(graph) {
    const turn = ++graph.turns;
    const draw = async () => {
      await plotly();
      const { plot, figure } = graph;
      if (turn !== graph.turns || !figure || !plot?.clientWidth || !plot.clientHeight) return;
      await lens.glide(plot, figure, (step) => plot.isConnected && put(plot, step));
    };
    graph.drawn = graph.drawn.then(draw).catch(reportError);
    return graph.drawn;
  }

  const fits = (plot) =>
    plot._fullLayout?.width === plot.clientWidth && plot._fullLayout?.height === plot.clientHeight;

  lens.Graph = ({ id, figure, style }) => {
    const [graph] = React.useState({ turns: 0, drawn: Promise.resolve() });
    const follow = React.useCallback((box) => {
      const plot = rehearsed.get(id) ?? document.createElement("div");
      rehearsed.delete(id);
      box.append(plot);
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
    React.useLayoutEffect(() => void show(figure), [figure]);
    lens.usePainted(id, show);
    return React.createElement("div", { id, style, className: "graph", ref: follow });
  };

  /** A plot's first drawing takes five times as long as later ones, so it is made ahead, out of sight. */
  lens.rehearse = async (figures) => {
    await plotly();
    for (const [id, figure] of Object.entries(figures)) {
      await new Promise(requestIdleCallback);
      if (document.querySelector(".graph")) return;
      if (rehearsed.has(id) || (figure.layout.scene && !lens.hasWebGL())) continue;
      const plot = document.createElement("div");
      document.body.append(plot);
      plot.inert = true;
      rehearsed.set(id, plot);
      await Plotly.newPlot(plot, figure.data, figure.layout, configOf(figure.layout));
    }
  };
})();
