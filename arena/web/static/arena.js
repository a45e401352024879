// What every page does: the theme, local times, live updates, and sorting in the report.
"use strict";
{
  const POLL_MILLISECONDS = 1500;
  const root = document.documentElement;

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

  /** Swap in a newer copy of a part of the page, keeping the focus and the scrolling. */
  const swap = (part, newer) => {
    if (part.innerHTML === newer.innerHTML) return;
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const scrolled = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
    part.replaceChildren(...newer.childNodes);
    part.querySelectorAll(".scroll").forEach((box, index) => (box.scrollLeft = scrolled[index]));
    if (focused) {
      const key = (element) => element.id || element.getAttribute("href");
      const twin = [...part.querySelectorAll("a, [id]")].find((one) => key(one) === key(focused));
      twin?.focus({ preventScroll: true });
    }
  };

  const redraw = async () => {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const parts = [...document.querySelectorAll("[data-live]")];
    // With other parts it is another page: the first results have come, or a new tournament.
    if (!parts.every((part) => page.getElementById(part.id))) return location.reload();
    if (document.querySelector("main:active")) return; // A click is under way, and would be lost.
    showLocalTimes(page);
    for (const part of parts) swap(part, page.getElementById(part.id));
    document.body.dataset.revision = page.body.dataset.revision;
  };

  const poll = async () => {
    const offline = document.getElementById("offline");
    try {
      if (!document.hidden) {
        const response = await fetch("/api/revision");
        if (response.ok && (await response.json()) !== document.body.dataset.revision) {
          await redraw();
        }
        offline.hidden = response.ok;
      }
    } catch {
      offline.hidden = false;
    }
    setTimeout(poll, POLL_MILLISECONDS);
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
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", switchTheme);
    for (const button of document.querySelectorAll("[data-sort]")) {
      button.addEventListener("click", () => sortBy(button));
    }
    showLocalTimes(document);
    if (document.body.dataset.revision) setTimeout(poll, POLL_MILLISECONDS);
  });
}
