// The browser's end of run/newest.py. The header marks the earlier moment that is shown, if there is one.
(() => {
  /** An address that names a moment of its own keeps it. */
  function pointAt(element, attribute, moment) {
    const address = new URL(element.getAttribute(attribute), location.href);
    const named = address.searchParams.get("at");
    if (named === moment || (named !== null && named !== element.dataset.follows)) return;
    if (moment === null) address.searchParams.delete("at");
    else address.searchParams.set("at", moment);
    element.dataset.follows = moment;
    element.setAttribute(attribute, address.pathname + address.search);
  }

  function follow() {
    const moment = document.querySelector("[data-earlier]")?.dataset.earlier ?? null;
    const run = location.pathname.match(/\/runs\/\w+/)?.[0];
    document.body.classList.toggle("is-earlier", moment !== null);
    for (const fields of document.querySelectorAll(".newest-only > fieldset"))
      fields.disabled = moment !== null;
    if (!run) return;
    for (const attribute of ["href", "data-upload"])
      for (const element of document.querySelectorAll(`[${attribute}*="/api${run}/"]`))
        pointAt(element, attribute, moment);
    for (const element of document.querySelectorAll('[href*="/compare?a="]'))
      pointAt(element, "href", moment);
  }

  new MutationObserver(follow).observe(document.body, { childList: true, subtree: true });

  // A menu's item would go to the address that it was first given, so the browser is left to follow the link.
  document.addEventListener(
    "click",
    (event) => {
      const item = event.target.closest?.("[role=menuitem][data-follows]");
      if (!item) return;
      event.stopPropagation();
      setTimeout(() => item.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true })));
    },
    true,
  );
})();
