// The drop zones of shell/upload.py.
(() => {
  const zoneOf = (event) => event.target.closest?.("[data-upload]");

  function report(zone, text, { share = null, failed = false } = {}) {
    dash_clientside.set_props(`${zone.id}-status`, { children: text, className: failed ? "refusal" : "" });
    dash_clientside.set_props(`${zone.id}-progress`, { hidden: share === null, value: String(share ?? 0) });
  }

  function finish(zone, file, { status, response }) {
    const data = { file: file.name, answer: response ?? {}, time: Date.now() };
    if (status >= 200 && status < 300) {
      report(zone, "");
      dash_clientside.set_props(`${zone.id}-refusal`, { data: null });
      dash_clientside.set_props(`${zone.id}-result`, { data });
    } else {
      const silence = status
        ? `The server answered ${status}.`
        : "The upload broke off. Is the server running?";
      report(zone, typeof response?.detail === "string" ? response.detail : silence, { failed: true });
      dash_clientside.set_props(`${zone.id}-refusal`, { data });
    }
  }

  const lastSent = new WeakMap();

  function upload(zone, file, query = []) {
    lastSent.set(zone, { file, query });
    const address = new URL(zone.dataset.upload, location.href);
    for (const [key, value] of [...query, ["name", file.name]]) address.searchParams.set(key, value);
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) =>
      report(zone, `${loaded < total ? "Sending" : "Reading"} ${file.name}`, { share: loaded / total });
    request.onloadend = () => finish(zone, file, request);
    report(zone, `Sending ${file.name}`, { share: 0 });
    request.send(file);
  }

  const slots = document.getElementsByClassName("file-input");
  new MutationObserver(() => {
    for (const slot of slots) {
      if (!slot.firstChild) slot.append(Object.assign(document.createElement("input"), { type: "file" }));
    }
  }).observe(document.body, { childList: true, subtree: true });

  document.addEventListener("change", (event) => {
    const zone = zoneOf(event);
    if (!zone || !event.target.files?.length) return;
    upload(zone, event.target.files[0]);
    event.target.value = ""; // so that the same file can be chosen again
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-send-again]");
    const zone = button && document.getElementById(button.dataset.sendAgain);
    if (!lastSent.has(zone)) return;
    const { file, query } = lastSent.get(zone);
    upload(zone, file, [...query, ...new URLSearchParams(button.dataset.query)]);
    if ("once" in button.dataset) lastSent.delete(zone); // a second click must not feed it twice
  });

  // A file dropped beside a zone must not replace the page.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zoneOf(event)?.classList.add("dragging");
  });
  document.addEventListener("dragleave", (event) => zoneOf(event)?.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    const [zone, files] = [zoneOf(event), event.dataTransfer.files];
    if (files.length) event.preventDefault();
    if (!zone || zone.closest("fieldset:disabled")) return;
    zone.classList.remove("dragging");
    if (files.length === 1) upload(zone, files[0]);
    if (files.length > 1) {
      const refusal = `${files.length} files were dropped, and none was read. Drop one at a time.`;
      report(zone, refusal, { failed: true });
    }
  });
})();
