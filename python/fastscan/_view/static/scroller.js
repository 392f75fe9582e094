// Scrolls through content of any height.
//
// Browsers limit an element's height to some millions of pixels. Above MAX_HEIGHT, the scroll bar
// therefore moves through the content at a larger scale, while the wheel still moves it pixel by pixel.

import { clamp } from "./dom.js";

const MAX_HEIGHT = 4_000_000;
const PIXELS_PER_LINE = 32;

export class Scroller {
  /** The height of the content above the viewport. */
  offset = 0;
  #height = 0;
  #knownScrollTop = 0;

  constructor(viewport, content, onScroll) {
    Object.assign(this, { viewport, content, onScroll });
    viewport.addEventListener("scroll", () => {
      if (viewport.scrollTop === this.#knownScrollTop) return;
      this.#knownScrollTop = viewport.scrollTop;
      this.offset = Math.round(viewport.scrollTop * this.#ratio);
      onScroll();
    });
    viewport.addEventListener("wheel", (event) => {
      if (this.#ratio === 1 || event.ctrlKey) return;
      event.preventDefault();
      this.scrollTo(this.offset + event.deltaY * (event.deltaMode ? PIXELS_PER_LINE : 1));
    }, { passive: false });
  }

  get #ratio() {
    const visible = this.viewport.clientHeight;
    return this.#height > MAX_HEIGHT ? (this.#height - visible) / (MAX_HEIGHT - visible) : 1;
  }

  /** What to add to a position in the content to get its position in the element. */
  get shift() {
    return this.#ratio === 1 ? 0 : this.viewport.scrollTop - this.offset;
  }

  setHeight(height) {
    this.#height = height;
    this.content.style.height = `${Math.min(height, MAX_HEIGHT)}px`;
  }

  scrollTo(offset) {
    this.offset = Math.round(clamp(offset, 0, this.#height - this.viewport.clientHeight));
    this.viewport.scrollTop = this.offset / this.#ratio;
    this.#knownScrollTop = this.viewport.scrollTop;
    this.onScroll();
  }
}
