// Conveniences only: every page and form works without this file.

const one = (selector, within = document) => within.querySelector(selector);

// The token is in a cookie by now, and a notice should not come back on reload.
const address = new URL(location);
const succeeded = address.searchParams.has("done");
const once = ["token", "done", "change"].filter((name) => address.searchParams.has(name));
if (once.length) {
  once.forEach((name) => address.searchParams.delete(name));
  history.replaceState(null, "", address);
}

async function fetchPage(url) {
  const response = await fetch(url);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function searchAsYouType(form) {
  const wanted = () => `${form.action}?${new URLSearchParams(new FormData(form))}`;
  let shown = wanted();
  let asking = false;
  let timer;

  // One request at a time, so that answers cannot pile up or arrive out of order.
  async function catchUp() {
    if (asking) return;
    asking = true;
    try {
      while (shown !== wanted()) {
        const url = wanted();
        const page = await fetchPage(url);
        shown = url;
        const results = one("#results", page);
        one("#results").replaceChildren(...(results ? results.childNodes : [one(".problem", page)]));
        one("#tally").textContent = one("#tally", page)?.textContent ?? "";
        history.replaceState(null, "", url);
      }
    } catch {
      one("#results").textContent = "nightclerk does not answer. Check that “nightclerk up” is running.";
    } finally {
      asking = false;
    }
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(catchUp, 120);
  });
}

// What is typed stays in this browser until the server has taken it, so no reload or restart can lose it.
function keepDraft(form) {
  const key = `${document.body.dataset.vault} ${form.dataset.draft}`;
  const { text, expect } = form.elements;
  const keep = () => localStorage.setItem(key, JSON.stringify({ text: text.value, expect: expect?.value }));
  const draft = JSON.parse(localStorage.getItem(key));
  if (form.hasAttribute("data-unsaved")) keep();
  else if (draft && draft.text !== text.value) {
    text.value = draft.text;
    // With the version that it was typed over, so that a change made since is still a conflict.
    if (expect) expect.value = draft.expect;
    text.before(Object.assign(document.createElement("p"), { className: "restored", textContent: "You typed this earlier, and it has not been saved." }));
  }
  text.addEventListener("input", () => (text.value === text.defaultValue ? localStorage.removeItem(key) : keep()));
  form.addEventListener("submit", () => sessionStorage.setItem("sent", key));
  one("[data-discard]", form)?.addEventListener("click", () => localStorage.removeItem(key));
}

function goToLine(text) {
  const before = text.value.split("\n").slice(0, Number(text.dataset.line) - 1);
  const at = before.reduce((sum, line) => sum + line.length + 1, 0);
  text.setSelectionRange(at, at);
  text.scrollTop = (text.scrollHeight * at) / text.value.length - text.clientHeight / 2;
}

function suggestNotes(input) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const page = await fetchPage(`${input.dataset.names}?${new URLSearchParams({ q: input.value })}`);
      input.list.replaceChildren(...page.querySelectorAll("option"));
    }, 150);
  });
}

function takeDrops(form) {
  const input = one("input", form);
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");

  function send() {
    const largest = Number(form.dataset.largest);
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > largest ? `That is more than ${largest / 1e6} MB. Send less at a time.` : "");
    form.requestSubmit();
  }

  input.addEventListener("change", send);
  addEventListener("dragleave", () => dragging(false));
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(true);
  });
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dragging(false);
    input.files = event.dataTransfer.files;
    send();
  });
}

// While a document is being read, its list keeps itself current.
async function follow(part) {
  while (part?.hasAttribute("data-changing")) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (document.hidden) continue;
    const newer = one(`#${part.id}`, await fetchPage(location.pathname));
    if (!newer) return;
    if (newer.outerHTML === part.outerHTML) continue;
    part.replaceWith(newer);
    part = newer;
  }
}

function moveThroughResults(event) {
  const stops = [one("[data-live] input"), ...document.querySelectorAll("[data-result]")];
  const at = stops.indexOf(event.target);
  const next = at < 0 ? null : stops[at + (event.key === "ArrowDown" ? 1 : -1)];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  const held = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (event.key === "/" && !typing && !held && !event.altKey) {
    event.preventDefault();
    const box = one("[data-live] input");
    if (box) box.select();
    else location.assign(`${one(".brand").href}search`);
  } else if (event.key === "Enter" && held && typing) {
    event.target.form.requestSubmit();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    moveThroughResults(event);
  }
});

addEventListener("submit", (event) => {
  const form = event.target;
  // A box is ticked in the middle of a page, and the answer should open there.
  if (form.id === "tick") sessionStorage.setItem("scrolled", scrollY);
  const button = one("[data-busy]", form);
  if (!button) return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  const label = button.textContent;
  form.setAttribute("aria-busy", "true");
  button.textContent = button.dataset.busy;
  const restore = () => {
    form.removeAttribute("aria-busy");
    button.textContent = label;
  };
  addEventListener("pagehide", restore, { once: true });
});

document.querySelectorAll("[data-live]").forEach(searchAsYouType);
document.querySelectorAll(".drop").forEach(takeDrops);
document.querySelectorAll("[data-names]").forEach(suggestNotes);
follow(one("[data-changing]"));

if (succeeded) localStorage.removeItem(sessionStorage.getItem("sent"));
if (succeeded && sessionStorage.getItem("scrolled")) scrollTo(0, Number(sessionStorage.getItem("scrolled")));
sessionStorage.clear();
document.querySelectorAll("[data-draft]").forEach(keepDraft);
document.querySelectorAll("[data-line]").forEach(goToLine);
