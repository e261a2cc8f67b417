// The picture or signal of the point under the mouse. A figure's `meta.drawings` says where to fetch it.
(() => {
  const listening = new WeakSet();
  const drawing = Object.assign(new Image(), { id: "hovered-row", alt: "", hidden: true });
  let wanted = null;

  function show(address) {
    wanted = address;
    if (address && drawing.getAttribute("src") !== address) drawing.src = address;
    drawing.hidden = !(address && drawing.complete);
  }
  drawing.onload = () => (drawing.hidden = !wanted);

  function listen(plot) {
    listening.add(plot);
    document.body.append(drawing);
    plot.on("plotly_hover", ({ points: [{ customdata: row }] }) => {
      const folder = plot.layout.meta?.drawings;
      show(folder && Number.isInteger(row) ? folder + row : null);
    });
    plot.on("plotly_unhover", () => show(null));
  }

  addEventListener(
    "pointermove",
    ({ target, clientX, clientY }) => {
      const plot = target.closest?.(".js-plotly-plot");
      if (!plot?.layout?.meta?.drawings) return show(null);
      if (!listening.has(plot)) listen(plot);
      drawing.style.left = `${clientX}px`;
      drawing.style.top = `${clientY}px`;
    },
    true,
  );
})();
