// Conveniences only: every screen works without this file.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const remembered = (name) => sessionStorage.getItem(name);

// While the next screen loads, a key or a click would decide about a page that is no longer meant.
let patience;
function setBusy(busy) {
  document.body.ariaBusy = busy ? "true" : null;
  clearTimeout(patience);
  if (busy) patience = setTimeout(setBusy, 8000); // not every browser tells when loading was stopped
}
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.body.ariaBusy) return event.preventDefault();
  setBusy(true);
  for (const field of all("[data-draft]", event.target)) sessionStorage.removeItem(field.dataset.draft);
});
window.navigation?.addEventListener("navigateerror", () => setBusy(false));
addEventListener("pageshow", () => {
  setBusy(false);
  for (const form of all("form[action='/search']")) form.reset(); // going back must not keep later input
});

document.addEventListener("keydown", (event) => {
  // An input method's keys are its own. Safari marks the one that ends a composition only by its code.
  if (event.isComposing || event.keyCode === 229) return;
  const typing = event.target.matches("input:not([type=checkbox]), textarea");
  if (event.key === "Escape") typing ? event.target.blur() : setBusy(false);
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("a, button, summary, input")) return;
  const control = all("[data-key]").find((each) => each.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input:not([type=checkbox])")) {
    control.focus();
    control.select();
  } else control.click();
});

const narrow = matchMedia("(max-width: 52rem)");
(narrow.onchange = () => all(".folded").forEach((details) => (details.open = !narrow.matches)))();

for (const box of all("[data-filter]")) {
  const list = document.getElementById(box.dataset.filter);
  box.hidden = false;
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const item of all("[data-name]", list)) item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
    for (const details of all("details", list)) details.open = Boolean(wanted);
  });
}

const filters = document.querySelector("[data-submit-on-change]");
filters?.addEventListener("change", ({ target }) => {
  if (target.type !== "checkbox") return;
  // A parent's tick replaces its children's. The server does the reverse.
  const inside = target.value + (target.value.startsWith("date=") ? "-" : "/");
  for (const box of all(":checked", target.closest("fieldset"))) if (box.value.startsWith(inside)) box.checked = false;
  sessionStorage.setItem("ticked", `${target.name}=${target.value}`);
  filters.submit();
});
if (filters && remembered("ticked")) {
  const box = all("[type=checkbox]", filters).find((each) => `${each.name}=${each.value}` === remembered("ticked"));
  sessionStorage.removeItem("ticked");
  for (const details of all("details")) if (details.contains(box ?? null)) details.open = true;
  box?.focus();
}

for (const field of all("[data-draft]")) {
  field.value = remembered(field.dataset.draft) ?? "";
  field.addEventListener("input", () => sessionStorage.setItem(field.dataset.draft, field.value));
}

for (const counter of all("[data-count]")) {
  const form = counter.closest("form");
  (form.onchange = () => (counter.textContent = `(${all(`[name=${counter.dataset.count}]:checked`, form).length})`))();
}

for (const button of all("[data-back]")) {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
}

for (const box of all("[data-complete]")) {
  const list = Object.assign(document.createElement("datalist"), { id: "completions" });
  const offer = async (event) => {
    const typed = box.value;
    if (event.isComposing || !typed.trim()) return;
    const response = await fetch(`/api/complete?${new URLSearchParams({ q: typed, limit: 8 })}`).catch(() => null);
    const found = response?.ok ? (await response.json()).completions : [];
    if (box.value !== typed) return;
    list.replaceChildren(...found.map((completion) => new Option("", completion.text)));
    box.setAttribute("list", list.id);
  };
  box.form.append(list);
  box.addEventListener("input", offer);
  box.addEventListener("compositionend", offer);
}

// A screen that waits for the server is fetched again until it no longer does. A lost request is tried again.
async function poll() {
  const text = await fetch(location.href, { signal: AbortSignal.timeout(10_000) })
    .then((response) => (response.status < 500 ? response.text() : null))
    .catch(() => null);
  if (text !== null) {
    const [shown, fresh] = [document, new DOMParser().parseFromString(text, "text/html")].map((page) =>
      page.querySelector("[data-poll]"),
    );
    if (!fresh) return location.reload();
    if (fresh.innerHTML !== shown.innerHTML) shown.replaceWith(fresh);
  }
  setTimeout(poll, 500);
}
if (document.querySelector("[data-poll]")) setTimeout(poll, 200);
