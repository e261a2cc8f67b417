// The Model view's end of run/model/: HTML that goes in as it is, and the size slider.
window.lens = window.lens || {};

(() => {
  const SETTLE_MS = 250;
  let asking = null;
  const keyOf = (control) => control?.dataset.key ?? control?.dataset.choose;
  const controlsIn = (holder) => [...holder.querySelectorAll("button, input, summary")];

  /** What was unfolded stays so, and the keyboard keeps its place. */
  lens.fill = ({ id, markup }) => {
    const holder = document.getElementById(id);
    if (!holder || (asking && holder.querySelector("[data-rules]"))) return;
    const focused = holder.contains(document.activeElement) ? document.activeElement : null;
    const place = controlsIn(holder).indexOf(focused);
    const foldOf = (details) => details.dataset.fold;
    const unfolded = [...holder.querySelectorAll("details[open]")].map(foldOf);
    holder.innerHTML = markup;
    for (const details of holder.querySelectorAll("details"))
      details.open = unfolded.includes(foldOf(details)) || Boolean(details.querySelector(".rule-detail"));
    if (!focused) return;
    const controls = controlsIn(holder);
    const same = keyOf(focused) && controls.find((control) => keyOf(control) === keyOf(focused));
    (same || controls[place])?.focus({ preventScroll: true });
  };

  /** Arrow keys pass several sizes, and only the last is asked for. The time makes each request new. */
  function askFor(rules) {
    clearTimeout(asking);
    asking = setTimeout(() => {
      asking = null;
      dash_clientside.set_props("size-asked", { data: { rules, time: Date.now() } });
    }, SETTLE_MS);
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
