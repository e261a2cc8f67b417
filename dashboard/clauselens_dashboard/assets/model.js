// The browser's end of run/model/size.py: the size slider.
window.lens = window.lens || {};

(() => {
  const DEBOUNCE_MS = 250;
  let asking = null;

  lens.isAskingForSize = () => asking !== null;

  /** Arrow keys pass several sizes, and only the last is asked for. The time makes each request new. */
  function askFor(rules) {
    clearTimeout(asking);
    asking = setTimeout(() => {
      asking = null;
      dash_clientside.set_props("size-asked", { data: { rules, time: Date.now() } });
    }, DEBOUNCE_MS);
  }

  document.addEventListener("input", ({ target }) => {
    if (!target.dataset.readings) return;
    const size = target.closest(".size");
    const reading = JSON.parse(target.dataset.readings)[target.value];
    size.querySelector("output").textContent = reading;
    target.setAttribute("aria-valuetext", reading);
    for (const [place, dot] of size.querySelectorAll("circle").entries())
      dot.classList.toggle("chosen", place === target.valueAsNumber);
  });

  document.addEventListener("change", ({ target }) => {
    if (target.dataset.rules) askFor(JSON.parse(target.dataset.rules)[target.value]);
  });

  document.addEventListener("click", ({ target }) => {
    if (target.matches?.("[data-own-size]")) askFor(null);
  });
})();
