// <sh-chart> starts its chart when it enters the page and disposes of it when
// it leaves. ECharts is large, so it loads only once a page has a chart.
const files = /** @type {HTMLElement} */ (document.querySelector("script[data-charts]")).dataset;
const dark = matchMedia("(prefers-color-scheme: dark)");

export class ChartElement extends HTMLElement {
  /** @type {import("echarts/core").EChartsType | undefined} */
  chart;
  #sizes = new ResizeObserver(() => this.chart?.resize());

  #draw = async () => {
    /** @type {typeof import("./charts.js")} */
    const charts = await import(files.charts ?? "");
    if (this.dataset.kind === "world") await charts.loadWorld(files.world ?? "");
    if (!this.isConnected) return;
    this.chart?.dispose();
    this.chart = charts.draw(this);
  };

  connectedCallback() {
    this.#draw();
    this.#sizes.observe(this);
    dark.addEventListener("change", this.#draw);
  }

  disconnectedCallback() {
    this.chart?.dispose();
    this.chart = undefined;
    this.#sizes.disconnect();
    dark.removeEventListener("change", this.#draw);
  }
}

customElements.define("sh-chart", ChartElement);
