// The explorer's two entrances: as a notebook widget, and as a saved page.
//
// These are plain ES modules. Python hands them to the browser as one text, without the import
// lines, so no two modules use the same top-level name.

import { KernelHost, SavedHost } from "./hosts.js";
import { Viewer } from "./viewer.js";

export function openSavedPage(contents) {
  document.body.append(new Viewer(new SavedHost(contents)).root);
}

export default {
  render({ model, el }) {
    const viewer = new Viewer(new KernelHost(model));
    el.append(viewer.root);
    return () => viewer.close();
  },
};
