// Conveniences only: every screen works without this file.

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("a, button, summary, input")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) {
    control.focus();
    control.select();
  } else control.click();
});

// A second press, before the next page has come, would decide about the wrong page.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.body.ariaBusy) event.preventDefault();
  document.body.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  document.body.ariaBusy = null;
  document.querySelector("[data-submit-on-change]")?.reset(); // going back must not keep a later tick
});

document.querySelector("[data-submit-on-change]")?.addEventListener("change", (event) => {
  event.currentTarget.submit();
});

const facets = document.querySelector(".facets");
if (facets) {
  const narrow = matchMedia("(max-width: 52rem)");
  (narrow.onchange = () => (facets.open = !narrow.matches))();
}

const bar = document.querySelector("progress[data-step]");
if (bar) {
  const follow = async () => {
    const job = await (await fetch("/api/job")).json();
    if (!job.running || job.step !== bar.dataset.step) return location.reload();
    if (job.total) bar.value = job.done / job.total;
    setTimeout(follow, 400);
  };
  follow();
}
