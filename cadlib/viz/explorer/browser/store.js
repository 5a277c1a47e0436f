// The rasters that have arrived, so that stepping through them needs no kernel.

export const LONG_STACK = 24; // the images of a longer stack are fetched only when they are chosen
const AHEAD_BYTES = 200e6; // how much is fetched before anyone asks for it

export class RasterStore {
  loaded = new Map();
  loading = new Map();

  /** `fetch(key, index)` gives a raster; `onload` is called as each one arrives. */
  constructor(fetch, onload) {
    Object.assign(this, { fetch, onload });
  }

  /** One image of a step if it is here. If it is not, it is sent for. */
  get(step, index) {
    this.load(step, index);
    return this.loaded.get(`${step.key}/${index}`);
  }

  load(step, index) {
    const name = `${step.key}/${index}`;
    if (!this.loading.has(name)) {
      const arrive = (raster) => {
        if (raster && this.loading.has(name)) this.loaded.set(name, raster);
        this.onload();
      };
      this.loading.set(name, this.fetch(step.key, index).then(arrive));
    }
    return this.loading.get(name);
  }

  /** Forget the steps that a new scene no longer has. */
  keepOnly(steps) {
    const keys = new Set(steps.map((step) => step.key));
    for (const name of this.loading.keys()) {
      if (keys.has(name.split("/")[0])) continue;
      this.loading.delete(name);
      this.loaded.delete(name);
    }
  }

  /** Fetch images one at a time, so that other requests never wait long, while `wanted()`. */
  async loadAhead(steps, wanted) {
    for (const step of steps) {
      for (let index = 0; index < (step.count > LONG_STACK ? 1 : step.count); index++) {
        const bytes = [...this.loaded.values()].reduce((sum, raster) => sum + raster.bytes, 0);
        if (!wanted() || bytes > AHEAD_BYTES) return;
        await this.load(step, index);
      }
    }
  }
}
