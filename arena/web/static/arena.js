// What every page does: the theme, local times, live updates, searching, and sorting in the report.
"use strict";
{
  const POLL_MILLISECONDS = 1500;
  const TYPING_MILLISECONDS = 150;
  const root = document.documentElement;
  const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  let typingTimer;

  // A browser may refuse storage, and then the choice lasts only as long as the page.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };

  const switchTheme = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem("arena-theme", root.dataset.theme));
  };

  const showLocalTimes = (page) => {
    const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
    for (const time of page.querySelectorAll("time")) {
      time.textContent = format.format(new Date(time.dateTime));
    }
  };

  /** Swap in a newer copy of a part of the page, keeping the focus, the scrolling and what is unfolded. */
  const swap = (part, newer) => {
    if (part.innerHTML === newer.innerHTML) return;
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const scrolled = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
    const unfolded = [...part.querySelectorAll("details")].map((one) => one.open);
    part.replaceChildren(...newer.childNodes);
    part.querySelectorAll(".scroll").forEach((box, index) => (box.scrollLeft = scrolled[index]));
    part.querySelectorAll("details").forEach((one, index) => (one.open = unfolded[index] ?? one.open));
    if (focused) {
      const key = (element) => element.id || element.getAttribute("href");
      const twin = [...part.querySelectorAll("a, [id]")].find((one) => key(one) === key(focused));
      twin?.focus({ preventScroll: true });
    }
  };

  /** Fetch this page again, and swap its live parts. Returns false if its data cannot be had. */
  const redraw = async (revision) => {
    const query = document.body.dataset.query;
    const response = await fetch(location.pathname + query);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (query !== document.body.dataset.query) return true; // The search has changed since.
    const parts = [...document.querySelectorAll("[data-live]")];
    const isSame = parts.every((part) => page.getElementById(part.id));
    if (!response.ok || (!isSame && page.getElementById("empty"))) {
      // The view stays until the database is back. A 404 stands for as long as its revision does.
      if (response.status < 500) document.body.dataset.lost = revision;
      return false;
    }
    if (!isSame) {
      location.reload(); // It is another page now, as when the first results come.
    } else if (!document.querySelector("main:active")) { // A click under way would be lost.
      showLocalTimes(page);
      for (const part of parts) swap(part, page.getElementById(part.id));
      document.body.dataset.revision = page.body.dataset.revision;
    }
    return true;
  };

  const isCurrent = async () => {
    const response = await fetch("/api/revision");
    if (!response.ok) return false;
    const revision = await response.json();
    if (revision === document.body.dataset.revision) return true;
    return revision !== document.body.dataset.lost && redraw(revision);
  };

  const poll = async () => {
    if (!document.hidden) {
      const current = await isCurrent().catch(() => false);
      document.getElementById("offline").hidden = current || !!document.getElementById("error");
    }
    setTimeout(poll, POLL_MILLISECONDS);
  };

  /** Show what a form of filters or a search asks for, without leaving the page. */
  const followForm = async ({ target }) => {
    const form = target.closest(".search, .filters");
    if (!form) return;
    await parsed; // A long page can be typed in while its end is still to come.
    const given = [...new FormData(form)].filter(([, value]) => value);
    document.body.dataset.query = `?${new URLSearchParams(given)}`;
    document.body.dataset.revision = "stale"; // If this redrawing fails, the next poll does it.
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => {
      history.replaceState(null, "", document.body.dataset.query);
      redraw("").catch(() => {});
    }, TYPING_MILLISECONDS);
  };

  /** Read out the point of a curve that is nearest to the pointer. A phone has no tooltips. */
  const readPoint = (event) => {
    const figure = event.target.closest?.(".curve .chart")?.closest(".curve");
    const marks = [...(figure?.querySelectorAll(".mark") ?? [])];
    if (!marks.length) return;
    const distance = (mark) => Math.abs(mark.getBoundingClientRect().x + 4 - event.clientX);
    const nearest = marks.reduce((one, other) => (distance(other) < distance(one) ? other : one));
    for (const mark of marks) mark.classList.toggle("read", mark === nearest);
    const readout = figure.querySelector(".readout");
    readout.textContent = nearest.title;
    if (nearest.dataset.page) readout.href = nearest.dataset.page;
  };

  /** Each row carries its value for each column, as JSON. The best sorts lowest, and null last. */
  const sortBy = (button) => {
    const [key, header, table] = [button.dataset.sort, button.closest("th"), button.closest("table")];
    const bestFirst = ["rank", "agent"].includes(key) ? "ascending" : "descending";
    const worstFirst = bestFirst === "ascending" ? "descending" : "ascending";
    const sign = header.getAttribute("aria-sort") === bestFirst ? -1 : 1;
    const rows = [...table.tBodies[0].rows].map((row) => [JSON.parse(row.dataset[key]), row]);
    rows.sort(([a], [b]) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
    table.tBodies[0].append(...rows.map(([, row]) => row));
    table.querySelector("[aria-sort]").removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? bestFirst : worstFirst);
  };

  // The theme is set before the first paint, so that the page does not flash.
  root.dataset.theme = withStorage((storage) => storage.getItem("arena-theme")) ?? "";
  addEventListener("input", followForm);
  parsed.then(() => {
    document.getElementById("theme").addEventListener("click", switchTheme);
    for (const button of document.querySelectorAll("[data-sort]")) {
      button.addEventListener("click", () => sortBy(button));
    }
    for (const kind of ["pointerdown", "pointermove"]) addEventListener(kind, readPoint);
    showLocalTimes(document);
    if (document.body.dataset.revision) setTimeout(poll, POLL_MILLISECONDS);
  });
}
