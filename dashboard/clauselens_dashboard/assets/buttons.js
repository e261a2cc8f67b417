// A button is busy, and takes no second click, until the work that it began is done. Enter presses a form's.
(() => {
  const BUTTON = ".mantine-Button-root[id], button[id^='{']";
  const FORM = ".form, .steering-form, .setup-form";
  const HANDOVER_MS = 250; // from a click to its request, and from the answer to the next page's request
  const clicked = new WeakSet();
  let nextPage = Promise.resolve();

  addEventListener(
    "click",
    (event) => {
      const button = event.target.closest?.(BUTTON);
      if (!button) return;
      if (event.detail > 1 || button.ariaDisabled) event.stopImmediatePropagation();
      else awaitRequest(button);
    },
    true,
  );

  // A button that ignores clicks says so, by aria-disabled: `disabled` itself would take the focus away.
  function awaitRequest(button) {
    clicked.add(button);
    button.ariaDisabled = "true";
    setTimeout(() => {
      if (!button.ariaBusy) button.ariaDisabled = null;
    }, HANDOVER_MS);
  }

  async function keepBusy(button, request) {
    button.ariaBusy = button.ariaDisabled = "true";
    await request;
    await new Promise((resolve) => setTimeout(resolve, HANDOVER_MS));
    await nextPage;
    button.ariaBusy = button.ariaDisabled = null;
  }

  // Each request of Dash names what set it off, so no callback need say which button is its own.
  const plainFetch = window.fetch;
  window.fetch = (address, options) => {
    const request = plainFetch(address, options);
    if (!String(address).includes("_dash-update-component")) return request;
    const [cause, ...others] = JSON.parse(options.body).changedPropIds;
    const over = request.catch(() => {});
    if (cause === "address.data") nextPage = over;
    const button = cause?.endsWith(".n_clicks") && document.getElementById(cause.replace(/\.n_clicks$/, ""));
    if (button && !others.length && clicked.has(button)) keepBusy(button, over);
    return request;
  };

  addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key !== "Enter" || isComposing || !target.matches?.("input:not([aria-haspopup])")) return;
    const buttons = [...(target.closest(FORM)?.querySelectorAll(".mantine-Button-root") ?? [])];
    const button = buttons.find(({ dataset }) => !dataset.variant) ?? buttons[0]; // the filled one leads
    setTimeout(() => button?.click()); // once the box has passed on its text
  });
})();
