// Steps through the replays on a page. The server draws everything; this chooses what is shown.
"use strict";
{
  const STEP_MILLISECONDS = 650;
  const FRAMES_A_REQUEST = 50;
  const KEYS = { Home: "first", ArrowLeft: "previous", " ": "play", ArrowRight: "next", End: "last" };

  const unpack = (base64) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  };

  const fetchOk = async (address) => {
    const response = await fetch(address);
    if (response.ok) return response;
    throw new Error(`the server answered ${response.status}`);
  };

  class Replay {
    move = 0;
    viewer = null;
    timer = null;
    loading = false;
    textSize = { rows: 0, columns: 0 };

    constructor(root) {
      this.root = root;
      this.find = (selector) => root.querySelector(selector);
      this.slider = this.find("input");
      this.length = Number(this.slider.max);
      // A served page can ask for any move. A report has only those that it lists.
      this.match = root.dataset.match;
      this.stops = this.match
        ? [...Array(this.length + 1).keys()]
        : [0, ...Array.from(root.querySelectorAll("[data-move]:not(.setup)"), (item) => Number(item.dataset.move))];
      for (const button of root.querySelectorAll("[data-do]")) {
        button.addEventListener("click", () => this.command(button.dataset.do));
      }
      this.find(".moves")?.addEventListener("click", (event) => {
        const link = event.target.closest("a");
        if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        this.jump(Number(link.hash.split("-")[1]));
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
      this.find("img").addEventListener("error", () => this.showOnly(".position pre"));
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
      const before = location.hash;
      this.addressTimer = setTimeout(() => {
        // An address that the reader has gone to in the meantime stands.
        if (location.hash === before) history.replaceState(null, "", this.address);
      }, 150);
    }

    play() {
      const step = () => {
        if (this.loading) return;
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
      if (viewer !== this.viewer) this.textSize = { rows: 0, columns: 0 };
      this.viewer = viewer;
      const isRival = (element) => viewer !== null && element.dataset.seat !== viewer;
      for (const action of this.root.querySelectorAll(".action")) {
        action.classList.toggle("unseen", action.dataset.hiddenFrom.split(" ").includes(viewer));
        action.classList.toggle("rival", isRival(action));
      }
      for (const series of this.root.querySelectorAll("figure:not(.time) .series")) {
        series.hidden = isRival(series);
      }
      if (this.find("select")) this.find("select").value = viewer ?? "";
    }

    async show() {
      if (this.root.closest("details:not([open])")) return;
      const views = await (this.views ??= unpack(this.root.dataset.frames));
      const frames = views[this.viewer === null ? 0 : Number(this.viewer) + 1];
      const isListed = this.move === 0 || this.item !== null;
      this.slider.value = this.find("output").value = this.move;
      this.find(".counter").href = this.address;
      this.root.style.setProperty("--move", `${(100 * this.move) / (this.length || 1)}%`);
      this.markMove();
      if (this.match) {
        this.remark("");
        if (this.move in frames) this.showFrame(frames[this.move]);
        if (!(this.move in frames && isListed)) await this.load(frames, isListed);
      } else {
        const drawn = this.stops.findLast((stop) => stop <= this.move && stop in frames);
        const isWhole = this.stops.every((stop) => stop in frames);
        this.remark(isWhole ? "" : `The position after move ${drawn}. Not every one is drawn.`);
        this.showFrame(frames[drawn]);
      }
    }

    /** Fetch what the current move lacks. One load runs at a time, so a dragged slider asks for little. */
    async load(frames, isListed) {
      if (this.loading) return;
      const { match, move, viewer } = this;
      const loadFrames = async () => {
        const offset = move - (move % FRAMES_A_REQUEST);
        const query = new URLSearchParams({ offset, limit: FRAMES_A_REQUEST, ...(viewer && { viewer }) });
        const { items } = await (await fetchOk(`/api/matches/${match}/frames?${query}`)).json();
        if (offset + items.length <= move) throw new Error("the server cannot draw it");
        items.forEach((frame, index) => (frames[offset + index] = frame));
      };
      const loadList = async () => {
        this.find(".moves").innerHTML = await (await fetchOk(`/matches/${match}/moves?move=${move}`)).text();
        this.seeAs(this.viewer);
      };
      this.loading = this.root.ariaBusy = true;
      const loads = await Promise.allSettled([move in frames || loadFrames(), isListed || loadList()]);
      const failure = loads.find(({ status }) => status === "rejected");
      this.loading = false;
      this.root.ariaBusy = Boolean(failure);
      if (!failure) return this.show();
      this.pause();
      this.remark(`Move ${move} could not be loaded: ${failure.reason.message}.`);
    }

    remark(text) {
      Object.assign(this.find(".remark[role]"), { textContent: text, hidden: !text });
    }

    showFrame({ svg, text }) {
      const [image, pre, rows] = [this.find("img"), this.find(".position pre"), text.split("\n")];
      // As an image, a plugin's SVG can run no script and fetch nothing.
      if (svg) image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
      image.alt = pre.textContent = text;
      // The type is sized for the largest text so far, or it would change from move to move.
      const columns = rows.reduce((most, row) => Math.max(most, row.length), 0);
      for (const [name, size] of Object.entries({ rows: rows.length, columns })) {
        pre.style.setProperty(`--${name}`, (this.textSize[name] = Math.max(this.textSize[name], size)));
      }
      // A board's rows must not wrap, but a line this long is no row.
      pre.classList.toggle("prose", columns >= 100);
      this.showOnly(svg ? "img" : text ? ".position pre" : ".nothing");
      this.root.ariaBusy = this.loading;
    }

    showOnly(selector) {
      for (const part of this.find(".position").children) part.hidden = !part.matches(selector);
    }

    get item() {
      return this.find(`.moves [data-move="${this.move}"]`);
    }

    /** Mark the current move in the list, and copy it to beside the board, where a phone shows it. */
    markMove() {
      const { item } = this;
      const list = this.find(".moves");
      const endings = this.move === this.length ? this.root.querySelectorAll(".moves .ending") : [];
      this.find(".moves [aria-current]")?.removeAttribute("aria-current");
      const copies = [item, ...endings].filter(Boolean).map((shown) => shown.cloneNode(true));
      copies.forEach((copy) => copy.removeAttribute("data-move"));
      this.find(".current").replaceChildren(...copies);
      this.find(".current").scrollTop = endings.length ? copies.at(-1).offsetTop : 0;
      item?.setAttribute("aria-current", "step");
      // Only the list scrolls: `scrollIntoView` would take the page with it.
      list?.scrollTo(0, item ? item.offsetTop - (list.clientHeight - item.offsetHeight) / 2 : 0);
    }
  }

  document.documentElement.classList.add("scripted");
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
      const hasOwnUse = target.matches(key === " " ? "summary, .log" : ".log");
      if (!replay || !KEYS[key] || hasOwnUse || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      // Firefox lets a menu or a button act on a key even so, unless it has lost the focus.
      if (target.matches("select, button")) replay.find(".stage").focus({ preventScroll: true });
      replay.command(KEYS[key]);
    });
  });
}
