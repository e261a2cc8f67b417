// Draws a report's figures and explains the chosen row. Clicks come from assets/plots.js, as on the page.
(() => {
  const report = JSON.parse(document.getElementById("report-data").textContent);
  const rowList = document.getElementById("row");
  const listFor = (name) => document.querySelector(`[data-switches="${name}"]`);

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children); // strings become text, never markup
    return made;
  }

  function draw(name) {
    const choice = listFor(name)?.value;
    const { data, layout } = structuredClone(report.figures[choice ? `${name}/${choice}` : name]);
    const pointer = (layout.scene ?? layout).annotations?.find((note) => note.arrowhead);
    if (pointer) {
      const [x, y, z] = report.places[rowList.value][choice];
      Object.assign(pointer, { x, y, text: `Row ${rowList.value}` }, layout.scene && { z });
    }
    const plot = document.getElementById(name).firstChild;
    Plotly.react(plot, data, lens.withLiveCamera(plot, layout), { ...report.config, responsive: true });
  }

  function contribution([feature, value, share, text], [toward, away]) {
    const bar = element("span", { className: "push" });
    bar.style.width = `${50 * Math.abs(share)}%`;
    bar.style.marginLeft = `${50 + 50 * Math.min(share, 0)}%`;
    bar.style.background = share > 0 ? toward : away;
    const [name, shown] = [feature, value].map((words) =>
      element("span", { className: "clipped", title: words }, words),
    );
    const cells = [name, shown, bar].map((content) => element("td", {}, content));
    return element("tr", {}, ...cells, element("td", { className: "numeric" }, text));
  }

  function explain() {
    const row = report.rows[rowList.value];
    const clause = ([number, weight]) =>
      element(
        "tr",
        {},
        element("td", {}, report.clauses[number]),
        element("td", { className: "numeric" }, weight),
      );
    const table = (className, lines) => element("table", { className }, element("tbody", {}, ...lines));
    document.getElementById("explanation").replaceChildren(
      element("strong", {}, row.headline),
      element("p", { className: "muted" }, row.sum),
      table(
        "plain pushes",
        row.contributions.map((line) => contribution(line, row.colours)),
      ),
      element("h3", {}, row.clauses.length ? "The heaviest clauses that fired" : "No clause fired"),
      table("plain", row.clauses.map(clause)),
    );
  }

  lens.choose = ({ row }) => {
    if (row === undefined) return;
    rowList.value = row;
    explain();
    setTimeout(draw, 0, "clusters"); // plotly is still handling the click
  };

  addEventListener("change", ({ target }) => {
    if (target === rowList) return lens.choose({ row: rowList.value });
    const name = target.dataset.switches;
    for (const part of document.querySelectorAll(`[data-part="${name}"]`))
      part.hidden = part.dataset.choice !== target.value;
    if (document.getElementById(name)) draw(name);
  });

  const setTheme = (dark) => {
    document.documentElement.dataset.mantineColorScheme = dark ? "dark" : "light";
  };
  const wantsDark = () => matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme(wantsDark());
  addEventListener("beforeprint", () => setTheme(false));
  addEventListener("afterprint", () => setTheme(wantsDark()));
  if (rowList && !lens.hasWebGL()) Object.assign(listFor("clusters"), { value: "1", hidden: true });
  for (const plot of document.querySelectorAll(".plot")) draw(plot.id);
  if (rowList) explain();
})();
