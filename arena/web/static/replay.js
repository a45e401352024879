// Steps through the replays on a page. The server draws everything; this chooses what is shown.
"use strict";
{
  const STEP_MILLISECONDS = 650;
  const KEYS = { Home: "first", ArrowLeft: "previous", " ": "play", ArrowRight: "next", End: "last" };

  const unpack = (base64) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  };

  class Replay {
    move = 0;
    viewer = null;
    timer = null;

    constructor(root) {
      this.root = root;
      this.find = (selector) => root.querySelector(selector);
      this.slider = this.find("input");
      this.length = Number(this.slider.max);
      // The moves that the page shows, which in a long match are not all of them.
      this.stops = [0, ...Array.from(root.querySelectorAll(".moves li"), (item) => Number(item.dataset.move))];
      for (const button of root.querySelectorAll("[data-do]")) {
        button.addEventListener("click", () => this.command(button.dataset.do));
      }
      root.querySelectorAll(".moves a").forEach((link, index) => {
        link.addEventListener("click", (event) => {
          if (event.ctrlKey || event.metaKey || event.shiftKey) return;
          event.preventDefault();
          this.jump(this.stops[index + 1]);
        });
      });
      for (const area of root.querySelectorAll(".area")) {
        area.addEventListener("click", (event) => {
          const { left, width } = area.getBoundingClientRect();
          this.jump(Math.round(((event.clientX - left) / width) * this.length));
        });
      }
      this.slider.addEventListener("input", () => this.jump(Number(this.slider.value)));
      this.find("select")?.addEventListener("change", ({ target }) => {
        this.seeAs(target.value || null);
        this.jump(this.move);
      });
      this.find("img").addEventListener("error", () => this.showImage(false));
      root.closest("details")?.addEventListener("toggle", () => {
        this.pause();
        this.show();
      });
    }

    get address() {
      const side = this.viewer === null ? "" : `-as-${this.viewer}`;
      return `#${this.root.dataset.anchor}-${this.move}${side}`;
    }

    /** Go where the page's address says, if it names this replay. */
    follow(hash) {
      const [, anchor, move, viewer] = hash.match(/^#(\w+)-(\d+)(?:-as-(\d+))?$/) ?? [];
      if (anchor !== this.root.dataset.anchor) return;
      const details = this.root.closest("details");
      if (details) {
        details.open = true;
        details.querySelector("summary").focus();
        details.scrollIntoView();
      }
      this.pause();
      this.seeAs(this.find(`option[value="${viewer}"]`) ? viewer : null);
      this.move = this.stopAt(Number(move));
      this.show();
    }

    /** The last move shown that is not after this one. */
    stopAt(move) {
      return this.stops.findLast((stop) => stop <= move) ?? 0;
    }

    get next() {
      return this.stops.find((stop) => stop > this.move) ?? this.length;
    }

    command(name) {
      if (name === "play") return this.timer === null ? this.play() : this.pause();
      this.jump({ first: 0, previous: this.move - 1, next: this.next, last: this.length }[name]);
    }

    jump(move) {
      this.pause();
      this.goTo(move);
    }

    goTo(move) {
      this.move = this.stopAt(move);
      this.show();
      // Browsers limit how often the address may change, and a held key would pass that limit.
      clearTimeout(this.addressTimer);
      this.addressTimer = setTimeout(() => history.replaceState(null, "", this.address), 150);
    }

    play() {
      const step = () => {
        this.goTo(this.next);
        if (this.move === this.length) this.pause();
      };
      this.timer = setInterval(step, STEP_MILLISECONDS);
      this.find("[data-do=play]").setAttribute("aria-pressed", "true");
      if (this.move === this.length) this.goTo(0);
      else step();
    }

    pause() {
      clearInterval(this.timer);
      this.timer = null;
      this.find("[data-do=play]").setAttribute("aria-pressed", "false");
    }

    /** Hide what a seat could not know: unseen actions, and its rivals' notes and evaluations. */
    seeAs(viewer) {
      this.viewer = viewer;
      const isRival = (element) => viewer !== null && element.dataset.seat !== viewer;
      for (const action of this.root.querySelectorAll(".action")) {
        action.classList.toggle("unseen", action.dataset.hiddenFrom.split(" ").includes(viewer));
        action.classList.toggle("rival", isRival(action));
      }
      for (const series of this.root.querySelectorAll(".evaluation .series")) {
        series.hidden = isRival(series);
      }
      if (this.find("select")) this.find("select").value = viewer ?? "";
    }

    async show() {
      if (this.root.closest("details:not([open])")) return;
      const views = await (this.views ??= unpack(this.root.dataset.frames));
      const frames = views[this.viewer === null ? 0 : Number(this.viewer) + 1];
      const drawn = this.stops.findLast((stop) => stop <= this.move && stop in frames);
      const frame = frames[drawn];
      this.find(".earlier").hidden = this.stops.every((stop) => stop in frames);
      this.find(".earlier").textContent = `The position after move ${drawn}. Not every one is drawn.`;
      // As an image, a plugin's SVG can run no script and fetch nothing.
      if (frame.svg) this.find("img").src = `data:image/svg+xml,${encodeURIComponent(frame.svg)}`;
      this.find("img").alt = this.find(".position pre").textContent = frame.text;
      // A board's rows must not wrap, but a line this long is no row.
      this.find(".position pre").classList.toggle("prose", /^.{100}/m.test(frame.text));
      this.showImage(Boolean(frame.svg));
      this.slider.value = this.find("output").value = this.move;
      this.find(".counter").href = this.address;
      this.root.style.setProperty("--move", `${(100 * this.move) / (this.length || 1)}%`);
      this.markMove();
    }

    showImage(drawn) {
      this.find("img").hidden = !drawn;
      this.find(".position pre").hidden = drawn;
    }

    markMove() {
      const list = this.find(".moves");
      const item = this.find(`[data-move="${this.move}"]`);
      this.find(".moves [aria-current]")?.removeAttribute("aria-current");
      item?.setAttribute("aria-current", "step");
      // Only the list scrolls: `scrollIntoView` would take the page with it.
      list?.scrollTo(0, item ? item.offsetTop - (list.clientHeight - item.offsetHeight) / 2 : 0);
    }
  }

  addEventListener("DOMContentLoaded", () => {
    const replays = [...document.querySelectorAll("[data-frames]")].map((root) => new Replay(root));
    const follow = () => replays.forEach((replay) => replay.follow(location.hash));
    replays.forEach((replay) => replay.show());
    follow();
    addEventListener("hashchange", follow);
    addEventListener("keydown", (event) => {
      const { key, target } = event;
      // A replay takes the keys while the focus is in its part of the report, or on its own page.
      const replay = replays.find(({ root }) => (root.closest("details") ?? document).contains(target));
      const hasOwnUse = target.matches(key === " " ? "select, button, summary" : "select, .log");
      if (!replay || !KEYS[key] || hasOwnUse || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      replay.command(KEYS[key]);
    });
  });
}
