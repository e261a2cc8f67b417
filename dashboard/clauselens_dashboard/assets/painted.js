// The browser's end of shell/components.py: figures and markup, which go straight to their elements.
window.lens = window.lens || {};

(() => {
  const painted = new Map(); // by id: the newest content, kept for an element that is not on the page yet
  const listeners = new Map();

  lens.forgetPainted = () => painted.clear();

  lens.paint = (id, content) => {
    painted.set(id, content);
    return listeners.get(id)?.(content);
  };

  /** A hook: `show` gets the content for this id, now and whenever it changes. */
  lens.usePainted = (id, show) =>
    React.useLayoutEffect(() => {
      listeners.set(id, show);
      if (painted.has(id)) show(painted.get(id));
      return () => listeners.get(id) === show && listeners.delete(id);
    }, [id]);

  lens.Holder = ({ id, className }) => {
    const holder = React.useRef();
    lens.usePainted(id, (markup) => fill(holder.current, markup));
    return React.createElement("div", { id, className, ref: holder });
  };

  const keyOf = (control) => control?.dataset.key ?? control?.dataset.choose;
  const controlsIn = (holder) => [...holder.querySelectorAll("button, input, summary")];

  /** What was unfolded stays so, and the keyboard keeps its place. */
  function fill(holder, markup) {
    if (lens.isAskingForSize() && holder.querySelector("[data-rules]")) return;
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
  }
})();
