// What a reader cannot read on the page as it stands, in words. It is empty if all is well.
() => {
  const SLACK = 2; // pixels
  const found = new Set();
  const lines = [];
  const where = (element) => element.closest(".panel, #header-panel, main")?.id ?? "the masthead";
  const say = (fault, { element, text }) => found.add(`${where(element)}: ${fault} "${text.slice(0, 40)}"`);

  /** The part of a line that is in sight. It may scroll away or end in an ellipsis, but not be cut. */
  function inSight(line) {
    let { left, right, top, bottom } = line.box;
    let [mayHideX, mayHideY] = [false, false];
    for (let parent = line.element; parent !== document.body; parent = parent.parentElement) {
      const style = getComputedStyle(parent);
      const isPanel = parent.matches(".panel");
      if (style.overflow === "visible" && !isPanel) continue;
      const frame = parent.getBoundingClientRect();
      mayHideX ||= /auto|scroll/.test(style.overflowX) || style.textOverflow === "ellipsis";
      mayHideY ||= /auto|scroll/.test(style.overflowY) || style.textOverflow === "ellipsis";
      if (frame.width <= 1 || frame.height <= 1) return null; // it is for a screen reader
      const cutX = !mayHideX && (left < frame.left - SLACK || right > frame.right + SLACK);
      const cutY = !mayHideY && (top < frame.top - SLACK || bottom > frame.bottom + SLACK);
      if (cutX || cutY) say("clipped", line);
      [left, right] = [Math.max(left, frame.left), Math.min(right, frame.right)];
      [top, bottom] = [Math.max(top, frame.top), Math.min(bottom, frame.bottom)];
      if (right <= left || bottom <= top) return null;
    }
    return { left, right, top, bottom };
  }

  function checkWords(node, range) {
    for (const { 0: word, index } of node.data.matchAll(/\p{L}{2,16}/gu)) {
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const tops = [...range.getClientRects()].map(({ top }) => Math.round(top));
      if (new Set(tops).size > 1) say("broken", { element: node.parentElement, text: word });
    }
  }

  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const [element, text] = [node.parentElement, node.data.trim()];
    if (!text || !element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    if (element.closest("#train")) continue; // the form scrolls behind this opaque button
    if (element.closest(".grid, #js-plotly-tester, [inert]")) continue;
    const note = element.closest(".panel-body")?.querySelector(":scope > .panel-note:not(:empty)");
    if (note && !note.contains(element)) continue;
    range.selectNodeContents(node);
    const boxes = [...range.getClientRects()];
    if (boxes.length > 1) checkWords(node, range);
    // A turned label's box is far larger than its letters, and a 3D label moves with the camera.
    const isLoose = /rotate\(-?[1-8]\d[,)]/.test(element.closest("text")?.getAttribute("transform"));
    for (const { left, right, top, height } of isLoose || element.closest("[class*=annotation-scene]") ? [] : boxes) {
      const letters = { left, right, top: top + 0.15 * height, bottom: top + 0.85 * height };
      const box = inSight({ element, text, box: letters });
      if (box) lines.push({ node, element, text, box });
    }
  }

  lines.sort((one, other) => one.box.top - other.box.top);
  lines.forEach((line, i) => {
    for (let j = i + 1; j < lines.length && lines[j].box.top < line.box.bottom - 1; j++) {
      const { box, text, node } = lines[j];
      if (node !== line.node && Math.min(box.right, line.box.right) - Math.max(box.left, line.box.left) > SLACK)
        say(`"${text.slice(0, 40)}" overlaps`, line);
    }
  });

  if (document.documentElement.scrollWidth > innerWidth) found.add("the page scrolls sideways");
  // On a phone a table may scroll within its panel.
  for (const part of innerWidth > 800 ? document.querySelectorAll(".scrolling") : [])
    if (part.scrollWidth > part.clientWidth + SLACK) found.add(`${where(part)}: scrolls sideways`);
  return [...found];
};
