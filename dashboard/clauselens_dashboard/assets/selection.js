// The Run page's selection lives in the address. See run/controls.py.
window.lens = window.lens || {};

(() => {
  const TYPING_MS = 300;
  const PAINTING_MS = 5000;
  // What each control was last known to hold, to tell a person's change from the server's.
  const held = new Map();
  // Keys that a person set by their control. A paint may be older than that, so it leaves their values be.
  const owned = new Set();
  let onPage = [];
  let sending = null;
  const remember = (key, value) => held.set(key, JSON.stringify(value ?? null));

  /** A tab that opens again has its controls as the page was first laid out. */
  function showTab(key) {
    for (const key of owned)
      if (onPage.includes(key))
        dash_clientside.set_props({ choice: key }, { value: JSON.parse(held.get(key)) });
    if (tabOf(key) === key) document.querySelector(".depth").scrollIntoView({ block: "nearest" });
    else lens.showSection();
  }

  /** `tab` may name a section, which is in one of the tabs. See run/tab_strip.py. */
  const tabOf = (key) => JSON.parse(document.querySelector("[data-tab-of]").dataset.tabOf)[key] ?? key;

  /** Sections above this one grow as they are painted, so it is held in sight until the person moves. */
  lens.showSection = () => {
    const key = new URLSearchParams(location.search).get("tab");
    if (tabOf(key) === key) return;
    const section = () => document.getElementById(`${key}-section`);
    const holding = new ResizeObserver(() => section()?.scrollIntoView({ block: "start" }));
    holding.observe(document.querySelector(".depth"));
    for (const move of ["wheel", "pointerdown", "keydown"])
      addEventListener(move, () => holding.disconnect(), { once: true, capture: true });
    setTimeout(() => holding.disconnect(), PAINTING_MS);
  };

  /** `row.age` belongs to `row`. What follows the first dot is a column's name, which may have dots itself. */
  const belongsTo = (part, key) => !key.includes(".") && part.startsWith(`${key}.`);

  /** Set keys of the selection, and clear those that belong to them. Null clears a key. */
  lens.choose = (choices, fromControl = false, delay = 0) => {
    const query = new URLSearchParams(location.search);
    const rowBefore = query.get("row");
    for (const [key, value] of Object.entries(choices)) {
      for (const old of [...query.keys()]) if (old === key || belongsTo(old, key)) query.delete(old);
      for (const item of [value ?? []].flat()) query.append(key, item);
      if (fromControl) owned.add(key);
      else owned.delete(key);
      if (!fromControl && value !== null && onPage.includes(key)) {
        const shown = key === "tab" ? tabOf(value) : value;
        remember(key, shown);
        dash_clientside.set_props({ choice: key }, { value: shown });
      }
    }
    for (const key of owned) if (!query.has(key)) owned.delete(key);
    // Another row is a step that Back can undo.
    const address = `${location.pathname}?${query}`;
    if (query.get("row") === rowBefore) history.replaceState({}, "", address);
    else history.pushState({}, "", address);
    clearTimeout(sending);
    sending = setTimeout(lens.sendSelection, delay);
    if ("tab" in choices) showTab(choices.tab);
    if ("row" in choices) document.querySelector(".aside")?.scrollIntoView({ block: "nearest" });
  };

  lens.forgetControls = () => {
    held.clear();
    owned.clear();
  };

  lens.readControls = (controls) => {
    onPage = controls.map(({ id }) => id.choice);
    const typed = [...document.querySelectorAll("[data-typed]")].map(({ dataset }) => dataset.typed);
    for (const { id, value } of controls.filter(({ id }) => !typed.includes(id.choice))) {
      const changed = held.has(id.choice) && held.get(id.choice) !== JSON.stringify(value ?? null);
      remember(id.choice, value);
      // A list drops a value that is not among its options yet. Nobody chose that.
      if (changed && value != null) lens.choose({ [id.choice]: value }, true);
    }
  };

  /** A reviver for JSON.parse that notes the values which the server gives to controls. */
  lens.notePaintedControl = (key, props) => {
    const isUpdate = key.startsWith('{"choice"');
    const choice = (isUpdate ? JSON.parse(key) : props?.id)?.choice;
    if (!choice || !("value" in props)) return props;
    if (!owned.has(choice)) remember(choice, props.value);
    else if (isUpdate) delete props.value;
    else props.value = JSON.parse(held.get(choice));
    return props;
  };

  /** For ag-grid: a click on a row, or Enter, applies the row's `choose`. */
  window.dashAgGridFunctions = {
    ...window.dashAgGridFunctions,
    choose: ({ data, event }) => data && (event.key ?? "Enter") === "Enter" && lens.choose(data.choose),
  };

  /** Fetch the rows in sight again. The grid may not have been drawn yet, or its tab may be closed. */
  lens.refreshGrid = (id, shown) => {
    if (!shown) return;
    const refresh = (grid) => {
      grid.setRowCount(shown.count);
      grid.refreshInfiniteCache();
    };
    dash_ag_grid.getApiAsync(id).then(
      (grid) => grid.isDestroyed() || refresh(grid),
      () => {},
    );
  };

  // Dash reports text late, and a painted value as if it had been typed. The browser's own event does neither.
  document.addEventListener("input", ({ target: { dataset, value } }) => {
    if (!dataset.typed) return;
    remember(dataset.typed, value);
    lens.choose({ [dataset.typed]: value }, true, TYPING_MS);
  });

  document.addEventListener("click", ({ target }) => {
    const button = target.closest?.("[data-choose]");
    if (button) lens.choose(JSON.parse(button.dataset.choose));
  });
})();
